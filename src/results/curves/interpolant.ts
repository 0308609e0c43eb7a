import { addScaled, dot } from "../../math/vectors.ts";
import { type Combination, Vector } from "../combination.ts";
import { Run } from "../covariances.ts";

/** A curve's draws at one input, and the variance that they leave out. */
export interface Sample {
  vector: Vector;
  remainder: number;
}

interface Piece {
  from: number;
  width: number;
  depth: number;
  /** At 0, ⅓, ⅔ and 1 of the way across, if the cubic through them is good enough. */
  samples?: { run: Run; remainders: Float64Array };
  halves: (Piece | undefined)[];
}

/** The errors allowed, as shares of the curve's posterior sd: in its mean, and in a typical draw. */
const MEAN_TOLERANCE = 1e-3;
const DRAW_TOLERANCE = 1e-2;
const DEEPEST = 12;
/** The first cells are kept in an array, which is quicker than a map. */
const NEAR_ROOTS = 256;
const KEPT_NUMBERS = 30_000_000;

const cubic = new Float64Array(4);

function setCubicWeights(share: number): void {
  const t = 3 * share;
  cubic[0] = ((1 - t) * (t - 2) * (t - 3)) / 6;
  cubic[1] = (t * (t - 2) * (t - 3)) / 2;
  cubic[2] = (t * (1 - t) * (t - 3)) / 2;
  cubic[3] = (t * (t - 1) * (t - 2)) / 6;
}

export function addSample(combination: Combination, { vector, remainder }: Sample, weight: number): void {
  combination.add(vector, weight);
  combination.remainder += weight * weight * remainder;
}

/**
 * Evaluates a curve in one input from cubic pieces, made when first needed and halved until they pass a check against
 * the curve itself. The pieces depend on the fit alone, so no row's prediction depends on another row.
 */
export class Interpolant {
  private readonly roots = new Map<number, Piece>();
  private readonly near = Array.from<Piece | undefined>({ length: NEAR_ROOTS });
  private kept = 0;

  /** `edge` gives the left end of each of the coarsest cells. */
  constructor(
    private readonly sample: (x: number) => Sample,
    private readonly edge: (root: number) => number,
  ) {}

  #cell(from: number, width: number, depth: number): Piece {
    const samples = [0, 1, 2, 3].map((third) => this.sample(from + (width * third) / 3));
    const scale = Math.max(...samples.map(({ vector, remainder }) => vector.covariance(vector) + remainder));
    const passes = [0.15, 0.8].every((share) => {
      const { vector, remainder } = this.sample(from + width * share);
      let meanError = vector.mean;
      let remainderError = remainder;
      const errors = vector.deviations.slice();
      setCubicWeights(share);
      samples.forEach((known, i) => {
        addScaled(errors, 0, known.vector.deviations, 0, -cubic[i], errors.length);
        meanError -= cubic[i] * known.vector.mean;
        remainderError -= cubic[i] * known.remainder;
      });
      return (
        meanError ** 2 <= MEAN_TOLERANCE ** 2 * scale &&
        dot(errors, 0, errors, 0, errors.length) <= DRAW_TOLERANCE ** 2 * scale * errors.length &&
        Math.abs(remainderError) <= MEAN_TOLERANCE * scale
      );
    });
    if (passes) this.kept += 4 * samples[0].vector.deviations.length;
    const kept = {
      run: new Run(samples.map(({ vector }) => vector)),
      remainders: Float64Array.from(samples, ({ remainder }) => remainder),
    };
    return { from, width, depth, samples: passes ? kept : undefined, halves: [undefined, undefined] };
  }

  addTo(combination: Combination, x: number, root: number, weight: number): void {
    let cell = root >= 0 && root < NEAR_ROOTS ? this.near[root] : this.roots.get(root);
    if (!cell) {
      if (this.kept > KEPT_NUMBERS) {
        this.roots.clear();
        this.near.fill(undefined);
        this.kept = 0;
      }
      cell = this.#cell(this.edge(root), this.edge(root + 1) - this.edge(root), 0);
      if (root >= 0 && root < NEAR_ROOTS) this.near[root] = cell;
      else this.roots.set(root, cell);
    }
    while (!cell.samples && cell.depth < DEEPEST) {
      const width: number = cell.width / 2;
      const side: number = +(x >= cell.from + width);
      cell = cell.halves[side] ??= this.#cell(cell.from + side * width, width, cell.depth + 1);
    }
    const { samples } = cell;
    if (!samples || !(cell.width > 0)) return addSample(combination, this.sample(x), weight);
    setCubicWeights((x - cell.from) / cell.width);
    const { run, remainders } = samples;
    combination.addRun(run, cubic, weight);
    const remainder =
      cubic[0] * remainders[0] + cubic[1] * remainders[1] + (cubic[2] * remainders[2] + cubic[3] * remainders[3]);
    combination.remainder += weight * weight * Math.max(0, remainder);
  }
}
