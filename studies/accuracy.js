// npm run accuracy [-- REPEATS "PRIOR"]: the default curve, and a constrained one, against mgcv on the same data.
// Each run draws new data unless SEED is set.
import { spawnSync } from "node:child_process";
import { fit } from "halfline";
import { column, generator, mean, printTable, rms, study } from "./common.js";

const { sin, cos, exp, log, sqrt, abs, PI } = Math;
const bump = (x, centre, width) => exp(-(((x - centre) / width) ** 2));

const RISING = {
  flat: () => 0,
  line: (x) => 2 * x,
  square: (x) => 3 * x * x,
  root: (x) => 4 * sqrt(x),
  log: (x) => log(x + 0.02),
  saturation: (x) => 3 * (1 - exp(-7 * x)),
  growth: (x) => 4 * exp(6 * (x - 1)),
  sigmoid: (x) => 3 / (1 + exp(-20 * (x - 0.45))),
  threshold: (x) => 5 * Math.max(0, x - 0.4),
  jump: (x) => 2 * Number(x > 0.62),
};
const CURVES = {
  ...RISING,
  spike: (x) => 4 * bump(x, 0.25, 0.05),
  kink: (x) => 6 * abs(x - 0.3),
  sine: (x) => 1.5 * sin(3 * PI * x),
  chirp: (x) => 2 * sin(14 * x * x),
  "two bumps": (x) => 5 - 10 * x + 8 * bump(x, 0.3, 0.1) - 8 * bump(x, 0.7, 0.1),
  "growing wave": (x) => x * cos(4 * PI * x),
};

const toUnit = (values) => values.map((value) => value / Math.max(...values));
const INPUTS = {
  "100 even": ({ uniform }) => column(100, uniform),
  "500 even": ({ uniform }) => column(500, uniform),
  "200 cubed": ({ uniform }) => column(200, () => uniform() ** 3),
  "200 lognormal": ({ normal }) => toUnit(column(200, () => exp(normal()))),
};

const MGCV = `
  rows <- read.csv(file("stdin"))
  for (set in split(rows, rows$set)) {
    model <- mgcv::gam(y ~ d + s(x, k = 30), data = set, method = "REML")
    cat(sqrt(mean((predict(model, transform(set, d = 0)) - set$truth)^2)), "\\n")
  }`;

function dataFor({ curve, inputs, repeat, seed }) {
  const random = generator(`${seed} ${curve} ${inputs} ${repeat}`);
  const x = INPUTS[inputs](random);
  const [truth, d] = [x.map(CURVES[curve]), x.map((value) => 2 * (value - 0.5) + 0.5 * random.normal())];
  return { x, d, truth, y: truth.map((value, row) => value + 2 * d[row] + 0.7 * random.normal()) };
}

function mgcvErrors(sets) {
  const lines = sets.flatMap(({ y, d, x, truth }, set) => x.map((own, i) => [set, y[i], d[i], own, truth[i]].join()));
  const input = `set,y,d,x,truth\n${lines.join("\n")}\n`;
  const { status, stdout } = spawnSync("Rscript", ["-e", MGCV], { input, encoding: "utf8" });
  return status === 0 ? stdout.trim().split("\n").map(Number) : sets.map(() => NaN);
}

async function scoreOf(option, { truth, ...data }, seed) {
  const result = await fit(`y ~ d + f(x) : ${option}`, data, { chains: 1, draws: 500, seed, workers: 1 });
  const { mean: fitted, lower, upper } = result.predict({ x: data.x, d: data.x.map(() => 0) });
  return {
    error: rms(truth.map((value, row) => fitted[row] - value)),
    band: mean(truth.map((value, row) => Number(lower[row] < value && value < upper[row]))),
    beta: Number(result.parameters.d.lower < 2 && result.parameters.d.upper > 2),
  };
}

/** One curve on one kind of input: for each option, its error over mgcv's and its coverage. */
async function work({ repeats, options, ...design }) {
  const sets = column(repeats, (repeat) => dataFor({ ...design, repeat }));
  const [theirs, results] = [mean(mgcvErrors(sets)), []];
  for (const option of options) {
    const scores = [];
    for (const [repeat, set] of sets.entries()) scores.push(await scoreOf(option, set, repeat));
    const [error, band, beta] = ["error", "band", "beta"].map((key) => mean(scores.map((score) => score[key])));
    results.push({ ratio: error / theirs, band, beta });
  }
  return results;
}

function printResults(title, curves, resultOf) {
  const across = (of) => Object.keys(INPUTS).map((inputs) => of(curves.map((curve) => resultOf(curve, inputs))));
  const percent = (key) => across((results) => (100 * mean(results.map((result) => result[key]))).toFixed(1));
  printTable(
    title,
    ["f", ...Object.keys(INPUTS)],
    [
      ...curves.map((curve, i) => [curve, ...across((results) => results[i].ratio.toFixed(2))]),
      ["**geometric mean**", ...across((results) => exp(mean(results.map(({ ratio }) => log(ratio)))).toFixed(3))],
      ["bands cover, %", ...percent("band")],
      ["β's interval covers, %", ...percent("beta")],
    ],
  );
}

await study(import.meta.url, work, async (map) => {
  const [repeats, prior] = [Number(process.argv[2] ?? 50), process.argv[3] ?? "gp(adaptive)"];
  const seed = process.env.SEED ?? String(Date.now() % 1e6);
  const jobs = Object.keys(CURVES).flatMap((curve) => {
    const options = [`prior=${prior}`, ...(curve in RISING ? ["constraint=increasing"] : [])];
    return Object.keys(INPUTS).map((inputs) => ({ curve, inputs, repeats, seed, options }));
  });
  const results = await map(`SEED=${seed}`, jobs);
  const under = (option) => (curve, inputs) =>
    results[jobs.findIndex((job) => job.curve === curve && job.inputs === inputs)][option];
  printResults(`RMSE(f) under ${prior}, over mgcv's`, Object.keys(CURVES), under(0));
  printResults("The same under constraint=increasing", Object.keys(RISING), under(1));
});
