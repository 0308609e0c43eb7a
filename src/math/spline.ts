import { lastAtMost } from "./statistics.ts";

/**
 * Quadratic B-splines, continued as straight lines past the end knots. Such a spline is monotone or convex everywhere
 * exactly when the polygon through its coefficients, at the Greville points, is (de Boor, 2001, chapter 11).
 */
export class QuadraticSpline {
  readonly size: number;
  readonly greville: Float64Array;
  private readonly knots: Float64Array;

  constructor(knots: readonly number[]) {
    this.knots = Float64Array.from(knots);
    this.size = knots.length + 1;
    this.greville = new Float64Array(this.size).map((_, i) => (this.#knot(i - 1) + this.#knot(i)) / 2);
  }

  #knot(index: number): number {
    return this.knots[Math.max(0, Math.min(this.knots.length - 1, index))];
  }

  /** The first of the three coefficients that count at `x`, and their weights. */
  at(x: number): { first: number; weights: [number, number, number] } {
    const first = Math.max(0, Math.min(this.knots.length - 2, lastAtMost(this.knots, x)));
    const from = this.knots[first];
    const to = this.knots[first + 1];
    const before = (x - from) / (to - from);
    const after = (to - x) / (to - from);
    if (x < from) return { first, weights: [1 - 2 * before, 2 * before, 0] };
    if (x > to) return { first, weights: [0, 2 * after, 1 - 2 * after] };
    const left = (after * (to - x)) / (to - this.#knot(first - 1));
    const right = (before * (x - from)) / (this.#knot(first + 2) - from);
    return { first, weights: [left, 1 - left - right, right] };
  }

  /** A spline is stored as its first coefficient, and then its rises from each to the next in this unit. */
  get unitOfRise(): number {
    return this.size ** -0.5;
  }
}
