import { distribution } from "../ir/distributions.ts";
import { definePrior } from "../ir/prior.ts";

export const periodic = definePrior({
  name: "gp",
  variant: "periodic",
  arguments: { period: { type: "number", positive: true, required: true } },
  // This lengthscale is measured round a circle, so it has no unit.
  hyperparameters: { lengthscale: { default: () => distribution("lognormal", Math.log(1.5), 1) } },
  structure: ({ args: { period } }) => ({
    kind: "kernel",
    period,
    covariance: (a, b, { lengthscale }) =>
      Math.exp(-2 * (Math.sin((Math.PI * (a[0] - b[0])) / period) / lengthscale) ** 2),
  }),
});
