import { solveLower, solveUpper } from "./cholesky.ts";
import { sum } from "./statistics.ts";
import { addScaled, dot, indices, vectorAt } from "./vectors.ts";

const CHUNK = 2048;
/** Where earlier columns leave less than this share of a variance, cross-products would lose four digits or more. */
const NEARLY_DEPENDENT = 1e-4;
/** A remainder this small beside the numbers that it came from is rounding error, even after 15 digits of text. */
const ROUNDING = 1e-13;

/**
 * Columns X, centred and well conditioned. One that earlier ones nearly determine, as a year does its square, gives way
 * to what they leave of it: Cⱼ = Xⱼ − meanⱼ − Σₖ overlapsⱼₖ Cₖ. So Xβ is a constant plus Cθ, with θ = (I + overlaps)ᵀβ.
 */
export class ConditionedColumns {
  readonly count: number;
  readonly means: number[];
  readonly overlaps: (number[] | undefined)[] = [];
  /** Whether earlier columns determine it exactly. Its Cⱼ is then zero. */
  readonly aliased: boolean[] = [];
  /** Cⱼ is `values[j]` less `centres[j]`, which saves copying the columns that need only centring. */
  readonly values: Float64Array[];
  readonly centres: number[];
  /** The sd of each column as given. */
  readonly sds: number[];
  /** L with L Lᵀ the covariance of C, except for a 1 on the diagonal of each aliased column. */
  readonly factor: Float64Array;
  private readonly totalWeight: number;

  constructor(
    columns: readonly Float64Array[],
    centred: boolean,
    private readonly weights?: Float64Array,
  ) {
    const count = (this.count = columns.length);
    this.totalWeight = weights ? sum(weights) : (columns[0]?.length ?? 0);
    const total = (column: Float64Array) => (weights ? dot(column, 0, weights, 0, column.length) : sum(column));
    this.means = columns.map((column) => (centred ? total(column) / this.totalWeight : 0));
    this.values = [...columns];
    this.centres = [...this.means];
    this.factor = new Float64Array(count * count);
    const covariance = this.#covariances(indices(count));
    this.sds = covariance.map((row, j) => Math.sqrt(row[j]));
    for (let j = 0; j < count; j++) {
      let size = Math.hypot(this.means[j], this.sds[j]);
      while (!this.#appendToFactor(j, covariance[j], ROUNDING * size)) {
        const slopes = vectorAt(this.factor, j, count).slice(0, j);
        solveUpper(this.factor, j, slopes, count);
        size += sum(slopes.map((slope, k) => Math.abs(slope) * Math.hypot(this.means[k], this.sds[k])));
        this.overlaps[j] = Array.from(slopes, (slope, k) => slope + (this.overlaps[j]?.[k] ?? 0));
        const left = (this.values[j] = this.values[j].map((value) => value - this.centres[j]));
        this.addTo(left, slopes, -1);
        this.centres[j] = centred ? total(left) / this.totalWeight : 0;
        this.#covariances([j], count)[0].forEach((value, k) => (covariance[Math.max(j, k)][Math.min(j, k)] = value));
      }
      if (!this.aliased[j]) continue;
      [this.values[j], this.centres[j]] = [new Float64Array(columns[j].length), 0];
      for (let later = j + 1; later < count; later++) covariance[later][j] = 0;
    }
  }

