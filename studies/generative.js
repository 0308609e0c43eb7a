// Draws parameters and data from a model's prior, by dense algebra and from the priors' definitions alone.
import { CholeskyDecomposition, Matrix } from "ml-matrix";
import { column } from "./common.js";
import { adaptiveForm, rampDrawer } from "./shapes.js";

function fromKernel(points, covariance, normal) {
  const gram = new Matrix(
    points.map((a, i) => points.map((b, j) => (i === j ? 1e-9 : 0) + (i < j ? covariance(a, b) : covariance(b, a)))),
  );
  return new CholeskyDecomposition(gram).lowerTriangularMatrix
    .mmul(Matrix.columnVector(points.map(normal)))
    .to1DArray();
}

const stationary = (name, correlation, extra = "") => ({
  head: `gp(${name}${extra}`,
  hypers: { variance: [0, 0.7], lengthscale: [-1.2, 0.5] },
  draw: (x, { lengthscale }, normal) => fromKernel(x, (a, b) => correlation(Math.abs(a - b), lengthscale), normal),
});
const matern = (name, order) =>
  stationary(name, (distance, lengthscale) => {
    const r = (Math.sqrt(2 * order - 1) * distance) / lengthscale;
    return [1, 1 + r, 1 + r + (r * r) / 3][order - 1] * Math.exp(-r);
  });
const cosines = (decay, gamma) => ({
  head: `fourier(K=12, range=[0, 1], decay=${decay}`,
  hypers: { tau2: [0, 0.7], gamma },
  draw(x, hyper, normal) {
    const weights = column(
      12,
      (i) => normal() * Math.exp((-hyper.gamma * (decay === "geometric" ? i + 1 : Math.log(i + 1))) / 2),
    );
    return x.map((at) =>
      weights.reduce((total, weight, i) => total + weight * Math.SQRT2 * Math.cos(Math.PI * (i + 1) * at), 0),
    );
  },
});

/** Each hyperparameter is lognormal, with the amplitude first. `draw` gives a curve of amplitude 1 at sorted inputs. */
export const PRIORS = {
  "gp(se)": stationary("se", (distance, lengthscale) => Math.exp(-((distance / lengthscale) ** 2) / 2)),
  "gp(matern12)": matern("matern12", 1),
  "gp(matern32)": matern("matern32", 2),
  "gp(matern52)": matern("matern52", 3),
  "gp(periodic)": {
    ...stationary(
      "periodic",
      (distance, lengthscale) => Math.exp(-2 * (Math.sin((Math.PI * distance) / 0.37) / lengthscale) ** 2),
      ", period=0.37",
    ),
    hypers: { variance: [0, 0.7], lengthscale: [0.2, 0.5] },
  },
  "fourier, geometric": cosines("geometric", [-0.5, 0.5]),
  "fourier, algebraic": cosines("algebraic", [0.7, 0.4]),
  xprior: {
    head: "xprior(",
    hypers: { nu: [0, 0.7], v1: [-5, 0.7] },
    draw(x, { nu, v1 }, normal) {
      const values = [normal(), normal()].map((value) => value * Math.sqrt(v1 / nu));
      for (let i = 2; i < x.length; i++) {
        values.push(
          values[i - 1] + (x[i] - x[i - 1]) * ((values[i - 1] - values[i - 2]) / (x[i - 1] - x[i - 2]) + normal()),
        );
      }
      return values;
    },
  },
  iid: {
    head: "iid(",
    input: "g",
    hypers: { variance: [0, 0.7] },
    draw: (labels, _, normal) =>
      ((effects) => labels.map((label) => effects[label]))(column(Math.max(...labels) + 1, normal)),
  },
};

const constrained = (constraint, slope, bend) => ({
  head: "ramps(",
  options: `, constraint=${constraint}`,
  hypers: { variance: [0, 0.7] },
  draw: (x, _, normal, uniform) => rampDrawer(x, slope, bend)(normal, uniform),
});

/** The same for the priors that choose a curve's shape. */
export const SHAPED = {
  "gp(adaptive)": {
    ...stationary("adaptive"),
    draw(x, { lengthscale }, normal, uniform) {
      const covariance = adaptiveForm(x, uniform);
      return fromKernel(x, (a, b) => covariance(a, b, lengthscale), normal);
    },
  },
  increasing: constrained("increasing", 1, 0),
  convex: constrained("convex", 0, 1),
  "decreasing and convex": constrained("[decreasing, convex]", -1, 1),
};

const SD = [-0.3, 0.5];

/** LKJ(1) is uniform over correlation matrices, so uniform entries are kept if they make one. */
function correlationMatrix(size, { uniform }) {
  for (;;) {
    const matrix = Matrix.eye(size);
    for (let i = 0; i < size; i++)
      for (let j = 0; j < i; j++) matrix.set(i, j, 2 * uniform() - 1).set(j, i, matrix.get(i, j));
    if (new CholeskyDecomposition(matrix).isPositiveDefinite()) return matrix;
  }
}

