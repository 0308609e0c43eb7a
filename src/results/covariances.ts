// The covariances of vectors of draws, each found once, from which any row's variance is a small quadratic form.
import { addColumnProducts, vectorAt } from "../math/vectors.ts";

let runsMade = 0;

/** Up to four vectors that always come together, as those of a cubic piece do. */
export class Run {
  readonly id = runsMade++;
  /** Where a table of covariances last put it. */
  slot = 0;
  readonly means: number[];

  constructor(readonly vectors: readonly { mean: number; deviations: Float64Array }[]) {
    this.means = [0, 1, 2, 3].map((i) => vectors[i]?.mean ?? 0);
  }
}

export const LONGEST_RUN = 4;
const BLOCK = LONGEST_RUN * LONGEST_RUN;
const FEWEST_SLOTS = 8;
const MOST_SLOTS = 768;
/** Stands for a covariance of zero, since zero marks one that is not yet known. */
const TINY = 1e-200;

/** Each pair of runs has a block of its own. The table grows as far as `MOST_SLOTS`, and then a later run pushes out an earlier. */
export class Covariances {
  private size = FEWEST_SLOTS;
  private table = new Float64Array(BLOCK * FEWEST_SLOTS ** 2);
  private readonly owners: number[] = [];
  private readonly slots = new Int32Array(MOST_SLOTS);
  private taken = 0;

  #grow(): void {
    const { size, table } = this;
    this.size = Math.min(MOST_SLOTS, 2 * size);
    this.table = new Float64Array(BLOCK * this.size ** 2);
    for (let slot = 0; slot < size; slot++)
      this.table.set(vectorAt(table, slot, BLOCK * size), BLOCK * slot * this.size);
  }

  #place(run: Run): void {
    const slot = (run.slot = this.taken++ % MOST_SLOTS);
    if (slot === this.size) this.#grow();
    const { owners, table, size } = this;
    if (slot < owners.length)
      for (let other = 0; other < size; other++)
        table[BLOCK * (slot * size + other)] = table[BLOCK * (other * size + slot)] = 0;
    owners[slot] = run.id;
  }

  #fill(at: number, a: Run, b: Run): void {
    const { table } = this;
    const columns = b.vectors.map(({ deviations }) => deviations);
    table.fill(0, at, at + BLOCK);
    a.vectors.forEach(({ deviations }, i) =>
      addColumnProducts(table, at + LONGEST_RUN * i, columns, deviations, 0, 1 / deviations.length),
    );
    table[at] ||= TINY;
  }

  /** The variance of a weighted sum of some runs, or NaN if they are too many. Each has four weights, with 0 past its end. */
  varianceOf(runs: readonly Run[], weights: Float64Array, count: number): number {
    if (count > MOST_SLOTS / 2) return NaN;
    const { owners, slots } = this;
    // One run may push out another, which then takes a fresh slot.
    for (let before = -1; before !== this.taken;) {
      before = this.taken;
      for (let a = 0; a < count; a++) {
        if (runs[a].slot >= owners.length || owners[runs[a].slot] !== runs[a].id) this.#place(runs[a]);
        slots[a] = runs[a].slot;
      }
    }
    const { table, size } = this;
    let total = 0;
    for (let a = 0; a < count; a++) {
      for (let b = 0; b <= a; b++) {
        const at = BLOCK * (slots[a] * size + slots[b]);
        if (table[at] === 0) this.#fill(at, runs[a], runs[b]);
        const p = weights[4 * b];
        const q = weights[4 * b + 1];
        const r = weights[4 * b + 2];
        const s = weights[4 * b + 3];
        const products =
          weights[4 * a] * (p * table[at] + q * table[at + 1] + (r * table[at + 2] + s * table[at + 3])) +
          weights[4 * a + 1] * (p * table[at + 4] + q * table[at + 5] + (r * table[at + 6] + s * table[at + 7])) +
          weights[4 * a + 2] * (p * table[at + 8] + q * table[at + 9] + (r * table[at + 10] + s * table[at + 11])) +
          weights[4 * a + 3] * (p * table[at + 12] + q * table[at + 13] + (r * table[at + 14] + s * table[at + 15]));
        total += b < a ? 2 * products : products;
      }
    }
    return total > TINY * 1e40 ? total : 0;
  }
}
