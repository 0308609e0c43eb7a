import { definePrior, distribution } from "halfline";

/** A Markov prior: a random walk from the smallest input, whose variance is per unit of x. Use it as prior=brownian. */
export const brownian = definePrior({
  name: "brownian",
  amplitude: { defaultSd: ({ sd, inputs }) => distribution("half_t", 3, sd / Math.sqrt(inputs[0].spread)) },
  structure: () => ({
    kind: "markov",
    start: () => [[0]],
    step: (gap) => ({ transition: [[1]], noise: [[gap]] }),
  }),
});
