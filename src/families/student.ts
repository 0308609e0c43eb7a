import { distribution } from "../ir/distributions.ts";
import { defineFamily, type FamilyValues } from "../ir/family.ts";
import { logGamma, studentCdf } from "../math/special.ts";
import { lastOf } from "../math/tabulated.ts";
import { gaussian } from "./gaussian.ts";

/** The row's squared scale, times the degrees of freedom. */
const spread = (weight: number, values: FamilyValues) => (values[0] * values[1]) / weight;

/** Past this many degrees of freedom, the terms of the density cancel to rounding error. */
const MOST_DF = 1e11;

const logGammaRatio = lastOf((df) => logGamma((df + 1) / 2) - logGamma(df / 2));

export const student = defineFamily({
  ...gaussian,
  name: "student_t",
  parameters: [...gaussian.parameters, { name: "df", default: () => distribution("gamma", 2, 0.1) }],
  logKernel: (y, mean, weight, values) =>
    (-(values[1] + 1) / 2) * Math.log(1 + (y - mean) ** 2 / spread(weight, values)),
  logConstant: (_y, weight, values) =>
    values[1] < MOST_DF ? logGammaRatio(values[1]) - Math.log(Math.PI * spread(weight, values)) / 2 : -Infinity,
  score: (y, mean, weight, values) => ((values[1] + 1) * (y - mean)) / (spread(weight, values) + (y - mean) ** 2),
  information: (y, mean, weight, values) =>
    ((values[1] + 1) * (spread(weight, values) - (y - mean) ** 2)) / (spread(weight, values) + (y - mean) ** 2) ** 2,
  positiveInformation: (y, mean, weight, values) => (values[1] + 1) / (spread(weight, values) + (y - mean) ** 2),
  cdf: (y, mean, weight, values) => studentCdf((y - mean) * Math.sqrt(weight / values[0]), values[1]),
});
