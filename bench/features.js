import { compare, load } from "halfline";
import { column, fourCurves, normal, oneCurve, poisson, uniform, yesOrNo } from "./data.js";
import { heading, row, timed, timeFit } from "./harness.js";
import { fourTerms } from "./samplers.js";

function withExtras(rows, respond = (y) => y) {
  const data = oneCurve(rows);
  const effects = column(rows / 20, normal);
  const id = column(rows, (i) => i % effects.length);
  return {
    ...data,
    id,
    z: column(rows, uniform),
    g: id.map((label) => label % 3),
    y: data.y.map(respond),
    grouped: data.y.map((y, i) => y + effects[id[i]]),
  };
}

const responding = (respond) => (rows) => {
  const { x, d } = oneCurve(rows);
  return { x, d, y: x.map((value, i) => respond(0.5 * d[i] + Math.sin(5 * value))) };
};
const chance = (logit) => Number(uniform() < 1 / (1 + Math.exp(-logit)));

const MODELS = [
  ["y ~ d", 1e5],
  ["y ~ d + f(x)", 1e5],
  ["y ~ d + f(x) : prior=gp(se, variance=eb, lengthscale=eb)", 1e5],
  ["y ~ d + f(x) : prior=fourier(K=30, decay=algebraic)", 1e5],
  ["y ~ d + f(x) : prior=gp(periodic, period=1.25)", 1e5],
  ["y ~ d + f(x) : prior=gp(matern12)", 1e3],
  ["y ~ d + f(x) : prior=gp(matern52)", 1e3],
  ["y ~ d + f(x) : prior=xprior(nu=eb, v1=10)", 1e3],
  ["y ~ d + f(x, z)", 1e4],
  ["y ~ d + f(x) : by=g", 1e5],
  ["y ~ f(x) + f(z)*d", 1e5],
  ["grouped ~ d + f(x) + u(id) : prior=iid", 1e4],
  [`${fourTerms("f")}; family = bernoulli`, 1e4, (rows) => fourCurves(rows, yesOrNo)],
  ["y ~ d + f(x); family = binomial(trials=2)", 1e3, responding((logit) => chance(logit) + chance(logit))],
  ["y ~ d + f(x); family = poisson", 1e3, responding((log) => poisson(Math.exp(log + 1)))],
  ["y ~ d + f(x); family = negative_binomial", 1e3, responding((log) => poisson(Math.exp(log + 1 + 0.5 * normal())))],
  [
    "y ~ d + f(x); family = student_t",
    1e3,
    responding((mean) => mean + normal() / Math.hypot(normal(), normal(), normal())),
  ],
];

export async function features() {
  heading("Fits, and ten times the rows", "model", "rows", "s", "s at ten times", "growth", "worst ESS");
  for (const [model, rows, make = withExtras] of MODELS) {
    const [small, big] = [await timeFit(model, make(rows)), await timeFit(model, make(10 * rows))];
    row(
      `\`${String(model)}\``,
      rows,
      small.seconds,
      big.seconds,
      big.seconds / small.seconds,
      Math.min(small.ess, big.ess),
    );
  }

  heading(
    "After a fit of one curve, in ms",
    "rows",
    "summary",
    "save",
    "load",
    "predict",
    "slope",
    "effect",
    "peak",
    "compare with a line",
  );
  for (const rows of [500, 1e5]) {
    const data = oneCurve(rows);
    const { fitted } = await timeFit("y ~ d + f(x)", data);
    const saved = JSON.stringify(fitted);
    const times = [];
    for (const work of [
      () => load(saved).summary(),
      () => JSON.stringify(fitted),
      () => load(saved),
      () => fitted.predict(data),
      () => fitted.slope("x"),
      () => fitted.effect("x", { by: 0.01 }),
      () => fitted.peak("x"),
      () => compare(["y ~ d + x", "y ~ d + f(x)"], data, { workers: 1 }),
    ]) {
      times.push(1000 * (await timed(work)).seconds);
    }
    row(rows, ...times);
  }
}
