import { definePrior, lengthscale, squaredDistance } from "../ir/prior.ts";

export const squaredExponential = definePrior({
  name: "gp",
  variant: "se",
  severalInputs: true,
  hyperparameters: { lengthscale },
  structure: () => ({
    kind: "kernel",
    covariance: (a, b, hyper) => Math.exp(-squaredDistance(a, b, hyper.lengthscale) / 2),
  }),
});
