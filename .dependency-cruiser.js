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
  sql: ["math", "ir", "data", "compile", "engines", "results", "api"],
  node: ["ir", "data"],
  plot: ["index.ts", "math"],
  playground: ["index.ts", "ir", "data", "plot"],
  cli: ["index.ts", "data/files", "node", "plot", "sql"],
};

/** The folders of engines. Each may import only those before it. */
const ENGINES = [
  "statistics",
  "solvers",
  "blocks",
  "hyperparameters",
  "constraints",
  "steps",
  "adapt",
  "chains",
  "evidence",
  "smoothers",
];

export default {
  forbidden: [
    { name: "no-cycles", severity: "error", from: {}, to: { circular: true } },
    ...Object.entries(LAYERS).map(([folder, allowed]) => ({
      name: `layer-${folder}`,
      severity: "error",
      from: { path: `^src/${folder}/` },
      to: { path: "^src/", pathNot: `^src/(${[folder, ...allowed].join("|")})(/|$)` },
    })),
    ...ENGINES.map((folder, at) => ({
      name: `engines-${folder}`,
      severity: "error",
      from: { path: `^src/engines/${folder}/` },
      to: { path: "^src/engines/[^/]+/", pathNot: `^src/engines/(${ENGINES.slice(0, at + 1).join("|")})/` },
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
