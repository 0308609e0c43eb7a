import { addMatrixProduct } from "../../math/products.ts";
import {
  addProducts,
  addScaled,
  atLeast,
  concatenate,
  dot,
  newVector,
  transposed,
  vectorAt,
} from "../../math/vectors.ts";
import { type Functions, ofColumns } from "./functions.ts";
import { onDifferentRows } from "./rows.ts";
import type { System } from "./system.ts";

/** Past this many entries, a product with a basis of one function per site is computed afresh and not kept. */
const LARGEST_KEPT = 200_000;

/** Products with this many vectors are worth laying a basis's columns end to end for. */
const MANY_VECTORS = 3;

let columnBuffer: Float64Array = new Float64Array(0);
let weightedBuffer: Float64Array = new Float64Array(0);

/** Some columns end to end, in a buffer that the next call reuses. */
function laidOut(columns: readonly Float64Array[], length: number): Float64Array {
  columnBuffer = atLeast(columnBuffer, columns.length * length);
  columns.forEach((column, i) => columnBuffer.set(column, i * length));
  return columnBuffer;
}

/** Functions on one curve's sites, with their cross-products. */
export class Basis {
  readonly size: number;
  readonly columns?: readonly Float64Array[];
  /** Each function's mean over the rows. */
  readonly means: Float64Array;
  private withLinear?: Float64Array;
  private readonly siteCount: number;
  private readonly carried: Float64Array[] = [];
  private ownProducts?: Float64Array;
  private readonly buffers: Float64Array[] = [];

  constructor(
    private readonly system: System,
    readonly curve: number,
    readonly functions: Functions,
    /** Their products with each other, if there is a quicker way to them. */
    private readonly ownGram?: () => Float64Array,
  ) {
    const sums = system.sums[curve];
    this.siteCount = sums.sites.count;
    ({ size: this.size, columns: this.columns } = functions);
    this.means = this.projectAll(sums.share);
  }

  /** Products with each linear column, and last with the response. */
  get linear(): Float64Array {
    return (this.withLinear ??= this.projectAll(this.system.sums[this.curve].columns));
  }

  /** Turns products with the sites into products with the functions. */
  writeProducts(atSites: Float64Array, target: Float64Array, start: number): void {
    for (let i = 0; i < this.size; i++) target[start + i] = 0;
    this.functions.project(target, start, atSites, 0, 1);
  }

  /** The same for each of several vectors. */
  projectAll(vectors: Float64Array): Float64Array {
    const { siteCount, size, columns, functions } = this;
    const count = vectors.length / siteCount;
    const projected = newVector(count * size);
    if (columns && count >= MANY_VECTORS)
      addMatrixProduct(projected, vectors, count, laidOut(columns, siteCount), size, siteCount);
    else for (let i = 0; i < count; i++) functions.project(projected, i * size, vectors, i * siteCount, 1);
    return projected;
  }

  /** The curve with these coefficients, at the sites. */
  valuesOf(coefficients: Float64Array, values: Float64Array = new Float64Array(this.siteCount)): Float64Array {
    this.functions.combine(coefficients, values);
    return values;
  }

  /** The functions that have these coefficients. This basis must have columns. */
  combined(coefficients: readonly Float64Array[]): Basis {
    const { size, siteCount } = this;
    const values = new Float64Array(coefficients.length * siteCount);
    const bySite = transposed(concatenate(this.columns!), siteCount);
    addMatrixProduct(values, concatenate(coefficients), coefficients.length, bySite, siteCount, size);
    return new Basis(this.system, this.curve, ofColumns(coefficients.map((_, i) => vectorAt(values, i, siteCount))));
  }

  /** For each of this basis's functions in turn, its products with all of `other`'s. This one must have columns. */
  productsWith(other: Basis): Float64Array {
    if (other === this) return (this.ownProducts ??= this.ownGram?.() ?? this.#gram());
    const { pairs } = this.system;
    const known = pairs.get(this, other);
    if (known) return known;
    const isTheirs = other.curve !== this.curve && other.#keepsProductsWith(this);
    return pairs.keep(
      this,
      other,
      isTheirs ? transposed(other.productsWith(this), this.size) : other.projectAll(this.#carriedTo(other)),
    );
  }

  #gram(): Float64Array {
    const { columns = [], size, siteCount, curve, system } = this;
    const { spans } = this.functions;
    const { width } = system.sums[curve].sites;
    const gram = newVector(size * size);
    const weighted = (weightedBuffer = atLeast(weightedBuffer, (spans ? 1 : size) * siteCount));
    columns.forEach((column, i) => {
      const own = system.carry(curve, column, curve, vectorAt(weighted, spans ? 0 : i, siteCount));
      // The weights spread a column over whole cells.
      for (let j = 0; spans && j <= i; j++) {
        const from = Math.max(spans[j][0], spans[i][0] - width);
        gram[i * size + j] = dot(columns[j], from, own, from, Math.min(spans[j][1], spans[i][1] + width) - from);
      }
    });
    if (!spans) addMatrixProduct(gram, weighted, size, laidOut(columns, siteCount), size, siteCount, 1, true);
    for (let i = 0; i < size; i++) for (let j = 0; j < i; j++) gram[j * size + i] = gram[i * size + j];
    return gram;
  }

  #carriedTo({ curve, siteCount }: Basis): Float64Array {
    if (!this.carried[curve]) {
      const { columns = [], size, system, siteCount: length } = this;
      const carried = (this.carried[curve] = new Float64Array(size * siteCount));
      const table = system.tableOf(curve, this.curve);
      if (table) addMatrixProduct(carried, laidOut(columns, length), size, table, siteCount, length);
      else columns.forEach((column, i) => system.carry(this.curve, column, curve, vectorAt(carried, i, siteCount)));
    }
    return this.carried[curve];
  }

  #keepsProductsWith(other: Basis): boolean {
    if (!this.columns) return false;
    if (!other.columns) return this.size * other.size <= LARGEST_KEPT;
    const costOf = (carried: Basis, target: Basis) => this.system.carryingWork(carried.curve, target.curve);
    return (costOf(other, this) - costOf(this, other) || other.size - this.size || this.curve - other.curve) >= 0;
  }

  #room(buffer: number): Float64Array {
    return (this.buffers[buffer] ??= newVector(this.siteCount));
  }

  /** Subtracts from `target` this basis's products with the curve that has `coefficients` in `source`. */
  subtractProducts(source: Basis, coefficients: Float64Array, target: Float64Array, start: number): void {
    const { size, system } = this;
    if (onDifferentRows(system.curves[this.curve], system.curves[source.curve])) return;
    if (this.#keepsProductsWith(source)) {
      const products = this.productsWith(source);
      addProducts(target, start, products, size, coefficients, 0, source.size, -1);
    } else if (source.#keepsProductsWith(this)) {
      const products = source.productsWith(this);
      for (let i = 0; i < source.size; i++) addScaled(target, start, products, i * size, -coefficients[i], size);
    } else {
      const values = source.valuesOf(coefficients, source.#room(0));
      this.functions.project(target, start, system.carry(source.curve, values, this.curve, this.#room(1)), 0, -1);
    }
  }
}
