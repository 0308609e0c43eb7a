import { defineConfig } from "tsdown";

export default defineConfig({
  entry: {
    index: "src/index.ts",
    node: "src/node/index.ts",
    cli: "src/cli/main.ts",
    worker: "src/api/threads/worker.ts",
  },
  platform: "neutral",
  target: "es2023",
  dts: true,
  logLevel: "warn",
  inputOptions: { checks: { pluginTimings: false }, resolve: { mainFields: ["module", "main"] } },
  // Bundled, the libraries load in a tenth of the time that their hundreds of modules would take.
  deps: { neverBundle: [/^node:/, "stream"], alwaysBundle: [/^(chevrotain|ml-matrix|seedrandom)/], onlyBundle: false },
});
