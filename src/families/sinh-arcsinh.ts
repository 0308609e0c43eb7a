// Jones and Pewsey's (2009) distribution, y = median + sigma × tail × (sinh(asinh(z) / tail + skew) − sinh(skew)) / cosh(skew)
// for a standard normal z. Skew and tail then change neither the median nor the density there, so the four mix well.
import { distribution } from "../ir/distributions.ts";
import { defineFamily, type FamilyValues } from "../ir/family.ts";
import { LOG_TWO_PI, normalCdf } from "../math/special.ts";
import { lastOf } from "../math/tabulated.ts";
import { indices } from "../math/vectors.ts";
import { gaussian } from "./gaussian.ts";

/** The trapezium rule over |z|, to six digits for any tail above 0.1. */
const STEP = 0.4;
const NODES = indices(25).map((i) => ({
  angle: Math.asinh((i + 0.5) * STEP),
  weight: 2 * STEP * Math.exp(-(((i + 0.5) * STEP) ** 2 + LOG_TWO_PI) / 2),
}));

const meanCosh = lastOf((tail) => NODES.reduce((sum, { angle, weight }) => sum + weight * Math.cosh(angle / tail), 0));

/** What every row takes from the parameters, worked out when they change. */
const shared = { variance: NaN, skew: NaN, tail: NaN, slope: 0, sinhOfSkew: 0 };

/** A row as the sinh and the cosh of asinh(z) / tail + skew, and as z and √(1 + z²). The object is reused. */
const row = { sinh: 0, cosh: 0, z: 0, outer: 0, slope: 0 };

function standardise(y: number, median: number, values: FamilyValues): typeof row {
  if (values[0] !== shared.variance || values[1] !== shared.skew || values[2] !== shared.tail) {
    const up = Math.exp((shared.skew = values[1]));
    shared.slope = (up + 1 / up) / (2 * (shared.tail = values[2]) * Math.sqrt((shared.variance = values[0])));
    shared.sinhOfSkew = (up - 1 / up) / 2;
  }
  const sinh = (row.sinh = (y - median) * (row.slope = shared.slope) + shared.sinhOfSkew);
  const cosh = (row.cosh = Math.sqrt(1 + sinh * sinh));
  const growth = Math.exp(shared.tail * (Math.sign(sinh) * Math.log(cosh + Math.abs(sinh)) - shared.skew));
  row.z = (growth - 1 / growth) / 2;
  row.outer = growth - row.z;
  return row;
}

/** The log density's first and second derivatives in `sinh`. */
function derivatives({ sinh, cosh, z, outer }: typeof row, tail: number): [number, number] {
  const inAngle = tail * (z / outer - z * outer) - sinh / cosh;
  const second = tail ** 2 * (1 / outer ** 2 - 1 - 2 * z * z) - 1 / cosh ** 2;
  return [inAngle / cosh, (second - (inAngle * sinh) / cosh) / cosh ** 2];
}

export const sinhArcsinh = defineFamily({
  name: "sinh_arcsinh",
  link: "identity",
  discrete: false,
  isLocation: true,
  parameters: [
    ...gaussian.parameters,
    {
      name: "skew",
      range: { min: -Infinity, max: Infinity },
      effectSize: 0.2,
      default: () => distribution("normal", 0, 1),
    },
    { name: "tail", effectSize: 0.1, default: () => distribution("lognormal", 0, 0.5) },
  ],
  start: (y) => y,
  logKernel(y, median, _size, values) {
    const { z, outer, cosh, slope } = standardise(y, median, values);
    return Math.log((values[2] * slope * outer) / cosh) - (z * z) / 2;
  },
  logConstant: () => -LOG_TWO_PI / 2,
  score: (y, median, _size, values) => -derivatives(standardise(y, median, values), values[2])[0] * row.slope,
  information: (y, median, _size, values) =>
    -derivatives(standardise(y, median, values), values[2])[1] * row.slope ** 2,
  positiveInformation(y, median, _size, values) {
    const { cosh, slope } = standardise(y, median, values);
    return slope ** 2 * Math.max((values[2] / cosh) ** 2, -derivatives(row, values[2])[1]);
  },
  mean: (median, _size, values) =>
    median + Math.sqrt(values[0]) * values[2] * Math.tanh(values[1]) * (meanCosh(values[2]) - 1),
  variance(_median, _size, values) {
    const lean = Math.tanh(values[1]) ** 2;
    const square = (meanCosh(values[2] / 2) + 1) / 2;
    return values[0] * values[2] ** 2 * (square - 1 + lean * (square - meanCosh(values[2]) ** 2));
  },
  cdf: (y, median, _size, values) => normalCdf(standardise(y, median, values).z),
});
