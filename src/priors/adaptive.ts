// gp(se) averaged over warps of its input, w(x) = scale × asinh((x − centre) / width), and over a straight line.
// A warp is straight within a width of its centre and a log beyond that, so the curve has most detail at the centre.
import { definePrior, type Form, type InputScale, lengthscale } from "../ir/prior.ts";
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

/** Past this many lengthscales, a correlation is under 10⁻¹⁷. */
const UNCORRELATED = 9;

/** An input in lengthscales along its warp or, for the line, in half spreads. */
function warped(x: number, scale: number, { name, values }: Form): number {
  if (name === "smooth") return x / scale;
  const distance = (x - values[0]) / values[1];
  return name === "straight" ? distance : (values[2] * asinh(distance)) / scale;
}

function covarianceOfWarped(a: number, b: number, isStraight: boolean): number {
  if (isStraight) return 1 + a * b;
  return Math.abs(a - b) > UNCORRELATED ? 0 : Math.exp(-((a - b) * (a - b)) / 2);
}

/** Each one's centre, width and scale. All map the inputs to the length of their spread, so a lengthscale keeps its units. */
function warpsOf({ quantile, spread }: InputScale): number[][] {
  const first = Math.max(quantile(0), quantile(0.1) - FARTHEST * spread);
  const last = Math.min(quantile(1), quantile(0.9) + FARTHEST * spread);
  const along = (share: number) => BY_DISTANCE * (first + share * (last - first)) + (1 - BY_DISTANCE) * inRange(share);
  const inRange = (share: number) => Math.min(last, Math.max(first, quantile(share)));
  const warp = (at: (share: number) => number, place: number, share: number) => {
    const low = Math.max(0, place - share);
    const high = Math.min(1, place + share);
    const centre = at(place);
    const width = (share * (at(high) - at(low))) / (high - low);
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
    covariance: (a, b, { lengthscale: scales, form }) =>
      covarianceOfWarped(warped(a[0], scales[0], form), warped(b[0], scales[0], form), form.name === "straight"),
    covariancesWith(points, { lengthscale: [scale], form }) {
      const places = points.map((point) => warped(point[0], scale, form));
      const isStraight = form.name === "straight";
      return (a, covariances) => {
        const place = warped(a[0], scale, form);
        for (let i = 0; i < places.length; i++) covariances[i] = covarianceOfWarped(place, places[i], isStraight);
      };
    },
  }),
  finer: materns.find(({ variant }) => variant === "matern52"),
});
