import { defineConfig } from "vitest/config";

export default defineConfig(({ mode }) => ({
  test: {
    include: [mode === "chromium" ? "test/browser/*.test.ts" : "test/**/*.test.ts"],
    exclude: mode === "chromium" ? [] : ["test/browser"],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    isolate: false,
    maxWorkers: 2,
  },
}));
