// What a fit says of each column, in the response's own units.
import {
  type Answer,
  type Expected,
  type Fit,
  HalflineError,
  type Residuals,
  type Setting,
  type Summary,
} from "../index.ts";
import { at, sorted, usualChange, type Value } from "./change.ts";

/** The expected response along a column, with the columns that change its shape set to `given`. */
export interface Series extends Expected {
  given: Record<string, Value>;
  changes: (Omit<Answer, "draws"> & { from: Value; to: Value })[];
}

export interface Finding {
  column: string;
  /** What is expected, such as "chance that low is 1". */
  quantity: string;
  /** Whether the column has levels or only two values, so that there is nothing between them to draw. */
  isDiscrete: boolean;
  /** Whether the response is yes or no. */
  isEvent: boolean;
  series: Series[];
  /** How many groups there are, of which the series are the largest. */
  groups: number;
  /** The rows' responses, on the scale of the series. */
  observed?: number[];
}

/** There are as many colours. */
const MOST_SERIES = 7;
const MOST_CHANGES = 12;

/** What the fit cannot answer, such as a combination of levels that no row has, is left out. */
export function ifAnswerable<Result>(ask: () => Result, onRefusal?: (reason: string) => void): Result | undefined {
  try {
    return ask();
  } catch (error) {
    if (!(error instanceof HalflineError)) throw error;
    onRefusal?.(error.diagnostics[0].message);
    return undefined;
  }
}

/** The columns in the mean's terms that are not random. */
export const columnsOf = ({ terms }: Summary) => [...new Set(terms.flat())];

export const holdsText = ({ columns }: Summary, column: string) =>
  columns.some(({ name, kind }) => name === column && kind === "text");

/** Puts a fit's questions. Without rows, a column's values are those of its grid. */
export class Findings {
  private readonly summary: Summary;
  private readonly scale?: "original";

  constructor(
    private readonly fit: Fit,
    private readonly rows: Residuals | undefined,
  ) {
    this.summary = fit.summary();
    const [column] = columnsOf(this.summary);
    if (column && ifAnswerable(() => fit.expected(column, { scale: "original" }))) this.scale = "original";
  }

  #hasLevels(column: string): boolean {
    return this.summary.columns.some(({ name, kind }) => name === column && (kind === "text" || kind === "boolean"));
  }

  #valuesOf(column: string): Value[] {
    return this.rows?.columns[column] ?? ifAnswerable(() => this.fit.expected(column).x) ?? [];
  }

  #isDiscrete(column: string): boolean {
    return this.#hasLevels(column) || new Set(this.#valuesOf(column)).size === 2;
  }

  /** The groups in which a column's shape differs, from the largest. A continuous partner gives a low, a middle and a high one. */
  #groupsFor(column: string): Record<string, Value>[] {
    const sharing = this.summary.terms.filter((term) => term.includes(column));
    const partners = [...new Set(sharing.flat())].filter((other) => other !== column);
    const factors = partners.filter((other) => this.#isDiscrete(other));
    if (factors.length === 0) {
      if (partners.length === 0 || this.#isDiscrete(column)) return [{}];
      const values = sorted(this.#valuesOf(partners[0]));
      return [...new Set([0.1, 0.5, 0.9].map((share) => at(values, share)))].map((value) => ({ [partners[0]]: value }));
    }
    const columns = factors.map((factor) => this.#valuesOf(factor));
    const combinations = this.rows
      ? this.rows.rows.map((_, row) => columns.map((values) => values[row]))
      : columns.reduce<Value[][]>(
          (found, levels) => found.flatMap((start) => levels.map((level) => [...start, level])),
          [[]],
        );
    const counts = new Map<string, number>();
    for (const key of combinations.map((levels) => JSON.stringify(levels))) counts.set(key, (counts.get(key) ?? 0) + 1);
    return [...counts]
      .sort(([a, first], [b, second]) =>
        counts.size > MOST_SERIES ? second - first : a.localeCompare(b, "en", { numeric: true }),
      )
      .map(([key]) => Object.fromEntries((JSON.parse(key) as Value[]).map((level, i) => [factors[i], level])));
  }

  #seriesOf(column: string, given: Record<string, Value>): Series {
    const { fit, scale, rows } = this;
    let expected = fit.expected(column, { given, scale });
    if (this.#isDiscrete(column) && !this.#hasLevels(column)) {
      const ends = <Item>(values: Item[]) => [values[0], values.at(-1)!];
      const { x, mean, lower, upper } = expected;
      expected = { ...expected, x: ends(x), mean: ends(mean), lower: ends(lower), upper: ends(upper) };
    }
    const { x } = expected;
    const within = (rows?.columns[column] ?? x).filter((value) => value >= x[0] && value <= x.at(-1)!);
    const periods = Object.values(this.summary.curves).flatMap(
      ({ inputs, period }) => (inputs[0] === column && period) || [],
    );
    const pairs = this.#isDiscrete(column)
      ? x.slice(1, MOST_CHANGES + 1).map((level) => [x[0], level])
      : [usualChange(within.length > 1 ? within : x, periods.sort((a, b) => b - a)[0])];
    const changes = pairs.flatMap(([from, to]) => {
      const setting = (value: Value): Setting => ({ [column]: value });
      const change = ifAnswerable(() => fit.difference({ from: setting(from), to: setting(to), given, scale }));
      return change ? [{ ...change, from, to }] : [];
    });
    return { ...expected, given, changes };
  }

  get #quantity(): string {
    const { response, family, columns } = this.summary;
    if (family.event !== undefined) return `chance that ${response} is ${family.event}`;
    if (family.name === "binomial") return `chance of ${response} in one trial`;
    const isRanked = family.levels?.some((level) => Number.isNaN(Number(level)));
    return `expected ${isRanked ? "rank of " : family.levels ? "score of " : ""}${this.scale ? columns[0].name : response}`;
  }

  /** It throws if the fit can answer for no group. */
  of(column: string): Finding {
    const { rows, scale, summary } = this;
    const quantity = this.#quantity;
    const groups = this.#groupsFor(column);
    const series = groups
      .slice(0, MOST_SERIES)
      .flatMap((given) => ifAnswerable(() => this.#seriesOf(column, given)) ?? []);
    const observed = scale
      ? rows?.columns[summary.columns[0].name].map(Number)
      : rows?.observed.map((value, row) => value / (rows.trials?.[row] ?? 1));
    return {
      column,
      quantity,
      isDiscrete: this.#isDiscrete(column),
      isEvent: summary.family.event !== undefined,
      series: series.length > 0 ? series : [this.#seriesOf(column, groups[0] ?? {})],
      groups: groups.length,
      observed,
    };
  }
}