  /** The covariances of some columns with the first `reach` or, without it, with those up to each. */
  #covariances(chosen: readonly number[], reach?: number): Float64Array[] {
    const { values, centres, weights } = this;
    const products = chosen.map((j) => new Float64Array(reach ?? j + 1));
    const rows = values[0]?.length ?? 0;
    const chunks = values.map(() => new Float64Array(Math.min(CHUNK, rows)));
    for (let from = 0; from < rows; from += CHUNK) {
      const size = Math.min(CHUNK, rows - from);
      const roots = weights?.subarray(from, from + size).map(Math.sqrt);
      values.forEach((column, j) => {
        const chunk = chunks[j];
        const centre = centres[j];
        for (let at = 0; at < size; at++) chunk[at] = column[from + at] - centre;
        if (roots) for (let at = 0; at < size; at++) chunk[at] *= roots[at];
      });
      products.forEach((row, i) => {
        for (let k = 0; k < row.length; k++) row[k] += dot(chunks[chosen[i]], 0, chunks[k], 0, size) / this.totalWeight;
      });
    }
    return products;
  }

  /** Fills a row of the factor, and says whether the column can stay as it is. */
  #appendToFactor(j: number, covariance: Float64Array, rounding: number): boolean {
    const row = vectorAt(this.factor, j, this.count).fill(0);
    this.aliased[j] = !(Math.sqrt(covariance[j]) > rounding);
    if (!this.aliased[j]) row.set(covariance.subarray(0, j));
    solveLower(this.factor, j, row, this.count);
    const left = covariance[j] - dot(row, 0, row, 0, j);
    row[j] = this.aliased[j] ? 1 : Math.sqrt(left);
    return this.aliased[j] || left >= NEARLY_DEPENDENT * covariance[j];
  }

  /** rows += scale × Cθ, where θ may stop short of the last column. */
  addTo(rows: Float64Array, theta: ArrayLike<number>, scale = 1): void {
    for (let j = 0; j < theta.length; j++) {
      const column = this.values[j];
      const centre = this.centres[j];
      const slope = scale * theta[j];
      if (slope !== 0) for (let row = 0; row < rows.length; row++) rows[row] += slope * (column[row] - centre);
    }
  }

  /** The θ of a response's weighted least-squares fit. */
  solve(response: Float64Array): Float64Array {
    const { values, centres, weights, count, factor } = this;
    const theta = Float64Array.from(values, (column, j) => {
      let total = 0;
      for (let row = 0; row < column.length; row++)
        total += (column[row] - centres[j]) * response[row] * (weights ? weights[row] : 1);
      return total / this.totalWeight;
    });
    solveLower(factor, count, theta);
    solveUpper(factor, count, theta);
    return theta;
  }

  /** A row's squared Mahalanobis distance from the means. */
  distanceOf(row: number): number {
    const point = Float64Array.from(this.values, (column, j) => column[row] - this.centres[j]);
    solveLower(this.factor, this.count, point);
    return dot(point, 0, point, 0, this.count);
  }

  /** The columns in the exact relation that makes one aliased. */
  relationOf(aliased: number): number[] {
    const slopes = indices(aliased + 1).map((j) => Float64Array.of(+(j === aliased)));
    toWritten(slopes, this.overlaps);
    const sizes = slopes.map(([slope], j) => Math.abs(slope) * this.sds[j]);
    return indices(aliased + 1).filter((j) => j === aliased || sizes[j] > 1e-6 * sizes[aliased]);
  }
}

type Overlaps = readonly (readonly number[] | undefined)[];

function carry(draws: Float64Array[], overlaps: Overlaps, j: number, sign: number): void {
  overlaps[j]?.forEach((overlap, k) => addScaled(draws[k], 0, draws[j], 0, sign * overlap, draws[j].length));
}

/** Turns each column's draws of θ into draws of β, in place. */
export function toWritten(draws: Float64Array[], overlaps: Overlaps): void {
  for (let j = draws.length - 1; j > 0; j--) carry(draws, overlaps, j, -1);
}

/** The inverse of `toWritten`. */
export function toConditioned(draws: Float64Array[], overlaps: Overlaps): void {
  for (let j = 1; j < draws.length; j++) carry(draws, overlaps, j, 1);
}

/** Gram–Schmidt, twice over. A vector that keeps under `tolerance` of its length gives nothing. */
export function orthonormalise(vectors: readonly Float64Array[], tolerance: number): (Float64Array | undefined)[] {
  const basis: Float64Array[] = [];
  const length = (vector: Float64Array) => Math.sqrt(dot(vector, 0, vector, 0, vector.length));
  return vectors.map((given) => {
    const vector = given.slice();
    for (const other of [...basis, ...basis])
      addScaled(vector, 0, other, 0, -dot(vector, 0, other, 0, vector.length), vector.length);
    const left = length(vector);
    return left > tolerance * length(given) ? basis[basis.push(vector.map((value) => value / left)) - 1] : undefined;
  });
}
