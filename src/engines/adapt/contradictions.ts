// Tests a constraint on the means of the partial residuals in windows of the input. Those obey it whenever the true curve
// does, however poorly a spline can follow that curve.
import { signsOf } from "../../ir/constraint.ts";
import { listOf, type Warning } from "../../ir/diagnostics.ts";
import { lastAtMost, sum } from "../../math/statistics.ts";
import { addScaled, vectorAt } from "../../math/vectors.ts";
import type { State } from "../blocks/state.ts";
import type { System } from "../statistics/system.ts";

/** In standard errors, a contrast must pass this, and √(2 log m) more where there is room for m such windows. */
const LEAST_SCORE = 2.4;

/** For each piece of the spline: its rows' weight, and their weighted sums of the input and of the partial residual. */
function piecesOf(system: System, curve: number, state: State): Record<"weights" | "inputs" | "values", Float64Array> {
  const [{ columns, sites }, { constrained }] = [system.sums[curve], system.curves[curve]];
  const [[inputs], knots] = [sites.coordinates, Float64Array.from(constrained!.knots.slice(0, -1))];
  const carried = (source: number, values: Float64Array) =>
    system.carry(source, values, curve, new Float64Array(sites.count));
  const left = vectorAt(columns, system.linear.count, sites.count).slice();
  state.linear.forEach((coefficient, i) => addScaled(left, 0, columns, i * sites.count, -coefficient, sites.count));
  for (const other of system.curves.keys())
    if (other !== curve) addScaled(left, 0, carried(other, state.valuesAtSites(other)), 0, -1, sites.count);
  const byPiece = (atSites: Float64Array) => {
    const totals = new Float64Array(knots.length);
    atSites.forEach((value, site) => (totals[Math.max(0, lastAtMost(knots, inputs[site]))] += value));
    return totals;
  };
  return {
    weights: byPiece(
      carried(
        curve,
        inputs.map(() => 1),
      ),
    ),
    inputs: byPiece(
      carried(
        curve,
        inputs.map((x) => x - knots[0]),
      ),
    ),
    values: byPiece(left),
  };
}

/** Warns if a constrained curve's data go against it. The state must be in the posterior. */
export function contradictions(system: System, curve: number, state: State): Warning[] {
  const { label, constrained } = system.curves[curve];
  const [pieces, { slope, bend }] = [piecesOf(system, curve, state), signsOf(constrained!.constraints)];
  const count = pieces.weights.length;
  const windowAt = (first: number, length: number) => {
    const [weight, input, value] = Object.values(pieces).map((own) => sum(own.subarray(first, first + length)));
    return { x: input / weight, mean: value / weight, variance: state.noise / weight };
  };
  const scoreOf = (windows: ReturnType<typeof windowAt>[], contrast: number[]) =>
    sum(contrast.map((own, i) => own * windows[i].mean)) /
    Math.sqrt(sum(contrast.map((own, i) => own * own * windows[i].variance)));
  const broken = new Set<string>();
  for (let length = 1; 2 * length <= count; length = Math.ceil(1.25 * length)) {
    const least = LEAST_SCORE + Math.sqrt(2 * Math.log(count / length));
    const windows = Array.from({ length: count - length + 1 }, (_, first) => windowAt(first, length));
    for (let gap = length; gap < windows.length; gap++) {
      for (let first = 0; first + gap < windows.length; first++) {
        const [a, c] = [windows[first], windows[first + gap]];
        if (scoreOf([a, c], [slope, -slope]) > least) broken.add(constrained!.constraints[0]);
        for (let middle = first + length; bend !== 0 && middle + length <= first + gap; middle += length) {
          const [b, share] = [windows[middle], (windows[middle].x - a.x) / (c.x - a.x)];
          if (bend * scoreOf([a, b, c], [share - 1, 1, -share]) > least) broken.add(constrained!.constraints.at(-1)!);
        }
      }
    }
  }
  if (broken.size === 0) return [];
  const message = `The data contradict the constraint that ${label} is ${listOf([...broken])}, so the fit misses a pattern in them.`;
  return [
    { code: "constraint", message, suggestion: "Fit the curve without its constraint, and see where the two differ." },
  ];
}
