// gp(se) averaged over warps of its input, w(x) = scale × asinh((x − centre) / width), and over a straight line.
// A warp is straight within a width of its centre and a log beyond that, so the curve has most detail at the centre.
import { definePrior, type Form, type InputScale, lengthscale } from "../ir/prior.ts";
import { lastOf } from "../math/tabulated.ts";
import { materns } from "./matern.ts";

const WEIGHTS = { smooth: 0.15, straight: 0.4, warped: 0.45 };
/** Warps for spikes and jumps lie at sevenths of the way along. Those at the ends give logs and plateaus. */
const INNER = { places: [1, 2, 3, 4, 5, 6].map((seventh) => seventh / 7), width: 0.07 };
const END = { places: [0, 1], width: 0.1, sharpWidth: 0.01 };
/** The way along is measured this much by distance, and otherwise by rank. */
const BY_DISTANCE = 0.75;
/** An input more than this many spreads past the middle 80% does not stretch that distance. */
const FARTHEST = 2;

/** Quicker than `Math.asinh`, with as small an absolute error. */
const asinh = (t: number) => Math.sign(t) * Math.log(Math.abs(t) + Math.sqrt(t * t + 1));
const asinhAtPivot = lastOf(asinh);

/** Each one's centre, width and scale. All map the inputs to the length of their spread, so a lengthscale keeps its units. */
function warpsOf({ quantile, spread }: InputScale): number[][] {
  const first = Math.max(quantile(0), quantile(0.1) - FARTHEST * spread);
  const last = Math.min(quantile(1), quantile(0.9) + FARTHEST * spread);
  const along = (share: number) => BY_DISTANCE * (first + share * (last - first)) + (1 - BY_DISTANCE) * inRange(share);
  const inRange = (share: number) => Math.min(last, Math.max(first, quantile(share)));
  const warp = (at: (share: number) => number, place: number, share: number) => {
    const [low, high] = [Math.max(0, place - share), Math.min(1, place + share)];
    const [centre, width] = [at(place), (share * (at(high) - at(low))) / (high - low)];
    return [centre, width, spread / (asinh((last - centre) / width) - asinh((first - centre) / width))];
  };
  return [
    // By rank alone, these follow inputs that span many orders of magnitude.
    ...END.places.map((place) => warp(quantile, place, END.sharpWidth)),
    ...END.places.map((place) => warp(along, place, END.width)),
    ...INNER.places.map((place) => warp(along, place, INNER.width)),
  ].filter((values) => values.every(Number.isFinite));
}

export const adaptive = definePrior({
  name: "gp",
  variant: "adaptive",
  hyperparameters: { lengthscale },
  forms: ({ inputs: [input] }): Form[] => [
    { name: "smooth", weight: WEIGHTS.smooth, values: [] },
    { name: "straight", weight: WEIGHTS.straight, values: [input.quantile(0.5), input.spread / 2] },
    ...warpsOf(input).map((values, _, { length }) => ({ name: "warped", weight: WEIGHTS.warped / length, values })),
  ],
  structure: () => ({
    kind: "kernel",
    covariance(a, b, { lengthscale: scales, form: { name, values } }) {
      if (name === "smooth") return Math.exp(-(((a[0] - b[0]) / scales[0]) ** 2) / 2);
      const first = (a[0] - values[0]) / values[1];
      const second = (b[0] - values[0]) / values[1];
      if (name === "straight") return 1 + first * second;
      return Math.exp(-(((values[2] * (asinhAtPivot(first) - asinh(second))) / scales[0]) ** 2) / 2);
    },
  }),
  finer: materns.find(({ variant }) => variant === "matern52"),
});
