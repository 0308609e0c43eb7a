// Each family beside the negative binomial, and a curve for sigma beside mgcv's gaulss.
import { column, generator } from "../studies/common.js";
import { FAMILIES, FURTHER_FAMILIES } from "../studies/generative.js";
import { seed } from "./data.js";
import { heading, peer, row, timeFit } from "./harness.js";

const ROWS = 2000;
const VALUES = {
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

export async function families() {
  const random = generator(`families ${seed}`);
  const [x, phase] = [column(ROWS, random.uniform), 6 * random.uniform()];
  const predictors = x.map((value) => 0.6 + 0.8 * Math.sin(6 * value + phase));
  const timeOf = (family, { draw }) =>
    timeFit(`y ~ f(x); family = ${family}`, { x, y: predictors.map((predictor) => draw(predictor, VALUES, random)) });

  heading("Families, on 2,000 rows and one curve", "family", "s", "worst ESS", "times negative_binomial's", "target");
  const base = await timeOf("negative_binomial", FAMILIES.negative_binomial);
  row("negative_binomial", base.seconds, base.ess, 1, "–");
  for (const [family, { draw }] of Object.entries(FURTHER_FAMILIES)) {
    const own = family === "zero_inflated_poisson" ? (log, { zero }, rest) => draw(log, { zero }, rest) : draw;
    const { seconds, ess } = await timeOf(family, { draw: own });
    row(family, seconds, ess, seconds / base.seconds, family === "tweedie" ? 6 : 3);
  }

  heading("A curve for sigma, on 2,000 rows", "s", "worst ESS", "gaulss's s", "times that", "target");
  const data = { x, y: predictors.map((mean, i) => mean + Math.exp(Math.cos(4 * x[i] + phase) - 1) * random.normal()) };
  const theirs = peer("gaulss", "y ~ s(x)", data);
  const { seconds, ess } = await timeFit("y ~ f(x); sigma ~ f(x)", data);
  row(seconds, ess, theirs?.seconds, seconds / theirs?.seconds, 5);
}
