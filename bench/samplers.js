import { definePrior, lengthscale, squaredDistance } from "halfline";
import { readTable } from "halfline/node";
import { fourCurves, oneCurve, risingCurve } from "./data.js";
import { heading, inProject, peer, row, timeFit } from "./harness.js";

async function race(label, models, formula, data, family) {
  const stan = peer("stan", formula, data, family);
  const stanRate = stan && stan.ess / stan.seconds;
  for (const [name, model, target] of models) {
    const { seconds, ess } = await timeFit(model, data);
    row(label, name, 1000 * seconds, ess, ess / seconds, stanRate, ess / seconds / stanRate, target);
  }
}

const PRIORS = [
  ["gp(adaptive)", 50],
  ["gp(se)", 100],
  ["fourier", 100],
  ["xprior", 10],
  ["gp(matern32)", 10],
];
const eachPrior = (terms) => PRIORS.map(([prior, target]) => [prior, `${terms} : prior=${prior}`, target]);

const FOUR = ["x0", "x1", "x2", "x3"];
export const fourTerms = (curve) => `y ~ ${FOUR.map((x) => `${curve}(${x})`).join(" + ")}`;

export async function samplers() {
  heading("Effective draws a second", "data", "model", "ms", "worst ESS", "ESS/s", "rstanarm's", "ratio", "target");
  const wage = await readTable(inProject("examples/data/wage.csv"));
  await race(
    "wage",
    eachPrior("log(wage) ~ educ + married + tenure + f(exper)"),
    "log(wage) ~ educ + married + tenure + s(exper)",
    wage,
  );
  for (const [rows, spacing] of [
    [100, "even"],
    [500, "skewed"],
    [2000, "even"],
  ]) {
    await race(`${rows} rows, ${spacing} x`, eachPrior("y ~ d + f(x)"), "y ~ d + s(x)", oneCurve(rows, spacing));
  }
  await race("400 rows", [["four curves", fourTerms("f"), 30]], fourTerms("s"), fourCurves(400));
}

export async function constraints() {
  heading(
    "A constrained curve on 500 rows",
    "constraint",
    "ms",
    "worst ESS",
    "the default's ms",
    "times that",
    "target",
  );
  for (const [constraint, bend] of [
    ["increasing", 0],
    ["convex", 1],
    ["[increasing, concave]", -1],
  ]) {
    const data = risingCurve(500, bend);
    const usual = await timeFit("y ~ d + f(x)", data);
    const { seconds, ess } = await timeFit(`y ~ d + f(x) : constraint=${constraint}`, data);
    row(constraint, 1000 * seconds, ess, 1000 * usual.seconds, seconds / usual.seconds, "10 at most");
  }
}

export async function plugins() {
  heading("A plugin copy of gp(se)", "rows", "built-in, ms", "plugin, ms", "ratio", "target");
  const covariance = (a, b, hyper) => Math.exp(-squaredDistance(a, b, hyper.lengthscale) / 2);
  const priors = [
    definePrior({ name: "copy", hyperparameters: { lengthscale }, structure: () => ({ kind: "kernel", covariance }) }),
  ];
  for (const rows of [500, 1e5]) {
    const data = oneCurve(rows);
    const times = { "gp(se)": Infinity, copy: Infinity };
    for (const prior of ["gp(se)", "copy", "gp(se)", "copy"]) {
      times[prior] = Math.min(times[prior], (await timeFit(`y ~ d + f(x) : prior=${prior}`, data, { priors })).seconds);
    }
    row(rows, 1000 * times["gp(se)"], 1000 * times.copy, (times.copy / times["gp(se)"]).toFixed(2), "1.2 at most");
  }
}
