import { kernelSd, Window } from "../../engines/smoothers/window.ts";
import type { SmoothDraws } from "../../ir/posterior.ts";
import type { Point } from "../../ir/prior.ts";
import { dot } from "../../math/vectors.ts";
import { Combination, Vector } from "../combination.ts";
import type { Curve } from "./curve.ts";
import { Interpolant } from "./interpolant.ts";

/** With more distinct inputs than this, predictions are interpolated. */
const FEW_SITES = 5000;
const KEPT_ROWS = 5e6;

interface Row {
  from: number;
  weights: Float64Array;
  /** Its products with the directions of the noise that the draws carry. */
  carried: Float64Array;
}

/** A kernel smoother's curve, with its sampling error. */
export class SmoothCurve implements Curve {
  private readonly window: Window;
  private readonly factors: Vector[];
  private readonly centre: Vector;
  private readonly interpolant: Interpolant;
  private readonly rows = new Map<number, Row>();
  private kept = 0;

  constructor(private readonly draws: SmoothDraws) {
    const { sites, counts, choice, h, factors, centre } = draws;
    this.window = new Window(sites, counts, choice, h);
    this.factors = factors.map((values) => new Vector(values.slice()));
    this.centre = new Vector(centre.slice());
    const sample = (x: number) => {
      const combination = new Combination();
      this.addTo(combination, [x], 1, true);
      return {
        vector: new Vector(combination.writeDraws(new Float64Array(centre.length))),
        remainder: combination.remainder,
      };
    };
    this.interpolant = new Interpolant(sample, (root) => sites[0] + (root * h) / 4);
  }

  landmarks(): Float64Array {
    return this.draws.sites;
  }

  covers(): boolean {
    return true;
  }

  isThinAt(x: Point): boolean {
    return this.window.isThinAt(x[0]);
  }

  rowsBehind(x: Point): number {
    const { from, weights } = this.#rowAt(x[0]);
    return 1 / weights.reduce((total, weight, i) => total + weight ** 2 / this.draws.counts[from + i], 0);
  }

  roughCorrelation(a: Point, b: Point): number {
    const { h, choice } = this.draws;
    return Math.exp(-(((a[0] - b[0]) / (2 * h * kernelSd(choice))) ** 2));
  }

  #along({ from, weights }: Omit<Row, "carried">, values: Float64Array): number {
    return dot(weights, 0, values, from, weights.length);
  }

  #rowAt(x: number): Row {
    let row = this.rows.get(x);
    if (row) return row;
    const { from, to, weights } = this.window.moveTo(x);
    if ((this.kept += to - from + 50) > KEPT_ROWS) {
      this.rows.clear();
      this.kept = 0;
    }
    const own = { from, weights: weights.slice(from, to) };
    this.rows.set(
      x,
      (row = { ...own, carried: Float64Array.from(this.draws.directions, (direction) => this.#along(own, direction)) }),
    );
    return row;
  }

  remainder(a: Point, b: Point): number {
    const { counts, noise } = this.draws;
    const first = this.#rowAt(a[0]);
    const second = this.#rowAt(b[0]);
    const end = Math.min(first.from + first.weights.length, second.from + second.weights.length);
    let total = -dot(first.carried, 0, second.carried, 0, first.carried.length);
    for (let site = Math.max(first.from, second.from); site < end; site++) {
      total += (first.weights[site - first.from] * second.weights[site - second.from]) / counts[site];
    }
    return noise * total;
  }

  addTo(combination: Combination, x: Point, weight: number, exactly = false): void {
    const { sites, h, partial, moves } = this.draws;
    if (!exactly && sites.length > FEW_SITES) {
      return this.interpolant.addTo(combination, x[0], Math.floor((4 * (x[0] - sites[0])) / h), weight);
    }
    const row = this.#rowAt(x[0]);
    combination.mean += weight * this.#along(row, partial);
    moves.forEach((move, k) => combination.add(this.factors[k], weight * this.#along(row, move)));
    combination.add(this.centre, -weight);
    combination.remainder += weight * weight * Math.max(0, this.remainder(x, x));
  }
}
