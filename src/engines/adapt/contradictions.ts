// Tests a constraint on the means of the partial residuals in windows of the input. Those obey it whenever the true curve
// does, however poorly a spline can follow that curve.
import { signsOf } from "../../ir/constraint.ts";
import { listOf, type Warning } from "../../ir/diagnostics.ts";
import { normalCdf, studentQuantile } from "../../math/special.ts";
import { lastAtMost, mean, sum, variance } from "../../math/statistics.ts";
import { addLinearAtSites, outsideOf, responseAtSites } from "../blocks/columns.ts";
import type { State } from "../blocks/state.ts";
import type { System } from "../statistics/system.ts";

/** In standard errors, a contrast must pass this, and √(2 log m) more where there is room for m such windows. */
const LEAST_SCORE = 2.4;

/** For each piece of the spline: its rows' weight, and their weighted sums of the input and of each draw's partial residual. */
function piecesOf(system: System, curve: number, draws: readonly State[]) {
  const { sites } = system.sums[curve];
  const { constrained } = system.curves[curve];
  const [inputs] = sites.coordinates;
  const knots = Float64Array.from(constrained!.knots.slice(0, -1));
  const carried = (values: Float64Array) => system.carry(curve, values, curve, new Float64Array(sites.count));
  const leftAt = (state: State) =>
    addLinearAtSites(
      system.sums[curve],
      state.linear,
      -1,
      responseAtSites(system, state, curve, outsideOf(system, [curve])),
    );
  const byPiece = (atSites: Float64Array) => {
    const totals = new Float64Array(knots.length);
    atSites.forEach((value, site) => (totals[Math.max(0, lastAtMost(knots, inputs[site]))] += value));
    return totals;
  };
  const ones = inputs.map(() => 1);
  const distances = inputs.map((x) => x - knots[0]);
  return {
    weights: byPiece(carried(ones)),
    inputs: byPiece(carried(distances)),
    values: draws.map(leftAt).map(byPiece),
  };
}

/**
 * Warns if a constrained curve's data go against it. `draws` are from the posterior without the constraint, since with
 * it σ² and the random terms take up the misfit. σ² is known to `df` degrees of freedom.
 */
export function contradictions(system: System, curve: number, draws: readonly State[], df: number): Warning[] {
  const { label, constrained } = system.curves[curve];
  const pieces = piecesOf(system, curve, draws);
  const { slope, bend } = signsOf(constrained!.constraints);
  const count = pieces.weights.length;
  const windowAt = (first: number, length: number) => {
    const totalOf = (own: Float64Array) => sum(own.subarray(first, first + length));
    const weight = totalOf(pieces.weights);
    const means = pieces.values.map((values) => totalOf(values) / weight);
    return { x: totalOf(pieces.inputs) / weight, means, mean: mean(means), variance: draws[0].noise / weight };
  };
  const passes = (least: number, windows: ReturnType<typeof windowAt>[], contrast: number[]) => {
    const size = sum(contrast.map((own, i) => own * windows[i].mean));
    const ofNoise = sum(contrast.map((own, i) => own * own * windows[i].variance));
    const ofOtherTerms = () =>
      variance(draws.map((_, draw) => sum(contrast.map((own, i) => own * windows[i].means[draw]))));
    return size > least * Math.sqrt(ofNoise) && size > least * Math.sqrt(ofNoise + ofOtherTerms());
  };
  const broken = new Set<string>();
  for (let length = 1; 2 * length <= count; length = Math.ceil(1.25 * length)) {
    const least = -studentQuantile(normalCdf(-LEAST_SCORE - Math.sqrt(2 * Math.log(count / length))), df);
    const windows = Array.from({ length: count - length + 1 }, (_, first) => windowAt(first, length));
    for (let gap = length; gap < windows.length; gap++) {
      for (let first = 0; first + gap < windows.length; first++) {
        const a = windows[first];
        const c = windows[first + gap];
        if (passes(least, [a, c], [slope, -slope])) broken.add(constrained!.constraints[0]);
        for (let middle = first + length; bend !== 0 && middle + length <= first + gap; middle += length) {
          const b = windows[middle];
          const share = (windows[middle].x - a.x) / (c.x - a.x);
          if (passes(least, [a, b, c], [bend * (share - 1), bend, -bend * share]))
            broken.add(constrained!.constraints.at(-1)!);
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
