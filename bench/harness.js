import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync, appendFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { fit } from "halfline";

export const inProject = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "halfline-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
export const inScratch = (name) => join(folder, name);

/** A data set's path in the folder that `--data` names, if it is there. */
export function dataFile(name) {
  const given = process.argv.find((argument) => argument.startsWith("--data="))?.slice("--data=".length);
  const path = given && join(given, `${name}.csv`);
  if (path && existsSync(path)) return path;
  console.error(`${name} is passed over: it needs --data=FOLDER, with ${name}.csv in it.`);
  return undefined;
}

/** The median time of some runs, in seconds, after runs that warm the JIT. Slow work gets fewer of both. */
export async function timed(work) {
  const runs = [];
  for (let spent = 0; runs.length < 24 && spent < 2.5; spent += runs.at(-1).seconds) {
    const started = performance.now();
    const result = await work(runs.length);
    runs.push({ seconds: (performance.now() - started) / 1000, result });
  }
  const warm = runs.slice(runs.length >> 1).sort((a, b) => a.seconds - b.seconds);
  return warm[warm.length >> 1];
}

/** From model text to every parameter's summary: parsing, tuning, warm-up and convergence checks are all counted. */
export async function timeFit(model, data, options = {}) {
  const { seconds, result } = await timed(async (run) => {
    const fitted = await fit(model, data, { workers: 1, seed: run + 1, ...options });
    return { fitted, ess: Math.min(...Object.values(fitted.parameters).map(({ ess }) => ess ?? Infinity)) };
  });
  return { seconds, ...result };
}

export function writeCsv(data, name = "data.csv", delimiter = ",") {
  const columns = Object.values(data);
  writeFileSync(inScratch(name), `${Object.keys(data).join(delimiter)}\n`);
  const cell = (value) => (typeof value === "number" ? Number(value.toPrecision(7)) : value);
  for (let from = 0; from < columns[0].length; from += 1e5) {
    const line = (_, i) => `${columns.map((values) => cell(values[from + i])).join(delimiter)}\n`;
    appendFileSync(inScratch(name), Array.from({ length: Math.min(1e5, columns[0].length - from) }, line).join(""));
  }
  return inScratch(name);
}

export function run(command, args) {
  const env = { ...process.env, OMP_NUM_THREADS: "1", OPENBLAS_NUM_THREADS: "1", R_DATATABLE_NUM_THREADS: "1" };
  return spawnSync(command, args, { cwd: inProject(""), encoding: "utf8", maxBuffer: 2 ** 30, env });
}

export function halfline(...args) {
  const result = run(process.execPath, [inProject("dist/cli.js"), ...args]);
  if (result.status !== 0) throw new Error(result.stderr);
  return result;
}

/** The command's time and its peak memory, which it is made to print as it exits. */
export function measured(...args) {
  const report = 'data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))';
  const started = performance.now();
  const { status, stderr } = run(process.execPath, ["--import", report, inProject("dist/cli.js"), ...args]);
  if (status !== 0) throw new Error(stderr);
  return [(performance.now() - started) / 1000, Number(stderr.trim().split("\n").at(-1)) / 1024];
}

/** Times a peer in R, or gives nothing if it is not installed. `RSCRIPT_NP` can name another R that has np. */
export function peer(task, formula, data, family = "gaussian", ...more) {
  if (process.argv.includes("--no-peers")) return undefined;
  const rscript = (task === "np" && process.env.RSCRIPT_NP) || "Rscript";
  const path = typeof data === "string" ? data : writeCsv(data);
  const started = performance.now();
  const { status, stdout } = run(rscript, [inProject("bench/peers.R"), task, formula, path, family, ...more]);
  if (status !== 0) return undefined;
  const [seconds, ess] = stdout.trim().split("\n").at(-1).split(" ").map(Number);
  return { seconds, ess, processSeconds: (performance.now() - started) / 1000 };
}

export const shown = (value) =>
  Number.isFinite(value)
    ? Number(value.toPrecision(value < 100 ? 2 : 3)).toLocaleString("en", { maximumFractionDigits: 6 })
    : "–";

export function heading(title, ...columns) {
  console.log(`\n### ${title}\n\n| ${columns.join(" | ")} |\n|${" --- |".repeat(columns.length)}`);
}

export function row(...cells) {
  console.log(`| ${cells.map((cell) => (typeof cell === "string" ? cell : shown(cell))).join(" | ")} |`);
}
