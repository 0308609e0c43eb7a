import { distribution } from "../ir/distributions.ts";
import { definePrior } from "../ir/prior.ts";

/** Koop and Poirier's (2004) prior: independent changes of slope. The state is the value and the slope after it. */
export const xprior = definePrior({
  name: "xprior",
  amplitude: {
    name: "nu",
    // Changes of slope add up to a variance of about ν × distinct × spread² / 3 at the far end.
    defaultSd: ({ sd, inputs: [{ spread, distinct }] }) =>
      distribution("half_cauchy", (2 * sd) / (spread * Math.sqrt(distinct))),
  },
  hyperparameters: {
    v1: {
      // The first slope has variance 2 v1 / gap². This makes it a Student t on the scale of a large effect across the inputs.
      default: ({ sd, centred, inputs: [{ occupied, firstGap }] }) =>
        centred
          ? distribution("inv_gamma", 2, ((2 * sd * firstGap) / occupied) ** 2)
          : distribution("lognormal", 2 * Math.log(2 * sd), 0.5),
    },
  },
  structure: () => ({
    kind: "markov",
    absoluteStart: true,
    start: ({ v1 }, gap) => [
      [v1, -v1 / gap],
      [-v1 / gap, (2 * v1) / gap ** 2],
    ],
    step: (gap) => ({
      transition: [
        [1, gap],
        [0, 1],
      ],
      noise: [
        [0, 0],
        [0, 1],
      ],
    }),
    covarianceBeyond(a, b, gap) {
      // The sum of (a − k·gap)(b − k·gap) over the n changes of slope that come before both.
      const n = Math.ceil(Math.min(a, b) / gap);
      return n * a * b - ((a + b) * gap * n * (n - 1)) / 2 + (gap * gap * (n - 1) * n * (2 * n - 1)) / 6;
    },
  }),
});
