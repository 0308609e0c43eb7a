import { definePrior } from "../ir/prior.ts";

/** A straight line: what a curve becomes when its input has only two values. */
export const line = definePrior({
  name: "line",
  structure: ({ inputs: [{ min, max }] }) => ({
    kind: "basis",
    size: 2,
    evaluate: (x, index) => (index === 0 ? 1 : (2 * x[0] - min - max) / (max - min)),
    variance: () => 1,
  }),
});