/** Each label's correlated effects of some columns, summed for each row. */
function effectsOf(group, labels, columns, data, random) {
  const sds = columns.map(() => Math.exp(SD[0] + SD[1] * random.normal()));
  const correlations = correlationMatrix(columns.length, random);
  const root = new CholeskyDecomposition(correlations).lowerTriangularMatrix;
  const effects = new Map(
    labels.map((label) => [label, root.mmul(Matrix.columnVector(columns.map(random.normal))).to1DArray()]),
  );
  const truth = columns.flatMap((name, i) => [
    [`${group}.sd[${name}]`, sds[i]],
    ...columns.slice(0, i).map((other, j) => [`${group}.cor[${other},${name}]`, correlations.get(i, j)]),
  ]);
  const values = labels.map((label, row) =>
    columns.reduce((sum, name, i) => sum + sds[i] * effects.get(label)[i] * (data[name]?.[row] ?? 1), 0),
  );
  return { values, truth: Object.fromEntries(truth) };
}

const effects = (written, ...groupings) => ({
  draw(data, random) {
    const parts = groupings.map(([group, ...slopes]) => {
      const labels = data.g.map((_, row) => String(group.split(":").map((name) => data[name][row])));
      return effectsOf(group, labels, ["intercept", ...slopes], data, random);
    });
    return {
      term: written.map((term) => `${term} : prior=iid(sd=lognormal(${SD.join(", ")}))`).join(" + "),
      values: data.g.map((_, row) => parts.reduce((sum, { values }) => sum + values[row], 0)),
      truth: Object.assign({}, ...parts.map(({ truth }) => truth)),
    };
  },
});

/** An independent path for each label. `shape` is the written prior of the one other hyperparameter, and a draw from it. */
const paths = (head, input, within, shape, correlation) => ({
  draw(data, random) {
    const [variance, value] = [Math.exp(0.7 * random.normal()), shape.draw(random)];
    const covariance = (a, b) =>
      within && data.g[a] !== data.g[b] ? 0 : variance * correlation(Math.abs(data[input][a] - data[input][b]), value);
    return {
      term: `e(${input}) : prior=${head}, variance=lognormal(0, 0.7), ${shape.name}=${shape.prior})${within ? ", within=g" : ""}`,
      values: fromKernel([...data.g.keys()], covariance, random.normal),
      truth: { [`e(${input}).variance`]: variance, [`e(${input}).${shape.name}`]: value },
    };
  },
});
const LENGTHSCALE = {
  name: "lengthscale",
  prior: "lognormal(-1.2, 0.5)",
  draw: ({ normal }) => Math.exp(-1.2 + 0.5 * normal()),
};
const rhoFrom = (least) => ({
  name: "rho",
  prior: `uniform(${least}, 0.9)`,
  draw: ({ uniform }) => least + (0.9 - least) * uniform(),
});

/** Terms for groups. Labels g are crossed with h, and t counts the rows of each g. `draw` gives the term, its rows and its parameters. */
export const GROUPED = {
  "correlated intercepts and slopes": effects(["(1 + d | g)"], ["g", "d"]),
  "three correlated effects": effects(["(1 + d + x | g)"], ["g", "d", "x"]),
  "nested effects": effects(["(1 | g/h)"], ["g"], ["g:h"]),
  "crossed effects": effects(["(1 | g)", "(1 | h)"], ["g"], ["h"]),
  "gp(se) within labels": paths("gp(se", "x", true, LENGTHSCALE, (gap, scale) => Math.exp(-((gap / scale) ** 2) / 2)),
  "gp(matern12) within labels": paths("gp(matern12", "x", true, LENGTHSCALE, (gap, scale) => Math.exp(-gap / scale)),
  "ar1 within labels": paths("ar1(lag=1", "t", true, rhoFrom(-0.9), (gap, rho) => rho ** gap),
  "ar1 at irregular times": paths("ar1(lag=1", "when", false, rhoFrom(0), (gap, rho) => rho ** gap),
};

/** Marsaglia and Tsang's method. */
function gamma(shape, random) {
  if (shape < 1) return gamma(shape + 1, random) * random.uniform() ** (1 / shape);
  for (const d = shape - 1 / 3; ;) {
    const z = random.normal();
    const v = (1 + z / Math.sqrt(9 * d)) ** 3;
    if (v > 0 && Math.log(random.uniform()) < (z * z) / 2 + d - d * v + d * Math.log(v)) return d * v;
  }
}

function poisson(mean, { uniform }) {
  let count = 0;
  for (let time = -Math.log(uniform()); time < mean; time -= Math.log(uniform())) count++;
  return count;
}

