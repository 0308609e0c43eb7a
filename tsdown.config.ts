import { readdirSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { resolve } from "node:path";
import { defineConfig, type Rolldown, type UserConfig } from "tsdown";
import manifest from "./package.json" with { type: "json" };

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
      const read = (file: string) => readFileSync(`${folder}/${file}`, "utf8");
      // seedrandom has its licence only at the end of its README.
      const text =
        files.map(read).join("\n") || (/^Copyright [^]*/m.exec(read("README.md"))?.[0] ?? `Licence: ${license}\n`);
      packagesByText.set(text, [...(packagesByText.get(text) ?? []), name]);
    }
    const source = [...packagesByText].map(([text, names]) => `==== ${names.join(", ")} ====\n\n${text}`).join("\n");
    this.emitFile({ type: "asset", fileName: "THIRD-PARTY-NOTICES.txt", source });
  },
};

/** An ES module has no `require`, so a bundled package's calls for Node's own modules become imports. */
const requiresAsImports: Rolldown.Plugin = {
  name: "requires-as-imports",
  resolveId: {
    order: "pre",
    handler(id, _, { kind }) {
      if (!isBuiltin(id)) return null;
      return kind === "require-call" ? `\0builtin:${id.replace("node:", "")}` : { id, external: true };
    },
  },
  load: (id) =>
    id.startsWith("\0builtin:") ? `export { default as "module.exports" } from "node:${id.slice(9)}";` : null,
};

const WORKER = { "halfline-worker": "src/api/threads/worker.ts" };

const common = {
  target: "es2025",
  logLevel: "warn",
  // A page with no bundler downloads these files as they are.
  minify: true,
  plugins: [notices],
  alias: {
    // Its source can be tree-shaken, and its published bundle cannot.
    "ml-matrix": resolve("node_modules/ml-matrix/src/index.js"),
  },
  checks: { pluginTimings: false },
  // Licences are in the notices. A worker is started only if it has this mark.
  outputOptions: {
    comments: { legal: false },
    postBanner: ({ name }) => (name in WORKER ? `/*! halfline ${manifest.version} worker */` : ""),
  },
  // Packages in devDependencies are bundled, and those in dependencies are imported. Papa Parse asks for streams only if used.
  deps: { neverBundle: ["stream"], onlyBundle: false },
} satisfies UserConfig;

export default defineConfig([
  {
    ...common,
    entry: {
      // As an entry, it gets chunks of its own, and a bundle of `load` alone takes only those.
      load: "src/api/load.ts",
      index: "src/index.ts",
      node: "src/node/index.ts",
      plot: "src/plot/index.ts",
      sql: "src/sql/index.ts",
      cli: "src/cli/main.ts",
      "plot-node": "src/plot/node.ts",
      ...WORKER,
    },
    platform: "neutral",
    dts: true,
    outputOptions: {
      ...common.outputOptions,
      // The small libraries compress better side by side than scattered among our own modules.
      codeSplitting: {
        groups: [{ name: "libraries", test: /node_modules.(@stdlib|seedrandom|jstat|valibot|fastest-lev)/ }],
      },
    },
    plugins: [...common.plugins, requiresAsImports],
    define: { __filename: "import.meta.url" },
    inputOptions: { resolve: { mainFields: ["module", "main"] } },
  },
  {
    ...common,
    entry: { page: "src/playground/page.ts", fitter: "src/playground/fitter.ts", ...WORKER },
    outDir: "dist/playground",
    platform: "browser",
    dts: false,
    // A browser cannot load a package by its name.
    deps: { ...common.deps, alwaysBundle: [/./] },
    loader: { ".csv": "text", ".plm": "text" },
    copy: ["src/playground/index.html", "src/playground/page.css"],
  },
]);
