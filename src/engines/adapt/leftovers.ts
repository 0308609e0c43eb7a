// Looks in the residuals for a pattern along a curve's input, at every scale.
import type { CurveProblem } from "../../ir/problem.ts";
import { indices } from "../../math/vectors.ts";
import { forEachResidual, termsAt } from "../blocks/residuals.ts";
import type { State } from "../blocks/state.ts";
import type { BinnedResiduals, Binning } from "../statistics/sums.ts";
import type { Work } from "../work.ts";
import type { System } from "../statistics/system.ts";

export interface Pattern {
  curve: number;
  input: number;
  /** How many bins across the input show it most clearly. */
  bins: number;
  /** The correlation of two residuals that are close. */
  correlation: number;
}

const FEWEST_BINS = 16;
const MOST_BINS = 8192;
/** In standard errors. */
const SIGNIFICANT = 4;
/** A pattern may change sign with a surface's other inputs, so it is also sought within each of this many slabs. */
const SLABS = 8;

/** Remote rows come back as sums of at least about this many. */
const ROWS_PER_REMOTE_BIN = 32;

/** Bins the residuals of rows in memory. */
class Tally implements BinnedResiduals {
  readonly sums: Float64Array;
  readonly squares: Float64Array;
  readonly counts: Float64Array;
  fourths = 0;

  constructor(
    private readonly curve: CurveProblem,
    private readonly binning: Binning,
  ) {
    [this.sums, this.squares, this.counts] = indices(3).map(() => new Float64Array(binning.bins * binning.slabs));
  }

  #slabOf(row: number): number {
    const { inputs, scales } = this.curve;
    const parts = partsOfSlabs(this.binning.slabs, inputs.length);
    let slab = 0;
    for (let i = 0; i < inputs.length; i++) {
      if (i !== this.binning.input)
        slab = slab * parts + (Math.floor((parts * (inputs[i][row] - scales[i].min)) / scales[i].occupied) % parts);
    }
    return slab;
  }

  add(residuals: Float64Array, from: number, weights?: Float64Array): void {
    const { sums, squares, counts } = this;
    const { input, bins, slabs } = this.binning;
    const { inputs, scales, multiplier, only } = this.curve;
    const values = inputs[input];
    const { min, occupied } = scales[input];
    const density = bins / occupied;
    let fourths = 0;
    for (let at = 0, row = from; at < residuals.length; at++, row++) {
      if (only && only.codes[row] !== only.level) continue;
      const residual = residuals[at] * (weights ? weights[row] : 1) * (multiplier ? multiplier[row] : 1);
      // Inputs beyond the spread wrap round, which only adds a little noise.
      const bin = (((values[row] - min) * density) & (bins - 1)) + (slabs > 1 ? bins * this.#slabOf(row) : 0);
      const square = residual * residual;
      sums[bin] += residual;
      squares[bin] += square;
      counts[bin]++;
      fourths += square * square;
    }
    this.fourths += fourths;
  }
}

/** The scale at which residuals that are close agree most clearly, if they ever do. It merges the bins as it goes. */
function clearest({ sums, squares, counts, fourths }: BinnedResiduals, binning: Binning): Pattern | undefined {
  const { curve, input, slabs } = binning;
  let best = undefined as Pattern | undefined;
  let bestScore = SIGNIFICANT;
  for (let { bins } = binning; bins >= FEWEST_BINS; bins /= 2) {
    const length = bins * slabs;
    let agreement = 0;
    let spread = -fourths;
    let most = 0;
    for (let bin = 0; bin < length; bin++) {
      agreement += sums[bin] ** 2 - squares[bin];
      spread += squares[bin] ** 2;
      most += (counts[bin] - 1) * squares[bin];
      // Pairs in adjacent bins count half, or neighbours on either side of an edge would be missed.
      if (bin % bins === 0) continue;
      agreement += sums[bin - 1] * sums[bin];
      spread += (squares[bin - 1] * squares[bin]) / 2;
      most += (counts[bin - 1] * squares[bin] + counts[bin] * squares[bin - 1]) / 2;
    }
    const score = agreement / Math.sqrt(2 * spread);
    if (spread > 1e-9 * fourths && score > bestScore)
      [best, bestScore] = [{ curve, input, bins, correlation: agreement / most }, score];
    for (const totals of [sums, squares, counts])
      for (let bin = 0; bin < length / 2; bin++) totals[bin] = totals[2 * bin] + totals[2 * bin + 1];
  }
  return best;
}

/** Into how many parts each of a surface's other inputs is cut. */
export const partsOfSlabs = (slabs: number, inputs: number) => Math.floor(slabs ** (1 / (inputs - 1)) + 1e-9);

function binInMemory(system: System, state: State, binnings: readonly Binning[]): BinnedResiduals[] {
  const tallies = binnings.map((binning) => new Tally(system.curves[binning.curve], binning));
  forEachResidual(system, termsAt(state), (residuals, from) => {
    for (const tally of tallies) tally.add(residuals, from, system.source.regression.weights);
  });
  return tallies;
}

/** The patterns that a state leaves along the inputs of some curves. */
export function* leftoverPatterns(system: System, state: State, curves: readonly number[]): Work<Pattern[]> {
  const { rows, remote } = system;
  const bins = Math.min(MOST_BINS, 2 ** Math.ceil(Math.log2(remote ? rows / ROWS_PER_REMOTE_BIN : 2 * rows)));
  const binnings = curves.flatMap((curve) => {
    const { length } = system.curves[curve].inputs;
    return indices(length).flatMap((input) =>
      (length > 1 ? [1, SLABS] : [1]).map((slabs) => ({
        curve,
        input,
        slabs,
        bins: Math.max(FEWEST_BINS, bins / slabs),
      })),
    );
  });
  if (binnings.length === 0) return [];
  const binned = remote ? yield* remote.binResiduals(termsAt(state), binnings) : binInMemory(system, state, binnings);
  return binnings.flatMap((binning, i) => clearest(binned[i], binning) ?? []);
}