const successes =
  (trials) =>
  (logit, _, { uniform }) =>
    column(trials, uniform).filter((value) => value * (1 + Math.exp(-logit)) < 1).length;

const logistic = (x) => 1 / (1 + Math.exp(-x));
const counts = (log, { shape }, random) => poisson(Math.exp(log) * (shape ? gamma(shape, random) / shape : 1), random);
const inflated = (log, values, random) => (random.uniform() < values.zero ? 0 : counts(log, values, random));
const between = (min, max) => ({
  prior: `uniform(${min}, ${max})`,
  draw: ({ uniform }) => min + (max - min) * uniform(),
});

/** Each of `hypers` is lognormal, and each of `others` has its own prior. */
export const FAMILIES = {
  gaussian: {
    hypers: { sigma2: [-1.5, 0.7] },
    draw: (mean, { sigma2 }, { normal }) => mean + Math.sqrt(sigma2) * normal(),
  },
  student_t: {
    hypers: { sigma2: [-1.5, 0.7], df: [1.5, 0.5] },
    draw: (mean, { sigma2, df }, random) =>
      mean + random.normal() * Math.sqrt((sigma2 * df) / (2 * gamma(df / 2, random))),
  },
  bernoulli: { hypers: {}, draw: successes(1) },
  "binomial(trials=6)": { hypers: {}, draw: successes(6) },
  poisson: { hypers: {}, draw: counts },
  negative_binomial: { hypers: { shape: [1, 0.7] }, draw: counts },
};

export const FURTHER_FAMILIES = {
  gamma: {
    hypers: { shape: [1, 0.7] },
    draw: (log, { shape }, random) => (Math.exp(log) * gamma(shape, random)) / shape,
  },
  beta: {
    hypers: { precision: [3.5, 0.5] },
    draw(logit, { precision }, random) {
      const [hits, misses] = [logit, -logit].map((own) => gamma(precision * logistic(own), random));
      return hits / (hits + misses);
    },
  },
  tweedie: {
    hypers: { dispersion: [0, 0.5] },
    others: { power: between(1.2, 1.8) },
    draw(log, { dispersion, power }, random) {
      const events = poisson(Math.exp((2 - power) * log) / (dispersion * (2 - power)), random);
      const scale = dispersion * (power - 1) * Math.exp((power - 1) * log);
      return events && scale * gamma((events * (2 - power)) / (power - 1), random);
    },
  },
  "ordinal(levels=[1, 2, 3])": {
    hypers: { gap: [0.3, 0.4] },
    draw(predictor, { gap }, { uniform }) {
      const chance = uniform();
      return 1 + [0, gap].filter((cut) => chance > logistic(cut - predictor)).length;
    },
  },
  zero_inflated_poisson: { hypers: {}, others: { zero: between(0.05, 0.6) }, draw: inflated },
  zero_inflated_negative_binomial: {
    hypers: { shape: [1, 0.7] },
    others: { zero: between(0.05, 0.6) },
    draw: inflated,
  },
  sinh_arcsinh: {
    hypers: { sigma2: [-1.5, 0.7], tail: [0, 0.25] },
    others: { skew: { prior: "normal(0, 0.5)", draw: ({ normal }) => 0.5 * normal() } },
    draw: (median, { sigma2, skew, tail }, { normal }) =>
      median +
      (Math.sqrt(sigma2) * tail * (Math.sinh(Math.asinh(normal()) / tail + skew) - Math.sinh(skew))) / Math.cosh(skew),
  },
  "bernoulli(link=probit)": { hypers: {}, draw: (predictor, _, { normal }) => Number(normal() < predictor) },
  "bernoulli(link=cloglog)": {
    hypers: {},
    draw: (log, _, { uniform }) => Number(-Math.log(uniform()) < Math.exp(log)),
  },
  "gaussian(link=log)": {
    hypers: { sigma2: [-1.5, 0.7] },
    draw: (log, values, random) => FAMILIES.gaussian.draw(Math.exp(log), values, random),
  },
};

const USUAL = {
  shape: 3,
  precision: 12,
  dispersion: 1.2,
  power: 1.5,
  gap: 1.5,
  zero: 0.3,
  sigma2: 0.25,
  skew: 0.5,
  tail: 0.8,
};

/** Ordinary values of a family's parameters. */
export function usualValues(family) {
  const { hypers, others } = FAMILIES[family] ?? FURTHER_FAMILIES[family];
  return Object.fromEntries(Object.keys({ ...hypers, ...others }).map((name) => [name, USUAL[name]]));
}

/** A parameter from a predictor of its own, under the name that a family's `draw` takes. */
export const PREDICTED = {
  sigma: (log) => ({ sigma2: Math.exp(2 * log) }),
  zero: (logit) => ({ zero: logistic(logit) }),
};
