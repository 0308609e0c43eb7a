import { column, generator } from "./data.ts";

/** Every way to estimate a curve in one input, as a term's option. */
export const PRIORS = [
  "prior=gp(adaptive)",
  "prior=gp(se)",
  "prior=fourier",
  "prior=xprior",
  "prior=gp(matern12)",
  "prior=gp(matern32)",
  "prior=gp(matern52)",
];

export const SMOOTHERS = ["local_linear", "nadaraya_watson", "gasser_muller", "priestley_chao"].map(
  (name) => `smoother=${name}`,
);

export const OTHER_FAMILIES = ["bernoulli", "binomial(trials=n)", "poisson", "negative_binomial", "student_t"];

/** For each family, a function that draws a response from its predictor. */
export function responders({ uniform, normal }) {
  const waits = (count) => -column(count, () => Math.log(uniform())).reduce((a, b) => a + b);
  const poisson = (mean) => {
    if (mean > 500) return Math.round(mean + Math.sqrt(mean) * normal());
    let count = 0;
    for (let time = waits(1); time < mean; time += waits(1)) count++;
    return count;
  };
  const successes = (trials) => (logit) =>
    column(trials, uniform).filter((value) => value < 1 / (1 + Math.exp(-logit))).length;
  return {
    gaussian: (mean) => mean + 0.3 * normal(),
    bernoulli: successes(1),
    "binomial(trials=n)": successes(10),
    poisson: (log) => poisson(Math.exp(log)),
    negative_binomial: (log) => poisson((Math.exp(log) * waits(3)) / 3),
    student_t: (mean) => mean + (0.3 * normal()) / Math.sqrt(waits(2) / 2),
  };
}

/** A response from a family, whose predictor is 0.5 d plus a curve in x. */
export function familyData(family, rows, seed, intercept = 0) {
  const random = generator(seed);
  const respond = responders(random)[family];
  const [x, d] = [column(rows, random.uniform), column(rows, random.normal)];
  return { x, d, n: x.map(() => 10), y: x.map((value, i) => respond(intercept + 0.5 * d[i] + Math.sin(6 * value))) };
}
