import type { Warning } from "../../ir/diagnostics.ts";
import { printNumber } from "../../ir/print.ts";
import type { Problem } from "../../ir/problem.ts";
import { sum } from "../../math/statistics.ts";

/** What the fitted means say against the family. `edf` is each curve's. */
export function misfitWarnings(
  { response, likelihood, linear, curves }: Problem,
  means: Float64Array,
  edf: number[],
): Warning[] {
  const { family, sizes } = likelihood!;
  const rows = response.length;
  if (family.name === "bernoulli") {
    const [highestMiss, lowestHit] = [0, 1].map((outcome) =>
      means.reduce(
        (end, mean, row) => (response[row] !== outcome ? end : outcome ? Math.min(end, mean) : Math.max(end, mean)),
        outcome,
      ),
    );
    if (!(highestMiss < lowestHit) || curves.some(({ structure }) => structure.kind === "labels")) return [];
    const message =
      "The terms together separate the events from the rest perfectly, so the priors decide how large their effects are.";
    return [{ code: "separation", message, suggestion: "Write priors that you believe, or use fewer terms." }];
  }
  if (!family.discrete || family.parameters.length > 0) return [];

  const spare = Math.max(1, rows - linear.columns.length - sum(edf));
  const spread = (mean: number, row: number) => (sizes ? mean * (1 - mean / sizes[row]) : mean) || 1;
  const dispersion = sum(means.map((mean, row) => (response[row] - mean) ** 2 / spread(mean, row))) / spare;
  const remedy = sizes ? "Add an effect for each row: u(row) : prior=iid." : "Use family = negative_binomial.";
  if (dispersion > 1 + Math.max(0.1, 4 * Math.sqrt(2 / spare))) {
    const message = `The counts vary ${printNumber(dispersion, 3)} times as much as ${family.name} allows, so the intervals are too narrow.`;
    return [{ code: "overdispersion", message, suggestion: remedy }];
  }
  const chasing = curves.find(({ structure }, i) => structure.kind !== "labels" && edf[i] > Math.max(15, rows / 5));
  if (!chasing) return [];
  const message = `${chasing.label} follows single rows, as it does when counts vary more than ${family.name} allows.`;
  return [{ code: "overdispersion", message, suggestion: remedy }];
}
