import { distribution } from "../ir/distributions.ts";
import { definePrior, type InputScale } from "../ir/prior.ts";

/** The gap over which the correlation has a uniform prior. If a fifth of whole gaps are 1, the times count in steps. */
function usualGap({ gaps }: InputScale): number {
  return gaps[Math.floor(gaps.length / 5)] === 1 ? 1 : (gaps[gaps.length >> 1] ?? 1);
}

const areWhole = ({ gaps }: InputScale) => gaps.every(Number.isInteger);

/** Errors whose correlation is rho to the power of their distance. */
export const ar1 = definePrior({
  name: "ar1",
  isErrors: true,
  hyperparameters: {
    rho: {
      range: ({ inputs: [times] }) => ({ min: areWhole(times) ? -1 : 0, max: 1 }),
      // Even gaps cannot show a sign.
      default: ({ inputs: [times] }) =>
        distribution("uniform", areWhole(times) && usualGap(times) % 2 === 1 ? -1 : 0, 1),
      defaultPower: ({ inputs: [times] }) => usualGap(times),
    },
  },
  structure: () => ({
    kind: "markov",
    start: () => [[1]],
    step(gap, { rho }) {
      // The cosine is (−1)^gap, and carries a negative rho to times between the whole ones.
      const transition = Math.abs(rho) ** gap * (rho < 0 ? Math.cos(Math.PI * gap) : 1);
      return { transition: [[transition]], noise: [[(1 - transition) * (1 + transition)]] };
    },
  }),
});
