import { definePrior, distribution, lengthscale, squaredDistance } from "halfline";

/** A kernel: a mixture of squared exponentials over many lengthscales. Use it as prior=rq. */
export const rq = definePrior({
  name: "rq",
  severalInputs: true,
  hyperparameters: {
    lengthscale,
    alpha: { default: () => distribution("lognormal", Math.log(2), 1) },
  },
  structure: () => ({
    kind: "kernel",
    covariance: (a, b, { lengthscale, alpha }) => (1 + squaredDistance(a, b, lengthscale) / (2 * alpha)) ** -alpha,
  }),
});
