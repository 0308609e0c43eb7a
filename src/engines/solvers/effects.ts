import { rootOfCovariance, solveLower } from "../../math/cholesky.ts";
import { LogProduct } from "../../math/log-product.ts";
import { copy, dot, indices } from "../../math/vectors.ts";
import { Basis } from "../statistics/basis.ts";
import { ofColumns, onePerSite, withinLabels } from "../statistics/functions.ts";
import type { System } from "../statistics/system.ts";
import { type DenseView, plainView, type Solver } from "./solver.ts";

/** A variance of 0 is taken as this share of σ², which has an inverse. */
const LEAST_RATIO = 1e-150;

/**
 * Random effects: for each label, a few coefficients with a shared covariance Σ. No row has two labels, so the
 * precision ΦᵀWΦ + σ²Σ⁻¹ is block diagonal, and R is L⁻ᵀ for its Cholesky factor L.
 *
 * Entry (i, j) of every label's block lies in one run, so that the inner loops are long. L's diagonal is kept inverted.
 */
export class EffectsSolver implements Solver {
  readonly shape = [];
  readonly rank = 0;
  readonly unpenalised = 0;
  readonly omitted = 0;
  readonly basis: Basis;
  readonly coefficientCount: number;
  readonly innovationCount: number;
  readonly factorSize: number;
  readonly labels: number;
  /** The coefficients of one label. */
  readonly width: number;
  /** The columns over all the labels at once. */
  readonly stacked: Basis;
  /** The blocks of ΦᵀWΦ. */
  readonly gram: Float64Array;
  readonly storage = {
    knots: () => ({ sites: indices(this.labels), inputs: Float64Array.from(indices(this.labels)), order: this.width }),
  };
  private view?: DenseView;
  private readonly scaled: Float64Array;
  private readonly root: Float64Array;
  private readonly inverseRoot: Float64Array[];

  constructor(
    private readonly system: System,
    curve: number,
  ) {
    const { sites, weights } = system.sums[curve];
    const labels = sites.labels!;
    const { columns = [new Float64Array(sites.count).fill(1)] } = system.curves[curve];
    const count = (this.labels = labels.count);
    const width = (this.width = columns.length);
    this.basis = new Basis(system, curve, width === 1 ? onePerSite(count) : withinLabels(columns, labels));
    this.stacked = new Basis(system, curve, ofColumns(columns));
    this.coefficientCount = this.innovationCount = width * count;
    this.gram = new Float64Array((this.factorSize = width * width * count));
    columns.forEach((column, i) => {
      const weighted = weights.map((weight, site) => weight * column[site]);
      this.basis.functions.project(this.gram, i * width * count, weighted, 0, 1);
    });
    this.scaled = new Float64Array((width * (width + 1)) / 2);
    this.root = new Float64Array(width * width);
    this.inverseRoot = columns.map(() => new Float64Array(width));
  }

  sharpen(): boolean {
    return false;
  }

  interpolationError(): number {
    return 0;
  }

  /** Where entry (i, j) of the first label's block is. */
  at(i: number, j: number): number {
    return (i * this.width + j) * this.labels;
  }

  /** `gram` takes the place of ΦᵀWΦ once terms that are nested in this one have been integrated out. */
  factor(amplitudes: Float64Array, noise: number, factor: Float64Array, gram = this.gram): number {
    const { labels, width, scaled, root, inverseRoot } = this;
    for (let i = 0; i < scaled.length; i++)
      scaled[i] = i < width ? Math.max(LEAST_RATIO, amplitudes[i] / noise) : amplitudes[i];
    rootOfCovariance(scaled, width, root);
    for (let i = 0; i < width; i++) {
      inverseRoot[i].fill(0)[i] = 1;
      solveLower(root, width, inverseRoot[i]);
    }
    const determinant = new LogProduct();
    for (let i = 0; i < width; i++) {
      for (let j = 0; j <= i; j++) {
        const entry = this.at(i, j);
        const pivot = this.at(j, j);
        const precision = dot(inverseRoot[i], 0, inverseRoot[j], 0, width);
        for (let at = entry, end = entry + labels; at < end; at++) factor[at] = gram[at] + precision;
        for (let k = 0; k < j; k++) this.#subtract(factor, entry, factor, this.at(i, k), factor, this.at(j, k));
        if (j < i) this.#scale(factor, entry, factor, pivot);
      }
      const variance = root[i * width + i] ** 2;
      for (let at = this.at(i, i), end = at + labels; at < end; at++) {
        determinant.multiply(factor[at] * variance);
        factor[at] = 1 / Math.sqrt(factor[at]);
      }
    }
    return determinant.value;
  }

  /** target −= a × b, for each label */
  #subtract(target: Float64Array, to: number, a: Float64Array, i: number, b: Float64Array, j: number): void {
    for (const end = to + this.labels; to < end;) target[to++] -= a[i++] * b[j++];
  }

  /** target = source × by, for each label */
  #scale(target: Float64Array, to: number, by: Float64Array, i: number, source = target, from = to): void {
    for (const end = to + this.labels; to < end;) target[to++] = source[from++] * by[i++];
  }

  whiten(factor: Float64Array, products: Float64Array, start: number, whitened: Float64Array, to: number): void {
    const { labels, width } = this;
    this.#scale(whitened, to, factor, 0, products, start);
    copy(whitened, to + labels, products, start + labels, (width - 1) * labels);
    for (let i = 1; i < width; i++) {
      for (let j = 0; j < i; j++)
        this.#subtract(whitened, to + i * labels, factor, this.at(i, j), whitened, to + j * labels);
      this.#scale(whitened, to + i * labels, factor, this.at(i, i));
    }
  }

  colour(factor: Float64Array, innovations: Float64Array, start: number, effects: Float64Array): void {
    const { labels, width } = this;
    copy(effects, 0, innovations, start, width * labels);
    for (let i = width - 1; i >= 0; i--) {
      for (let j = i + 1; j < width; j++)
        this.#subtract(effects, i * labels, factor, this.at(j, i), effects, j * labels);
      this.#scale(effects, i * labels, factor, this.at(i, i));
    }
  }

  uncolour(factor: Float64Array, effects: Float64Array, innovations: Float64Array, start: number): void {
    const { labels, width } = this;
    for (let i = 0; i < width; i++) {
      for (let label = 0; label < labels; label++) {
        let total = effects[i * labels + label] / factor[this.at(i, i) + label];
        for (let j = i + 1; j < width; j++) total += factor[this.at(j, i) + label] * effects[j * labels + label];
        innovations[start + i * labels + label] = total;
      }
    }
  }

  labelsOfInnovations(): Int32Array {
    return new Int32Array(this.innovationCount).map((_, i) => i % this.labels);
  }

  dense(): DenseView {
    return (this.view ??= plainView(this.system, this.basis, this.width === 1));
  }
}
