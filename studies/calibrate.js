// npm run calibrate [-- REPEATS PATTERN]: simulation-based calibration. It exits with 1 if any verdict is not the right one.
import { fit } from "halfline";
import { column, generator, mean, printTable, study } from "./common.js";
import { FAMILIES, FURTHER_FAMILIES, GROUPED, PREDICTED, PRIORS, SHAPED } from "./generative.js";

const BINS = 10;
const DRAWS = 99;
/** The χ² with 9 degrees of freedom that chance exceeds once in 10,000 tests. */
const CRITICAL = 33.72;

const CASES = [
  ...Object.keys(PRIORS).map((prior) => ({ priors: [prior], family: "gaussian" })),
  { priors: ["gp(se)", "gp(matern12)", "iid"], family: "gaussian" },
  ...Object.keys(FAMILIES)
    .slice(1)
    .flatMap((family) => [["gp(se)"], ["gp(matern32)", "iid"]].map((priors) => ({ priors, family }))),
  // With this many distinct inputs, a curve is interpolated in cells.
  { priors: ["gp(se)"], family: "gaussian", rows: 400 },
  // Fresh draws are refused with many labels or a strong predictor, so these take transport, Hamiltonian and stretch steps.
  { priors: ["gp(se)"], family: "bernoulli", rows: 120, strong: true },
  { priors: ["gp(matern32)", "iid"], family: "bernoulli", rows: 120, labels: 30, strong: true },
  { priors: ["gp(se)", "iid"], family: "poisson", rows: 440, labels: 220 },
  ...Object.keys(GROUPED).map((name) => ({ priors: [name], family: "gaussian" })),
  ...["correlated intercepts and slopes", "nested effects", "gp(se) within labels", "ar1 within labels"].map(
    (name) => ({ priors: [name], family: "poisson" }),
  ),
  ...Object.keys(FURTHER_FAMILIES).map((family) => ({ priors: ["gp(se)"], family })),
  { priors: ["gp(se)"], family: "gaussian", predicted: "sigma" },
  { priors: ["gp(se)"], family: "zero_inflated_poisson", predicted: "zero" },
  // Sampling a log without its Jacobian targets a lognormal whose mu is lower by sigma².
  { priors: ["gp(se)"], family: "gaussian", wrong: true },
  ...Object.keys(SHAPED).map((prior) => ({ priors: [prior], family: "gaussian" })),
  { priors: ["gp(adaptive)"], family: "gaussian", rows: 400 },
  { priors: ["gp(adaptive)", "iid"], family: "poisson" },
  { priors: ["increasing", "gp(se)", "iid"], family: "gaussian" },
  { priors: ["increasing"], family: "negative_binomial" },
  { priors: ["increasing"], family: "bernoulli", rows: 120, strong: true },
  // These take the short cuts for large problems: Markov cells, narrow blocks, sums from the rows and a Gaussian likelihood.
  { priors: ["gp(matern32)"], family: "gaussian", rows: 400 },
  { priors: ["xprior"], family: "gaussian", rows: 600 },
  { priors: ["gp(se)"], family: "gaussian", rows: 150, labels: 50, factor: true },
  { priors: ["gp(se)", "gp(periodic)", "gp(matern12)", "iid"], family: "gaussian" },
  { priors: ["fourier, geometric"], family: "bernoulli", rows: 4000 },
  { priors: ["fourier, geometric"], family: "negative_binomial", rows: 4000 },
  // A short lengthscale brings diagonalised solvers, and a spread that moves with the curve.
  { priors: ["gp(se)"], family: "negative_binomial", rows: 100, rough: true },
  { priors: ["gp(se)", "iid"], family: "student_t", rows: 100, rough: true },
];

/** Draws from priors, and writes them as a model does. */
class Simulation {
  truth = {};

  constructor({ wrong, factor, rows = 40, labels = 10 }, random) {
    Object.assign(this, { wrong, factor, random });
    const x = column(rows, (row) => (row + 0.2 + 0.6 * random.uniform()) / rows);
    this.data = {
      x,
      when: x.map((value) => rows * value),
      d: column(rows, random.normal),
      g: column(rows, (row) => row % labels),
      h: column(rows, (row) => row % 3),
      t: column(rows, (row) => Math.floor(row / labels)),
    };
  }

