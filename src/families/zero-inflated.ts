import { distribution } from "../ir/distributions.ts";
import { defineFamily, type Family, type FamilyValues, meanOf } from "../ir/family.ts";
import { lastOf } from "../math/tabulated.ts";

const logOfRest = lastOf((zero) => Math.log(1 - zero));

/** A family of counts whose log kernel at 0 is the log chance of it, with a chance `zero` of an extra one. */
export function zeroInflated(counts: Family): Family {
  const { logKernel, logConstant, score, information, variance, cdf } = counts;
  const at = counts.parameters.length;
  const mean = meanOf(counts);
  /** The chance that a row's response came from the counts. */
  const counted = (y: number, predictor: number, values: FamilyValues) =>
    y > 0 ? 1 : 1 / (1 + (values[at] / (1 - values[at])) * Math.exp(-logKernel(0, predictor, 1, values)));
  return defineFamily({
    ...counts,
    name: `zero_inflated_${counts.name}`,
    parameters: [
      ...counts.parameters,
      { name: "zero", range: { min: 0, max: 1 }, default: () => distribution("uniform", 0, 1) },
    ],
    logKernel(y, predictor, size, values) {
      const own = logKernel(y, predictor, size, values);
      return y > 0 ? own : Math.log(values[at] + (1 - values[at]) * Math.exp(own));
    },
    logConstant: (y, size, values) => (y > 0 ? logOfRest(values[at]) + logConstant(y, size, values) : 0),
    score: (y, predictor, size, values) => counted(y, predictor, values) * score(y, predictor, size, values),
    information(y, predictor, size, values) {
      const share = counted(y, predictor, values);
      return share * (information(y, predictor, size, values) - (1 - share) * score(y, predictor, size, values) ** 2);
    },
    positiveInformation: (y, predictor, size, values) =>
      counted(y, predictor, values) * information(y, predictor, size, values),
    mean: (predictor, size, values) => (1 - values[at]) * mean(predictor, size, values),
    variance: (predictor, size, values) =>
      (1 - values[at]) * (variance(predictor, size, values) + values[at] * mean(predictor, size, values) ** 2),
    cdf: (y, predictor, size, values) => values[at] + (1 - values[at]) * cdf(y, predictor, size, values),
  });
}
