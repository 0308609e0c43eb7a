/** Past this many numbers it starts again. Curves with many shapes have more pairs than memory holds. */
const MOST_KEPT = 1e7;

/** The products of pairs of bases. What it forgets is worked out again, to the same bits. */
export class PairCache {
  private known = new WeakMap<object, WeakMap<object, Float64Array>>();
  private numbers = 0;

  /** For each curve, the functions in all the bases that a sampler will use. */
  functions: readonly number[] = [];

  get(first: object, second: object): Float64Array | undefined {
    return this.known.get(first)?.get(second);
  }

  keep(first: object, second: object, products: Float64Array): Float64Array {
    if ((this.numbers += products.length) > MOST_KEPT) [this.known, this.numbers] = [new WeakMap(), 0];
    const own = this.known.getOrInsertComputed(first, () => new WeakMap());
    own.set(second, products);
    return products;
  }
}
