// npm run calibrate [-- REPEATS PATTERN]: simulation-based calibration. It exits with 1 if any verdict is not the right one.
import { fit } from "halfline";
import { column, generator, mean, printTable, study } from "./common.js";
import { FAMILIES, GROUPED, PRIORS } from "./generative.js";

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
  // Sampling a log without its Jacobian targets a lognormal whose mu is lower by sigma².
  { priors: ["gp(se)"], family: "gaussian", wrong: true },
];

async function ranksOf({ index, repeat }) {
  const { priors, family, wrong, strong, rows = 40, labels = 10 } = CASES[index];
  const random = generator(`calibration ${index} ${repeat}`);
  const { normal, uniform } = random;
  const written = ([mu, sigma]) => `lognormal(${wrong ? mu - sigma ** 2 : mu}, ${sigma})`;
  const drawHypers = (hypers) =>
    Object.fromEntries(Object.entries(hypers).map(([name, [mu, sigma]]) => [name, Math.exp(mu + sigma * normal())]));

  const data = {
    x: column(rows, (row) => (row + 0.2 + 0.6 * uniform()) / rows),
    d: column(rows, normal),
    g: column(rows, (row) => row % labels),
    h: column(rows, (row) => row % 3),
    t: column(rows, (row) => Math.floor(row / labels)),
  };
  data.when = data.x.map((x) => rows * x);
  const truth = { intercept: 0.5 + 0.7 * normal(), d: 0.5 + 0.7 * normal(), ...drawHypers(FAMILIES[family].hypers) };
  const predictors = data.d.map((d) => truth.intercept + truth.d * d);
  const terms = priors.map((name, i) => {
    if (name in GROUPED) {
      const grouped = GROUPED[name].draw(data, random);
      grouped.values.forEach((value, row) => (predictors[row] += value));
      Object.assign(truth, grouped.truth);
      return grouped.term;
    }
    const { head, draw, input = "x" } = PRIORS[name];
    const hypers = { ...PRIORS[name].hypers, ...(strong && { variance: [2.5, 0.7] }) };
    const [values, label] = [drawHypers(hypers), `f${i}(${input})`];
    const curve = draw(data[input], values, normal).map((value) => value * Math.sqrt(Object.values(values)[0]));
    curve.forEach((value, row) => (predictors[row] += value));
    if (input === "x") truth.intercept += mean(curve);
    for (const [hyper, value] of Object.entries(values)) truth[`${label}.${hyper}`] = value;
    return `${label} : prior=${head}${head.endsWith("(") ? "" : ", "}${Object.entries(hypers)
      .map(([hyper, prior]) => `${hyper}=${written(prior)}`)
      .join(", ")})`;
  });
  data.y = predictors.map((predictor) => FAMILIES[family].draw(predictor, truth, random));
  // Leaving out a data set for what it is, and not for its parameters, keeps the ranks uniform.
  if (new Set(data.y).size === 1) return undefined;

  const statements = Object.entries(FAMILIES[family].hypers).map(([name, prior]) => `${name} ~ ${written(prior)}`);
  const model = [`y ~ d + ${terms.join(" + ")}`, `family = ${family}`, "coefs ~ normal(0.5, 0.7)", ...statements].join(
    "\n",
  );
  const result = await fit(model, data, {
    chains: 1,
    draws: DRAWS,
    warmup: 10,
    thin: family === "gaussian" ? 4 : 8,
    seed: repeat,
    workers: 1,
  });
  const bins = Object.entries(truth).map(([name, value]) => [
    name,
    Math.floor(result.draws(name)[0].filter((draw) => draw < value).length / BINS),
  ]);

  const row = [Object.fromEntries(Object.entries(data).map(([name, values]) => [name, values[13]]))];
  const deciles = [1e-6, 0.2, 0.4, 0.6, 0.8].flatMap((level) => {
    const { lower, upper } = result.predict(row, { level, scale: "link", intervals: "draws" });
    return level < 0.1 ? [lower[0]] : [lower[0], upper[0]];
  });
  return Object.fromEntries([
    ...bins,
    ["a row's predictor", deciles.filter((decile) => decile < predictors[13]).length],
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
  for (const [index, { priors, family, wrong = false, strong, rows: size, labels }] of CASES.entries()) {
    const label = [
      priors.join(" + "),
      size && `${size} rows`,
      labels && `${labels} labels`,
      strong && "strong",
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
      worst.replace(/^\w+\(\w\)\./, ""),
      statistic > CRITICAL ? (wrong ? "caught" : "FAILS") : "uniform",
    ]);
  }
  printTable(
    `Calibration over ${repeats} repeats`,
    ["prior", "family", "quantities", "largest χ²", "for", "ranks"],
    rows,
  );
});
