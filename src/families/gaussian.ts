import { distribution } from "../ir/distributions.ts";
import { defineFamily } from "../ir/family.ts";
import { LOG_TWO_PI, normalCdf } from "../math/special.ts";

export const gaussian = defineFamily({
  name: "gaussian",
  link: "identity",
  discrete: false,
  isLocation: true,
  size: "weights",
  parameters: [
    { name: "sigma2", root: "sigma", isSpread: true, default: ({ sd }) => distribution("half_t", 3, 2.5 * sd) },
  ],
  start: (y) => y,
  logKernel: (y, mean, weight, values) => (-weight * (y - mean) ** 2) / (2 * values[0]),
  logConstant: (_y, weight, values) => -(LOG_TWO_PI + Math.log(values[0] / weight)) / 2,
  score: (y, mean, weight, values) => (weight * (y - mean)) / values[0],
  information: (_y, _mean, weight, values) => weight / values[0],
  variance: (_mean, weight, values) => values[0] / weight,
  cdf: (y, mean, weight, values) => normalCdf((y - mean) * Math.sqrt(weight / values[0])),
});
