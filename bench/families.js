// Each family beside the negative binomial, and a curve for sigma beside mgcv's gaulss.
import { column, generator } from "../studies/common.js";
import { FAMILIES, FURTHER_FAMILIES, usualValues } from "../studies/generative.js";
import { seed } from "./data.js";
import { heading, peer, row, timeFit } from "./harness.js";

const ROWS = 2000;

export async function families() {
  const random = generator(`families ${seed}`);
  const [x, phase] = [column(ROWS, random.uniform), 6 * random.uniform()];
  const predictors = x.map((value) => 0.6 + 0.8 * Math.sin(6 * value + phase));
  const timeOf = (family, { draw }) =>
    timeFit(`y ~ f(x); family = ${family}`, {
      x,
      y: predictors.map((predictor) => draw(predictor, usualValues(family), random)),
    });

  heading("Families, on 2,000 rows and one curve", "family", "s", "worst ESS", "times negative_binomial's", "target");
  const base = await timeOf("negative_binomial", FAMILIES.negative_binomial);
  row("negative_binomial", base.seconds, base.ess, 1, "–");
  for (const [family, own] of Object.entries(FURTHER_FAMILIES)) {
    const { seconds, ess } = await timeOf(family, own);
    row(family, seconds, ess, seconds / base.seconds, family === "tweedie" ? 6 : 3);
  }

  heading("A curve for sigma, on 2,000 rows", "s", "worst ESS", "gaulss's s", "times that", "target");
  const data = { x, y: predictors.map((mean, i) => mean + Math.exp(Math.cos(4 * x[i] + phase) - 1) * random.normal()) };
  const theirs = peer("gaulss", "y ~ s(x)", data);
  const { seconds, ess } = await timeFit("y ~ f(x); sigma ~ f(x)", data);
  row(seconds, ess, theirs?.seconds, seconds / theirs?.seconds, 5);
}
