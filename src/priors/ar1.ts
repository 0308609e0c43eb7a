import { distribution } from "../ir/distributions.ts";
import { type DataScale, definePrior } from "../ir/prior.ts";

/** Only an odd lag between whole times can show a sign. */
const leastOf = ({ args: { lag = 1 }, inputs: [{ gaps }] }: DataScale<{ lag?: number }>) =>
  lag % 2 === 1 && gaps.every(Number.isInteger) ? -1 : 0;

/** Errors whose correlation is rho to the power of their distance. It is sampled at a usual distance, the `lag`. */
export const ar1 = definePrior({
  name: "ar1",
  isErrors: true,
  arguments: { lag: { type: "number", positive: true } },
  hyperparameters: {
    rho: {
      range: (data) => ({ min: leastOf(data), max: 1 }),
      default: (data) => distribution("uniform", leastOf(data), 1),
      power: ({ lag = 1 }) => Number(lag),
    },
  },
  // If a fifth of the gaps are 1, the times count in steps.
  defaultArguments: ({ inputs: [{ gaps }] }) => ({
    lag: gaps[Math.floor(gaps.length / 5)] === 1 ? 1 : Number((gaps[gaps.length >> 1] ?? 1).toPrecision(3)),
  }),
  structure: ({ args: { lag = 1 } }) => ({
    kind: "markov",
    start: () => [[1]],
    step(gap, { rho }) {
      // The cosine is (−1)^gap, and carries a negative rho to times between the whole ones.
      const transition = Math.abs(rho) ** (gap / lag) * (rho < 0 ? Math.cos(Math.PI * gap) : 1);
      return { transition: [[transition]], noise: [[(1 - transition) * (1 + transition)]] };
    },
  }),
});