  /** Each parameter's value and its written prior. */
  parameters(lognormal, others = {}) {
    return [
      ...Object.entries(lognormal).map(([name, [mu, sigma]]) => ({
        name,
        value: Math.exp(mu + sigma * this.random.normal()),
        prior: `lognormal(${this.wrong ? mu - sigma ** 2 : mu}, ${sigma})`,
      })),
      ...Object.entries(others).map(([name, { prior, draw }]) => ({ name, value: draw(this.random), prior })),
    ];
  }

  curve(name, i, changes) {
    const { head, draw, hypers, input = "x", options = "" } = PRIORS[name] ?? SHAPED[name];
    const [own, label] = [
      this.parameters(Object.fromEntries(Object.entries(hypers).map(([key, usual]) => [key, changes?.[key] ?? usual]))),
      `f${i}(${input})`,
    ];
    const named = Object.fromEntries(own.map((hyper) => [hyper.name, hyper.value]));
    const values = draw(this.data[input], named, this.random.normal, this.random.uniform).map(
      (value) => value * Math.sqrt(own[0].value),
    );
    const written = own.map((hyper) => `${hyper.name}=${hyper.prior}`).join(", ");
    return {
      term: `${label} : prior=${head}${head.endsWith("(") ? "" : ", "}${written})${options}`,
      values,
      truth: Object.fromEntries(own.map((hyper) => [`${label}.${hyper.name}`, hyper.value])),
      level: input === "x" ? mean(values) : 0,
    };
  }

  /** A predictor with an intercept, a slope in d and some priors' terms. Each coefficient is normal(centre, sd). */
  predictor(priors, prefix, [centre, sd], changes) {
    const [intercept, slope] = [0, 1].map(() => centre + sd * this.random.normal());
    const parts = priors.map((name, i) => GROUPED[name]?.draw(this.data, this.random) ?? this.curve(name, i, changes));
    if (this.factor) {
      const effects = this.data.g.map((_, label) => (label > 0 ? centre + sd * this.random.normal() : 0));
      parts.push({
        term: "factor(g)",
        values: this.data.g.map((label) => effects[label]),
        truth: { "g[1]": effects[1] },
      });
    }
    const level = parts.reduce((total, part) => total + (part.level ?? 0), intercept);
    const truth = Object.assign({ intercept: level, d: slope }, ...parts.map((part) => part.truth));
    for (const [name, value] of Object.entries(truth)) this.truth[prefix + name] = value;
    return {
      terms: `d + ${parts.map(({ term }) => term).join(" + ")}; ${prefix}coefs ~ normal(${centre}, ${sd})`,
      rows: this.data.d.map((d, row) =>
        parts.reduce((total, { values }) => total + values[row], intercept + slope * d),
      ),
    };
  }
}

