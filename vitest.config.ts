import { defineConfig } from "vitest/config";

/** Tests that `npm test` leaves to a mode of their own. */
const APART: Record<string, string> = {
  chromium: "test/browser/*.test.ts",
  manual: "test/docs.test.ts",
  trino: "test/sql/trino.test.ts",
};

export default defineConfig(({ mode }) => ({
  test: {
    include: [APART[mode] ?? "test/**/*.test.ts"],
    exclude: mode in APART ? [] : Object.values(APART),
    tags: [{ name: "slow", description: "Long simulations, which `npm run test:accuracy` runs." }],
    tagsFilter: [mode === "accuracy" ? "slow" : "!slow"],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    isolate: false,
    maxWorkers: 2,
  },
}));
