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
const expOfSkew = lastOf(Math.exp);

/** A row as the sinh and the cosh of asinh(z) / tail + skew, and as z. The object is reused. */
const row = { sinh: 0, cosh: 0, z: 0, slope: 0 };

function standardise(y: number, median: number, values: FamilyValues): typeof row {
  const [up, tail] = [expOfSkew(values[1]), values[2]];
  row.slope = (up + 1 / up) / (2 * tail * Math.sqrt(values[0]));
  const sinh = (row.sinh = (y - median) * row.slope + (up - 1 / up) / 2);
  const cosh = (row.cosh = Math.sqrt(1 + sinh * sinh));
  const growth = Math.exp(tail * Math.log((sinh > 0 ? cosh + sinh : 1 / (cosh - sinh)) / up));
  row.z = (growth - 1 / growth) / 2;
  return row;
}

/** The log density's first and second derivatives in `sinh`. */
function derivatives({ sinh, cosh, z }: typeof row, tail: number): [number, number] {
  const outer = Math.sqrt(1 + z * z);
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
    const { z, cosh, slope } = standardise(y, median, values);
    return Math.log((values[2] * slope * Math.sqrt(1 + z * z)) / cosh) - (z * z) / 2;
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
    const [lean, square] = [Math.tanh(values[1]) ** 2, (meanCosh(values[2] / 2) + 1) / 2];
    return values[0] * values[2] ** 2 * (square - 1 + lean * (square - meanCosh(values[2]) ** 2));
  },
  cdf: (y, median, _size, values) => normalCdf(standardise(y, median, values).z),
});