async function ranksOf({ index, repeat }) {
  const { priors, family, predicted, strong, rough } = CASES[index];
  const random = generator(`calibration ${index} ${repeat}`);
  const simulation = new Simulation(CASES[index], random);
  const { data, truth } = simulation;
  const { hypers, others, draw } = FAMILIES[family] ?? FURTHER_FAMILIES[family];
  const changes = strong ? { variance: [2.5, 0.7] } : rough && { variance: [0.5, 0.5], lengthscale: [-3.8, 0.3] };
  const ofMean = simulation.predictor(priors, "", [0.5, 0.7], changes);
  const ofOther = predicted && simulation.predictor(priors, `${predicted}.`, [-0.4, 0.3], { variance: [-1.5, 0.7] });
  const own = simulation.parameters(hypers, others).filter(({ name }) => !predicted || !name.startsWith(predicted));
  const values = Object.fromEntries(own.map(({ name, value }) => [name, value]));
  data.y = ofMean.rows.map((predictor, row) =>
    draw(predictor, { ...values, ...(predicted && PREDICTED[predicted](ofOther.rows[row])) }, random),
  );
  // Leaving out a data set for what it is, and not for its parameters, keeps the ranks uniform.
  if (new Set(data.y).size === 1 || (family === "beta" && data.y.some((y) => y === 0 || y === 1))) return undefined;
  let level = 0;
  if (values.gap) {
    // The prior was drawn with the first cut at 0, which is the model's only if that is nearer the median.
    const [low, high] = [1, 3].map((end) => data.y.filter((y) => y === end).length);
    if (low <= high) return undefined;
    level = truth.intercept;
    Object.assign(truth, { "cut[1]": -level, "cut[2]": values.gap - level });
    delete truth.intercept;
  } else Object.assign(truth, values);

  const model = [
    `y ~ ${ofMean.terms}; family = ${family}`,
    ...(predicted ? [`${predicted} ~ ${ofOther.terms}`] : []),
    ...own.map(({ name, prior }) => `${name} ~ ${prior}`),
  ].join("\n");
  const thin = family === "gaussian" && !predicted ? 4 : 8;
  const result = await fit(model, data, { chains: 1, draws: DRAWS, warmup: 10, thin, seed: repeat, workers: 1 });
  const bins = Object.entries(truth).map(([name, value]) => [
    name,
    Math.floor(result.draws(name)[0].filter((drawn) => drawn < value).length / BINS),
  ]);

  const row = [Object.fromEntries(Object.entries(data).map(([name, cells]) => [name, cells[13]]))];
  const deciles = [1e-6, 0.2, 0.4, 0.6, 0.8].flatMap((width) => {
    const { lower, upper } = result.predict(row, { level: width, scale: "link", intervals: "draws" });
    return width < 0.1 ? [lower[0]] : [lower[0], upper[0]];
  });
  return Object.fromEntries([
    ...bins,
    ["a row's predictor", deciles.filter((decile) => decile < ofMean.rows[13] - level).length],
  ]);
}

/** A sample's deciles lie a little inside its distribution's, so a predictor's outer bins expect a little more. */
function chiSquared(bins, ofDeciles) {
  const share = (bin) => (ofDeciles ? ((DRAWS - 1) / BINS + (bin % (BINS - 1) === 0 ? 1 : 0)) / (DRAWS + 1) : 1 / BINS);
  const terms = column(
    BINS,
    (bin) =>
      (bins.filter((found) => found === bin).length - share(bin) * bins.length) ** 2 / (share(bin) * bins.length),
  );
  return BINS * mean(terms);
}

await study(import.meta.url, ranksOf, async (map) => {
  const repeats = Number(process.argv[2] ?? 500);
  const rows = [];
  for (const [
    index,
    { priors, family, wrong = false, strong, rough, predicted, rows: size, labels, factor },
  ] of CASES.entries()) {
    const label = [
      priors.join(" + "),
      size && `${size} rows`,
      labels && `${labels} ${factor ? "levels of a factor" : "labels"}`,
      strong && "strong",
      rough && "rough",
      predicted && `and for ${predicted}`,
      wrong && "with no Jacobian",
    ]
      .filter(Boolean)
      .join(", ");
    if (!new RegExp(process.argv[3] ?? "").test(`${label}, ${family}`)) continue;
    const results = (
      await map(
        `${label}, ${family}`,
        column(repeats, (repeat) => ({ index, repeat })),
      )
    ).filter(Boolean);
    const tests = Object.keys(results[0]).map((name) => [
      name,
      chiSquared(
        results.map((result) => result[name]),
        name.startsWith("a row"),
      ),
    ]);
    const [worst, statistic] = tests.reduce((a, b) => (b[1] > a[1] ? b : a));
    if (statistic > CRITICAL !== wrong) process.exitCode = 1;
    rows.push([
      label,
      family,
      tests.length,
      statistic.toFixed(1),
      worst.replace(/\w+\(\w+\)\./, ""),
      statistic > CRITICAL ? (wrong ? "caught" : "FAILS") : "uniform",
    ]);
    console.error(rows.at(-1).join(" | "));
  }
  printTable(
    `Calibration over ${repeats} repeats`,
    ["prior", "family", "quantities", "largest χ²", "for", "ranks"],
    rows,
  );
});
