import { distribution } from "../ir/distributions.ts";
import { LIMITS } from "../ir/limits.ts";
import { definePrior } from "../ir/prior.ts";

/** Lenk's (1999) cosine series. */
export const fourier = definePrior({
  name: "fourier",
  arguments: {
    K: { type: "integer", min: 1, max: LIMITS.rank },
    decay: { type: "choice", of: ["geometric", "algebraic"], default: "geometric" },
    range: { type: "interval" },
  },
  check: ({ K, decay }) =>
    decay === "algebraic" && K === undefined
      ? "Algebraic decay need not converge, so it needs a number of terms, such as K=50."
      : undefined,
  amplitude: {
    name: "tau2",
    defaultSd: ({ sd, args, inputs: [{ min, max }] }) =>
      distribution("half_t", 3, sd * Math.sqrt(args.range ? args.range[1] - args.range[0] : max - min)),
  },
  hyperparameters: {
    gamma: {
      default: ({ args, inputs: [{ min, max, spread }] }) =>
        args.decay === "algebraic"
          ? distribution("lognormal", Math.log(3), 0.5)
          : distribution("lognormal", Math.log((0.7 * spread) / (max - min)), 1),
    },
  },
  structure({ args, inputs: [{ min, max }] }) {
    const [from, to] = args.range ?? [min, max];
    const height = Math.sqrt(2 / (to - from));
    return {
      kind: "basis",
      size: args.K ?? Infinity,
      support: [from, to],
      evaluate: (x, index) => height * Math.cos((Math.PI * (index + 1) * (x[0] - from)) / (to - from)),
      variance: (index, { gamma }) => Math.exp(-gamma * (args.decay === "algebraic" ? Math.log(index + 1) : index + 1)),
    };
  },
});
