// A whole posterior beside mgcv's point estimate. Each target is the least ratio of its time to ours.
import { compare, load } from "halfline";
import { readTable } from "halfline/node";
import { column, fourCurves, normal, oneCurve, poisson, uniform, yesOrNo } from "./data.js";
import { dataFile, heading, measured, peer, row, timed, timeFit, writeCsv } from "./harness.js";
import { fourTerms } from "./samplers.js";

const COLUMNS = ["data", "model", "s", "worst ESS", "mgcv's s", "ratio", "target"];
const sizeOf = (rows) => (rows === 1e6 ? "10⁶ rows" : "10⁵ rows");

async function race(label, models, data, task, formula, family) {
  const theirs = peer(task, formula, data, family);
  for (const [name, model, target] of models) {
    const { seconds, ess } = await timeFit(model, data);
    row(label, name, seconds, ess, theirs?.seconds, theirs?.seconds / seconds, target);
  }
}

const under = (option, choices, target) =>
  choices.map((choice) => [choice, `y ~ d + f(x) : ${option}=${choice}`, target]);
const oneAgainstBam = (label, models, data) => race(label, models, data, "bam", "y ~ d + s(x)");

export async function large() {
  heading("Many rows, against bam(discrete=TRUE)", ...COLUMNS);
  const [smooth, rough] = [
    ["gp(adaptive)", "gp(se)"],
    ["gp(matern32)", "gp(matern52)", "xprior"],
  ];
  const smoothers = under("smoother", ["local_linear", "nadaraya_watson", "gasser_muller", "priestley_chao"], 0.5);
  await oneAgainstBam(
    sizeOf(1e6),
    [...under("prior", smooth, 5), ...under("prior", rough, 1), ...smoothers],
    oneCurve(1e6),
  );
  await oneAgainstBam(`${sizeOf(1e6)}, skewed x`, under("prior", smooth, 5), oneCurve(1e6, "skewed"));
  await oneAgainstBam(sizeOf(1e5), under("prior", rough, 0.2), oneCurve(1e5));
  await race(sizeOf(1e6), [["four curves", fourTerms("f"), 3]], fourCurves(1e6), "bam", fourTerms("s"));
  for (const { family, theirs, respond } of [
    { family: "bernoulli", theirs: "binomial", respond: yesOrNo },
    { family: "poisson", theirs: "poisson", respond: (sum) => poisson(Math.exp(sum / 5 - 1)) },
  ]) {
    for (const [rows, target] of [
      [1e5, 0.5],
      [1e6, 1],
    ]) {
      const models = [[`four curves, ${family}`, `${fourTerms("f")}; family = ${family}`, target]];
      await race(sizeOf(rows), models, fourCurves(rows, respond), "bam", fourTerms("s"), theirs);
    }
  }
  const [x, g] = [column(1e5, uniform), column(1e5, (i) => (i < 200 ? 3 : i % 3))];
  const y = x.map((at, i) => Number(g[i] < 3 && uniform() < 0.01 * Math.exp(Math.sin(5 * at))));
  const sparse = [["rare events, and a level with none", "y ~ factor(g) + f(x); family = bernoulli"]];
  await race(sizeOf(1e5), sparse, { x, g, y }, "bam", "y ~ factor(g) + s(x)", "binomial");
}

function inGroups(groups, rows) {
  const [g, x, phases] = [column(rows, (i) => i % groups), column(rows, uniform), column(groups, normal)];
  return { g, x, y: x.map((value, i) => Math.sin(5 * value + phases[g[i]]) + 0.4 * normal()) };
}

export async function wide() {
  heading("Many terms, against gam", ...COLUMNS);
  await race(
    "2,000 rows",
    [["499 levels and a curve", "y ~ factor(g) + f(x)", 1 / 3]],
    inGroups(499, 2000),
    "gam",
    "y ~ factor(g) + s(x)",
  );
  const path = dataFile("london_mortality");
  if (path) {
    const data = await readTable(path);
    const day = Array.from(data.date, (date) => +new Date(date) / 864e5);
    const models = [
      [
        "a trend, a curve and weekdays, poisson",
        "death ~ f(date) + f(tmean) + factor(weekday(date)); family = poisson",
        0.5,
      ],
    ];
    const formula = 'death ~ s(day, k = 300, bs = "cr") + s(tmean) + factor(day %% 7)';
    await race(
      "london_mortality",
      models,
      { death: data.death, tmean: data.tmean, date: data.date, day },
      "gam",
      formula,
      "poisson",
    );
  }
  const scattered = writeCsv(fourCurves(300));
  const [[seconds, megabytes], theirs] = [
    measured("fit", "y ~ f(x0, x1, x2, x3)", scattered, "--workers", "1"),
    peer("gam", "y ~ s(x0, x1, x2, x3)", scattered),
  ];
  row(
    "300 rows",
    `a surface in four inputs, by the command, in ${Math.round(megabytes)} MB`,
    seconds,
    "–",
    theirs?.seconds,
    theirs?.seconds / seconds,
    0.1,
  );

  heading("A curve for each group of 30 rows", "groups", "s", "worst ESS");
  for (const groups of [25, 50, 100]) {
    const { seconds: own, ess } = await timeFit("y ~ f(x) : by=g", inGroups(groups, 30 * groups));
    row(groups, own, ess);
  }
}

export async function answers() {
  heading(
    "Predicting 10⁶ rows with intervals, from a fit just loaded",
    "model",
    "s",
    "predict.bam's s",
    "ratio",
    "target",
  );
  for (const [name, model, formula, data] of [
    ["one curve", "y ~ d + f(x)", "y ~ d + s(x)", oneCurve(1e6)],
    ["four curves", fourTerms("f"), fourTerms("s"), fourCurves(1e6)],
  ]) {
    const saved = JSON.stringify((await timeFit(model, data)).fitted);
    const [{ seconds }, bam] = [
      await timed(() => load(saved).predict(data).mean.length),
      peer("predict", formula, data),
    ];
    row(name, seconds, bam?.seconds, bam?.seconds / seconds, 2);
  }

  heading("Predicting 10⁴ yes/no rows from four curves", "intervals", "ms a row");
  const outcomes = fourCurves(1e4, yesOrNo);
  const { fitted } = await timeFit(`${fourTerms("f")}; family = bernoulli`, outcomes);
  for (const intervals of ["draws", "moments"])
    row(intervals, (await timed(() => fitted.predict(outcomes, { intervals }))).seconds / 10);

  heading("Questions on 10⁵ rows, in times the fits", "model", "effect", "compare with a line", "target");
  for (const [name, model, line, input, data] of [
    ["one curve", "y ~ d + f(x)", "y ~ d + x", "x", oneCurve(1e5)],
    [
      "four curves, bernoulli",
      `${fourTerms("f")}; family = bernoulli`,
      "y ~ x1; family = bernoulli",
      "x0",
      fourCurves(1e5, yesOrNo),
    ],
  ]) {
    const [own, ofLine] = [await timeFit(model, data), await timeFit(line, data)];
    const saved = JSON.stringify(own.fitted);
    const effect = await timed(() => load(saved).effect(input, { by: 0.01, data }));
    const compared = await timed(() => compare([model, line], data, { workers: 1 }));
    row(name, effect.seconds / own.seconds, compared.seconds / (own.seconds + ofLine.seconds), "3 at most");
  }
}
