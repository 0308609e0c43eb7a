// An estimator is linear in the response, so its sampling error is that of the noise along a few directions, passed
// through it, and a remainder that moves only the curves. Written as draws, it is summarised as a posterior is.
import { Random } from "../../math/random.ts";
import { orthonormalise } from "../../math/regression.ts";
import { indices } from "../../math/vectors.ts";
import type { Work } from "../work.ts";
import type { Estimator } from "./estimator.ts";

/** With several curves, this many waves in each input are also passed through, to catch how the curves trade off. */
const WAVES = 10;
const FEWEST_PAIRS = 500;

const orthonormal = (columns: readonly Float64Array[]) =>
  orthonormalise(columns, 1e-8).filter((column) => column !== undefined);

export function* noiseDirections(estimator: Estimator): Work<Float64Array[]> {
  const { smoothers } = estimator;
  const ones = new Float64Array(smoothers[0].ties.siteOfRow.length).fill(1);
  const waves = smoothers.flatMap(({ ties: { sites, siteOfRow } }) =>
    indices(smoothers.length > 1 ? WAVES : 0).map((k) =>
      ones.map((_, row) => Math.cos((Math.PI * (k + 1) * (siteOfRow[row] + 0.5)) / sites.length)),
    ),
  );
  return orthonormal([
    ...(yield* estimator.directions()),
    ...smoothers.flatMap((smoother) => smoother.applyTransposed([ones])),
    ...waves,
  ]);
}

/** Normal draws in pairs of opposite sign, whose means are exactly 0 and whose covariance is exactly `sd`² times I. */
export function exactNormalDraws(count: number, sd: number): Float64Array[] {
  const pairs = FEWEST_PAIRS + count;
  const random = new Random(0, "sampling error");
  const halves = orthonormal(indices(count).map(() => random.fillNormal(new Float64Array(pairs))));
  return halves.map((half) =>
    new Float64Array(2 * pairs).map((_, draw) => (draw % 2 ? -sd : sd) * Math.sqrt(pairs) * half[draw >> 1]),
  );
}
