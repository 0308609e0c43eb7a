// The packed package, installed as a user would have it.
import { spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { buildSync } from "esbuild";
import { API, ModuleKind, SymbolFlags } from "typescript/sync";
import { beforeAll, expect, test } from "vitest";
import { launch } from "../support/browser.ts";
import { scratch } from "../support/command.ts";
import { root } from "../support/data.ts";

const file = scratch();
const installed = file("node_modules/halfline");

function run(command, ...args) {
  const { status, stdout, stderr } = spawnSync(command, args, { cwd: file(""), encoding: "utf8" });
  if (status !== 0) throw new Error(stdout + stderr);
  return stdout;
}

beforeAll(() => {
  const tarball = run("npm", "pack", root, "--ignore-scripts", "--silent").trim().split("\n").at(-1);
  mkdirSync(installed, { recursive: true });
  run("tar", "-xzf", tarball, "-C", installed, "--strip-components=1");
  for (const name of Object.keys(JSON.parse(readFileSync(`${installed}/package.json`, "utf8")).dependencies))
    symlinkSync(`${root}node_modules/${name}`, file(`node_modules/${name}`));
  file("package.json", '{ "type": "module" }');
});

test("an esbuild bundle reads, fits, plots and writes, and starts no file that lies beside it", () => {
  file(
    "data.csv",
    Buffer.from(
      `café,x\n${Array.from({ length: 300 }, (_, i) => `${Math.sin(i / 20) + (i % 7) / 9},${i}`).join("\n")}`,
      "latin1",
    ),
  );
  const app = `
    import { fit } from "halfline";
    import { readTable, writeFiles } from "halfline/node";
    import { plotCurve } from "halfline/plot";
    const data = await readTable("data.csv", { encoding: "latin1" });
    const result = await fit("café ~ f(x) : prior=gp(matern12)", data, { workers: 2, draws: 4000 });
    const refusal = await fit("café ~ x", data, { offThread: true }).catch(({ diagnostics }) => diagnostics[0].code);
    if (refusal !== "thread") throw new Error("It ran on a thread that is not its own");
    await writeFiles([{ path: "curve.svg", content: plotCurve(result, "f(x)") }]);`;
  buildSync({
    entryPoints: [file("app.js", app)],
    outfile: file("out/app.js"),
    bundle: true,
    format: "esm",
    platform: "node",
  });
  for (const name of ["worker", "halfline-worker"])
    file(`out/${name}.js`, 'import { writeFileSync } from "node:fs"; writeFileSync("decoy", "");');
  run(process.execPath, "out/app.js");
  expect([readFileSync(file("curve.svg"), "utf8").slice(0, 4), existsSync(file("decoy"))]).toEqual(["<svg", false]);
});

test.each([false, true])(
  "an esbuild bundle with the worker as a second entry fits off the thread (minified: %s)",
  (minify) => {
    const app = `
    import { fit } from "halfline";
    const x = Array.from({ length: 50 }, (_, i) => i);
    const result = await fit("y ~ x", { x, y: x.map((at) => 2 * at + (at % 3) / 9) }, { offThread: true });
    console.log(result.parameters.x.mean);`;
    buildSync({
      absWorkingDir: file(""),
      entryPoints: { app: file("threaded.js", app), "halfline-worker": "halfline/worker" },
      outdir: file("threaded"),
      bundle: true,
      format: "esm",
      platform: "node",
      minify,
    });
    expect(Number(run(process.execPath, "threaded/app.js"))).toBeCloseTo(2, 2);
  },
);

test("its types hold under tsc --strict", () => {
  const app = `
    import { type Answer, fit } from "halfline";
    import { report } from "halfline/plot";
    import { sqlTable } from "halfline/sql";
    export const remote = fit("y ~ x", sqlTable({ from: "t", query: async (sql) => [{ sql }] }));
    // @ts-expect-error
    export const isRare = (await remote).warnings[0].code === "no-such-code";
    interface Columns { x: number[]; y: Float64Array }
    declare const columns: Columns;
    const result = await fit("y ~ x", columns);
    const answer: Answer = result.slope("x", { at: 1 });
    export const used: [Float64Array, Float64Array[], string] = [answer.draws, result.predictDraws(columns, { new: true }), report(result)];
    // @ts-expect-error
    result.predict(columns, { scale: "log" });`;
  const errors = run(
    process.execPath,
    `${root}node_modules/typescript/bin/tsc`,
    "--strict",
    "--noEmit",
    "--module",
    "nodenext",
    "--target",
    "es2025",
    "--allowJs",
    "--checkJs",
    file("typed.ts", app),
    ...["priors/brownian", "priors/pspline", "priors/rational-quadratic", "families/gumbel"].map((name) => {
      cpSync(`${installed}/examples/${name}.js`, file(`${name}.js`));
      return file(`${name}.js`);
    }),
  );
  expect(errors).toBe("");
});

test("every export is documented, and the declarations hold none of the engine's types", () => {
  const entries = ["index", "node", "plot", "sql"].map((name) => `${installed}/dist/${name}.d.ts`);
  using api = new API({ cwd: installed });
  const program = api.createProgram(entries, { module: ModuleKind.NodeNext });
  const { checker } = program.getProject();
  const exported = entries
    .flatMap((entry) => checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry))))
    .map((symbol) => (symbol.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol));
  expect(exported.length).toBeGreaterThan(80);
  expect(exported.filter((own) => own.getDocumentationComment(checker).length === 0).map(({ name }) => name)).toEqual(
    [],
  );
  const declared = program.getSourceFileNames().filter((name) => name.startsWith(installed));
  expect(declared.length).toBeGreaterThanOrEqual(entries.length);
  expect(declared.map((name) => program.getSourceFile(name).text).join()).not.toMatch(
    /(?:interface|class) (?:Design|Problem|Posterior|Spec|Table)\b/,
  );
});

test("a plain page fits and plots with no bundler", async () => {
  const script = `
    import { fit } from "./dist/index.js";
    import { plotCurve } from "./dist/plot.js";
    const x = Array.from({ length: 50 }, (_, i) => i / 8);
    const data = { x, y: x.map((at, i) => Math.sin(at) + (i % 3) / 5) };
    document.body.innerHTML = plotCurve(await fit("y ~ f(x)", data, { offThread: true }), "f(x)");`;
  file("node_modules/halfline/page.html", `<!doctype html><script type="module">${script}</script>`);
  const browser = await launch();
  try {
    const page = await browser.newPage();
    await page.route("**/*", (route) => route.fulfill({ path: installed + new URL(route.request().url()).pathname }));
    await page.goto("http://localhost/page.html");
    expect(await page.locator("svg[role=img]").first().getAttribute("aria-label")).toBe("f(x) with its band");
  } finally {
    await browser.close();
  }
});
