import { readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { defineConfig, type Rolldown, type UserConfig } from "tsdown";

/** Writes out the licence of every package whose code is bundled. */
const notices: Rolldown.Plugin = {
  name: "notices",
  generateBundle(_, bundle) {
    const modules = Object.values(bundle).flatMap((chunk) => (chunk.type === "chunk" ? chunk.moduleIds : []));
    const folders = new Set(modules.flatMap((id) => /^[^\0].*node_modules.(?:@[^/\\]+.)?[^/\\]+/.exec(id)?.[0] ?? []));
    const packagesByText = new Map<string, string[]>();
    for (const folder of [...folders].sort()) {
      const { name, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
      const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
      const text = files.map((file) => readFileSync(`${folder}/${file}`, "utf8")).join("\n") || `Licence: ${license}\n`;
      packagesByText.set(text, [...(packagesByText.get(text) ?? []), name]);
    }
    const source = [...packagesByText].map(([text, names]) => `==== ${names.join(", ")} ====\n\n${text}`).join("\n");
    this.emitFile({ type: "asset", fileName: "THIRD-PARTY-NOTICES.txt", source });
  },
};

const NATIVE: Record<string, string> = {
  ...Object.fromEntries(
    "abs exp expm1 floor log1p max min pow sin sqrt tan trunc"
      .split(" ")
      .map((name) => [`math-base-special-${name}`, `Math.${name}`]),
  ),
  "math-base-special-ln": "Math.log",
  "math-base-special-sinpi": "(x) => Math.sin(Math.PI * x)",
  "array-float64": "Float64Array",
  "array-uint8": "Uint8Array",
  "array-uint16": "Uint16Array",
  "array-uint32": "Uint32Array",
  "utils-define-property": "Object.defineProperty",
};

/** stdlib brings its own exp, log, typed arrays and the like. JavaScript's serve as well here, and keep the bundle within its limit. */
const nativeMath: Rolldown.Plugin = {
  name: "native-math",
  load(id) {
    const native = NATIVE[/@stdlib.([\w-]+).lib.index\.js$/.exec(id)?.[1] ?? ""];
    return native && `module.exports = ${native};`;
  },
};

const common = {
  target: "es2023",
  logLevel: "warn",
  plugins: [nativeMath, notices],
  alias: {
    // Its source can be tree-shaken, and its published bundle cannot.
    "ml-matrix": resolve("node_modules/ml-matrix/src/index.js"),
    // Chevrotain needs lodash until version 12, which drops Node 20. This has the same functions in half the size.
    "lodash-es": "es-toolkit/compat",
  },
  checks: { pluginTimings: false },
  // Bundled, these load in a fraction of the time that their hundreds of modules would take.
  deps: { neverBundle: [/^node:/, "stream"], alwaysBundle: [/^(chevrotain|ml-matrix|seedrandom)/], onlyBundle: false },
} satisfies UserConfig;

export default defineConfig([
  {
    ...common,
    entry: {
      index: "src/index.ts",
      node: "src/node/index.ts",
      plot: "src/plot/index.ts",
      cli: "src/cli/main.ts",
      worker: "src/api/threads/worker.ts",
      "dom-node": "src/plot/dom-node.ts",
      "dom-browser": "src/plot/dom-browser.ts",
    },
    platform: "neutral",
    dts: true,
    deps: { ...common.deps, neverBundle: [...common.deps.neverBundle, "#dom"] },
    inputOptions: { resolve: { mainFields: ["module", "main"] } },
  },
  {
    ...common,
    entry: { page: "src/playground/page.ts", fitter: "src/playground/fitter.ts", worker: "src/api/threads/worker.ts" },
    outDir: "dist/playground",
    platform: "browser",
    dts: false,
    minify: true,
    // A browser cannot load a package by its name.
    deps: { ...common.deps, alwaysBundle: [/./] },
    alias: { ...common.alias, "#dom": resolve("src/plot/dom-browser.ts") },
    loader: { ".csv": "text", ".plm": "text" },
    copy: ["src/playground/index.html", "src/playground/page.css"],
  },
]);
