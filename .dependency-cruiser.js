/** Each folder of src, and the folders that it may import. */
const LAYERS = {
  math: [],
  ir: ["math"],
  dsl: ["ir"],
  data: ["ir"],
  priors: ["math", "ir"],
  families: ["math", "ir"],
  engines: ["math", "ir"],
  compile: ["math", "ir", "data", "priors", "families"],
  results: ["math", "ir", "data", "priors", "families", "compile", "engines"],
  api: ["math", "ir", "dsl", "data", "priors", "families", "compile", "engines", "results"],
  node: ["ir", "data"],
  plot: ["index.ts"],
  playground: ["index.ts", "data", "plot"],
  cli: ["index.ts", "node", "plot"],
};

export default {
  forbidden: [
    { name: "no-cycles", severity: "error", from: {}, to: { circular: true } },
    ...Object.entries(LAYERS).map(([folder, allowed]) => ({
      name: `layer-${folder}`,
      severity: "error",
      from: { path: `^src/${folder}/` },
      to: { path: "^src/", pathNot: `^src/(${[folder, ...allowed].join("|")})(/|$)` },
    })),
    {
      name: "runs-in-browsers",
      severity: "error",
      from: { pathNot: "^src/(node|cli)/" },
      to: { dependencyTypes: ["core"] },
    },
  ],
  options: { doNotFollow: { path: "node_modules" }, tsPreCompilationDeps: true },
};
