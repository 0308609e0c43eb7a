// Within a group of rows, every column of a term is a fixed combination of a few values, such as the powers of an input.
// So the products of any two terms follow from one query, grouped by the keys of both, for the products of those values.
import { literal } from "./dialects.ts";
import type { Group, Grouping, Key, KeyValues, Relation } from "./relation.ts";

/** A product of aliases. With none it is 1. */
export type Monomial = readonly string[];

/** Stands for the curve of a column that is linear. */
export const LINEAR = -1;

/** A linear column or a curve's site, as weights on some of its term's values. */
export interface Entry {
  curve: number;
  index: number;
  weights: (readonly [value: number, weight: number])[];
}

export interface Term {
  keys: readonly Key[];
  values: readonly Monomial[];
  /** The columns that are not zero in a group. */
  entriesOf(keys: KeyValues): readonly Entry[];
  /** Every group that has rows. */
  groups(): KeyValues[];
}

export type AddProduct = (a: Entry, b: Entry, product: number) => void;

const productOf = (monomial: Monomial) => monomial.toSorted().join(" * ");

/** One grouped query for the products of some pairs of terms, and for any other sums that are asked of it. */
export class Moments implements Grouping {
  readonly keys: readonly Key[];
  readonly aggregates: string[] = [];
  readonly #places = new Map<string, number>();
  readonly #keyed: readonly Term[];
  readonly #pairs: { terms: readonly Term[]; places: number[][] }[] = [];

  /** Rows are grouped by the keys of each of these terms in turn. */
  constructor(keyed: readonly Term[]) {
    [this.#keyed, this.keys] = [keyed, keyed.flatMap(({ keys }) => keys)];
  }

  /** Where a sum will be among a group's values. */
  placeOf(monomial: Monomial): number {
    const aggregate = monomial.length > 0 ? `sum(${productOf(monomial)})` : "count(*)";
    return this.#places.getOrInsertComputed(aggregate, () => this.aggregates.push(aggregate) - 1);
  }

  /** Each term is one of the query's own, or has no keys. */
  withPair(a: Term, b: Term, weight: Monomial): this {
    const places = a.values.map((own) => b.values.map((other) => this.placeOf([...weight, ...own, ...other])));
    this.#pairs.push({ terms: [a, b], places });
    return this;
  }

  /** It gives each product both ways round. */
  addProducts(groups: readonly Group[], add: AddProduct): void {
    for (const { keys, values } of groups) {
      let end = 0;
      const own = new Map(this.#keyed.map((term) => [term, keys.slice(end, (end += term.keys.length))]));
      for (const { terms, places } of this.#pairs) {
        const [firsts, seconds] = terms.map((term) => term.entriesOf(own.get(term) ?? []));
        for (const a of firsts) {
          const along = places[0].map((_, j) => a.weights.reduce((all, [i, by]) => all + by * values[places[i][j]], 0));
          for (const b of seconds) {
            const product = b.weights.reduce((all, [j, by]) => all + by * along[j], 0);
            add(a, b, product);
            if (terms[0] !== terms[1]) add(b, a, product);
          }
        }
      }
    }
  }
}

/** The queries for the products of every pair among a term with no keys and some with them. The first are one for each. */
export function queriesOf(dense: Term, keyed: readonly Term[], weight: Monomial) {
  const own = keyed.map((term) => new Moments([term]).withPair(term, term, weight).withPair(term, dense, weight));
  (own[0] ??= new Moments([])).withPair(dense, dense, weight);
  const pairs = keyed.flatMap((a, i) => keyed.slice(0, i).map((b) => new Moments([a, b]).withPair(a, b, weight)));
  return { own, pairs };
}

/** A sum of products that each begin with their coefficient, with common factors taken out. */
function horner(products: readonly Monomial[]): string {
  const factor = products.find(({ length }) => length > 1)?.[1];
  if (!factor) return products.join(" + ");
  const divided = products.flatMap((own) => (own.includes(factor) ? [own.toSpliced(own.indexOf(factor), 1)] : []));
  const others = products.filter((own) => !own.includes(factor));
  return `${factor} * (${horner(divided)})${others.length > 0 ? ` + ${horner(others)}` : ""}`;
}

/** The alias of a value less some terms at their coefficients. Those of a term with keys are joined as a small table. */
export function lessTerms(
  relation: Relation,
  value: string,
  terms: readonly Term[],
  coefficientOf: (entry: Entry) => number,
): string {
  return terms.reduce((left, term, i) => {
    const [table, groups] = [`terms${i}`, term.groups()];
    const rows = groups.map((keys) => {
      const amounts = term.values.map(() => 0);
      for (const entry of term.entriesOf(keys))
        for (const [at, weight] of entry.weights) amounts[at] += weight * coefficientOf(entry);
      return amounts;
    });
    const used = [...term.values.keys()].filter((at) => rows.some((amounts) => amounts[at] !== 0));
    if (used.length === 0) return left;
    const lessAll = (amountOf: (at: number) => string) =>
      `${left} - (${horner(used.map((at) => [amountOf(at), ...term.values[at]]))})`;
    if (term.keys.length === 0) return relation.define(lessAll((at) => literal(rows[0][at])));
    const tuples = groups.map(
      (keys, row) => `(${[...keys, ...used.map((at) => rows[row][at])].map(literal).join(", ")})`,
    );
    const names = [...term.keys.map((_, k) => `key${k}`), ...used.map((at) => `amount${at}`)];
    const matches = term.keys.map(({ alias }, k) => `${alias} = ${table}.key${k}`);
    return relation.define(
      lessAll((at) => `${table}.amount${at}`),
      ` JOIN (VALUES ${tuples.join(", ")}) AS ${table} (${names.join(", ")}) ON ${matches.join(" AND ")}`,
    );
  }, value);
}
