import type { Family, FamilyValues } from "../../ir/family.ts";
import { HERMITE } from "../predict/predictive.ts";

/** Past this, the Monte Carlo error in 1 − h would decide the result. */
export const MOST_LEVERAGE = 0.85;

/**
 * A row's predictor given the other rows, taken as N(m₋, v₋), from its posterior N(m, v). By Stein's identity
 * v₋ = v / (1 − h) and m₋ = m − v₋ E[score], where h = v E[information]. It is exact for normal noise of known size.
 * `extra` is the variance of terms that the predictor leaves out, which dilutes the row.
 */
export function cavityOf(
  family: Family,
  y: number,
  size: number,
  values: FamilyValues,
  { mean, variance }: { mean: number; variance: number },
  extra: number,
): { mean: number; variance: number; leverage: number } {
  const [score, information] = [family.score, family.information].map((of) =>
    HERMITE.reduce(
      (total, [node, weight]) => total + weight * of(y, mean + node * Math.sqrt(variance), size, values),
      0,
    ),
  );
  const dilution = 1 + Math.max(0, information) * extra;
  const leverage = (variance * information) / dilution;
  const without = variance / (1 - Math.min(leverage, MOST_LEVERAGE));
  return { mean: mean - (without * score) / dilution, variance: without, leverage };
}
