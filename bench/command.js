import { writeFileSync } from "node:fs";
import { readTable } from "halfline/node";
import writeExcelFile from "write-excel-file/node";
import { fourCurves, oneCurve, yesOrNo } from "./data.js";
import {
  halfline,
  heading,
  inProject,
  inScratch,
  measured,
  peer,
  row,
  run,
  timed,
  timeFit,
  writeCsv,
} from "./harness.js";
import { fourTerms } from "./samplers.js";

const seconds = async (work) => (await timed(work)).seconds;

async function startUp() {
  heading("The command on wage, in ms", "node -e 0", "the fit in a fresh process", "the command", "allowed");
  const wage = [inProject("examples/wage.plm"), inProject("examples/data/wage.csv")];
  const script = `
    import { fit } from "halfline";
    import { readTable, readText } from "halfline/node";
    const [model, data] = [await readText(process.argv[1]), await readTable(process.argv[2])];
    const started = performance.now();
    (await fit(model, data)).summary();
    console.log(performance.now() - started);`;
  const bare = 1000 * (await seconds(() => run(process.execPath, ["-e", "0"])));
  const itself = Number(
    (await timed(() => run(process.execPath, ["--input-type=module", "-e", script, ...wage]))).result.stdout,
  );
  row(bare, itself, 1000 * (await seconds(() => halfline("fit", ...wage))), 4 * bare + itself);
}

async function formats() {
  heading("Reading three columns", "format", "rows", "ms");
  const data = oneCurve(1e5);
  const rows = Array.from(data.y, (y, i) => ({ y, d: data.d[i], x: data.x[i] }));
  const written = (name, content) => (writeFileSync(inScratch(name), content), inScratch(name));
  const commas = Object.fromEntries(
    Object.entries(data).map(([name, values]) => [
      name,
      Array.from(values, (value) => value.toFixed(6).replace(".", ",")),
    ]),
  );
  for (const [format, path] of [
    ["CSV", writeCsv(data)],
    ["TSV", writeCsv(data, "data.tsv", "\t")],
    ["CSV, decimal commas", writeCsv(commas, "commas.csv", ";")],
    ["JSON", written("data.json", JSON.stringify(rows))],
    ["JSON Lines", written("data.jsonl", rows.map((one) => JSON.stringify(one)).join("\n"))],
    ["xlsx", written("data.xlsx", await writeExcelFile([Object.keys(data), ...rows.map(Object.values)]).toBuffer())],
  ]) {
    row(format, 1e5, 1000 * (await seconds(() => readTable(path))));
  }
}

export async function command() {
  await startUp();
  await formats();

  heading("The command on a large CSV, whole process", "work", "rows", "s", "MB", "Rscript's s", "ratio");
  const path = writeCsv(oneCurve(1e6));
  const bam = [0, 1, 2].map(() => peer("once", "y ~ d + s(x)", path)?.processSeconds).sort((a, b) => a - b)[1];
  const fit = ["fit", "y ~ d + f(x)", path, "--save", inScratch("fit.json")];
  const [time, memory] = [0, 1, 2].map(() => measured(...fit)).sort((a, b) => a[0] - b[0])[1];
  row("fit", 1e6, time, memory, bam, bam / time);
  row("predict", 1e6, ...measured("predict", inScratch("fit.json"), path), NaN, NaN);
  writeCsv(oneCurve(1e7));
  row("fit", 1e7, ...measured(...fit), NaN, NaN);

  heading("Threads", "model", "one thread, s", "all cores, s");
  for (const [name, model, data] of [
    ["matern12, 10⁴ rows", "y ~ d + f(x) : prior=gp(matern12)", oneCurve(1e4)],
    ["four curves, yes/no, 10⁴ rows", `${fourTerms("f")}; family = bernoulli`, fourCurves(1e4, yesOrNo)],
  ]) {
    row(name, (await timeFit(model, data)).seconds, (await timeFit(model, data, { workers: undefined })).seconds);
  }
}
