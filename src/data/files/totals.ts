// Finds rows that sum or average the others. Arithmetic shows them in any language, and their look only adds weight.
import { type DecimalMark, isAmount, parseAmount } from "../numbers.ts";
import { isBlank, type Row } from "./header.ts";

/** A summary is looked for in this many rows at the start, and at the end. */
export const [TOP_ROWS, BOTTOM_ROWS] = [2, 6];
/** A row is a summary if data would match the arithmetic so closely by chance less often than this. */
const CHANCE = 1e-5;
/** How much likelier a summary is than a row of data to look unlike its neighbours. */
const ODD_LOOK = 1000;
const FEWEST_ROWS = 2;
/** A column is given up if this many seeming subtotals could all be chance, as among zeros and ones. */
const MOST_UNSURE = 100;
const TOTAL = /^(?:grand |sub)?totals?:?$/i;
const SUMMARY =
  /^(?:(?:grand |sub)?totals?|sum|all|overall|average|avg|mean|median|min|max|count|n|sd|std\.? ?dev\.?|stdev)\b/i;

export const isSummaryLabel = (cell: unknown) => typeof cell === "string" && TOTAL.test(cell.trim());

/** The size of a number's last digit that is not zero. */
function lastDigit(value: number): number {
  const [digits, exponent] = Number(value.toPrecision(12)).toExponential().split("e");
  return 10 ** (Number(exponent) - (digits.split(".")[1]?.length ?? 0));
}

/** One column's numbers in a run of rows. */
class Moments {
  count = 0;
  nonZero = 0;
  total = 0;
  sizes = 0;
  squares = 0;
  largest = 0;

  add(values: Float64Array, from: number, to: number): this {
    let { count, nonZero, total, sizes, squares, largest } = this;
    for (let row = from; row < to; row++) {
      const value = values[row];
      if (Number.isNaN(value)) continue;
      count++;
      nonZero += +(value !== 0);
      total += value;
      sizes += Math.abs(value);
      squares += value * value;
      if (Math.abs(value) > largest) largest = Math.abs(value);
    }
    return Object.assign(new Moments(), { count, nonZero, total, sizes, squares, largest }) as this;
  }

  /** The chance that a row of data would be as near the sum as `value` is, or 1 if it is not near. */
  chanceOfSum(value: number): number {
    const [miss, digit] = [Math.abs(value - this.total), lastDigit(value)];
    // Rounded addends each carry their own error.
    const allowed = Math.min(digit * Math.sqrt(this.count), 1e-3 * Math.abs(value));
    if (!(miss <= allowed) || value === 0 || this.nonZero < FEWEST_ROWS) return 1;
    const width = Math.max(2 * miss, Math.min(digit, 1));
    // A row is seldom as large as many others together, unless their signs cancel.
    const rarity = (this.nonZero * Math.abs(value / this.sizes)) ** -3;
    // Matching the largest addend alone says nothing, since rows often nearly repeat.
    return Math.min(1, (width / Math.min(Math.abs(value), this.sizes - this.largest)) * Math.min(1, rarity));
  }

  chanceOfMean(value: number): number {
    const mean = this.total / this.count;
    const sd = Math.sqrt(this.squares / this.count - mean * mean);
    const digit = Math.min(lastDigit(value), Math.max(1, sd));
    return Math.abs(value - mean) <= 0.501 * digit ? Math.min(1, digit / (2.5 * sd)) || 1 : NaN;
  }
}

function numbersIn(cells: Float64Array | unknown[], mark: DecimalMark): Float64Array | undefined {
  if (cells instanceof Float64Array) return cells;
  const parse = (cell: unknown) =>
    typeof cell === "string" ? parseAmount(cell.trim(), mark) : typeof cell === "number" ? cell : NaN;
  return cells.slice(0, 20).some((cell) => parse(cell)) ? Float64Array.from(cells, parse) : undefined;
}

/** Rows that each close a run of others with its sum, if such runs fill the column. */
function subtotalsIn(values: Float64Array, from: number, to: number, largest: number): number[] {
  const rows: number[] = [];
  let chance = 1;
  for (let row = from, start = from, total = 0, addends = 0; row < to; row++) {
    const value = values[row] || 0;
    // Where signs differ, a running sum keeps coming back, and meets values by chance.
    if (value * total < 0 || Math.abs(total) > 1.001 * largest) return [];
    if (total === 0 || Math.abs(value - total) > 1e-9 * Math.abs(total)) {
      total += value;
      addends += Number(value !== 0);
      continue;
    }
    if (addends >= FEWEST_ROWS) chance *= new Moments().add(values, start, row).chanceOfSum(value);
    if (rows.push(row) === MOST_UNSURE && chance >= CHANCE) return [];
    start = row + 1;
    total = addends = 0;
  }
  return rows.length > 1 && rows.at(-1) === to - 1 && chance < CHANCE ? rows : [];
}

export interface Edges {
  /** The whole rows at the start and the end, by their index, and some from between. */
  rowAt(index: number): Row;
  usual: readonly Row[];
}

/** The rows to leave out, in order. */
export function findSummaries(
  columns: readonly (Float64Array | unknown[])[],
  rows: number,
  edges: Edges,
  mark: DecimalMark,
): number[] {
  const numeric = columns.flatMap((cells) => numbersIn(cells, mark) ?? []);
  const kindOf = (cell: unknown) =>
    isBlank(cell) ? "blank" : typeof cell === "string" && !isAmount(cell.trim()) ? "text" : "value";
  const says = (row: number, word: RegExp) =>
    edges
      .rowAt(row)
      .some(
        (cell, i) =>
          typeof cell === "string" &&
          word.test(cell.trim()) &&
          edges.usual.every((other) => other === edges.rowAt(row) || other[i] !== cell),
      );
  const looksOdd = (row: number) =>
    says(row, SUMMARY) ||
    edges
      .rowAt(row)
      .some((cell, i) => edges.usual.every((other) => other === edges.rowAt(row) || kindOf(other[i]) !== kindOf(cell)));
  const isSummary = (row: number, body: readonly Moments[], besideOne: boolean) => {
    const present = numeric.flatMap((values, i) =>
      Number.isNaN(values[row]) ? [] : { value: values[row], moments: body[i] },
    );
    const product = (chances: number[]) => chances.reduce((a, b) => a * b, 1);
    const ofSums = product(present.map(({ value, moments }) => moments.chanceOfSum(value)));
    const ofMeans = product(present.map(({ value, moments }) => moments.chanceOfMean(value))) || 1;
    const weight = (looksOdd(row) ? ODD_LOOK : 1) * (besideOne ? ODD_LOOK : 1);
    const best = Math.min(ofSums, ofMeans);
    return says(row, TOTAL) || (besideOne && says(row, SUMMARY)) || (best < 1 && best < weight * CHANCE);
  };

  // Every cut is tried, since a total is the sum of the rows without the other summaries.
  const [first, last] = [Math.min(TOP_ROWS, rows), Math.max(Math.min(TOP_ROWS, rows), rows - BOTTOM_ROWS)];
  const middle = numeric.map((values) => new Moments().add(values, first, last));
  let [from, to] = [0, rows];
  for (let top = 0; top <= first; top++) {
    for (let end = rows; end >= Math.max(last, top + FEWEST_ROWS); end--) {
      if (end - top >= to - from) continue;
      const body = numeric.map((values, i) => middle[i].add(values, top, first).add(values, last, end));
      const cut = [...Array(top).keys(), ...Array.from({ length: rows - end }, (_, i) => end + i)];
      const isAnchored = cut.some((row) => isSummary(row, body, false));
      if (isAnchored && cut.every((row) => isSummary(row, body, true))) [from, to] = [top, end];
    }
  }
  // A grand total after subtotals is half the sum of all before it, which no cut above has matched.
  const closesAll = (values: Float64Array, subtotals: number[]) =>
    subtotals.length > 0 &&
    Math.abs(subtotals.reduce((total, row) => total + values[row], 0) / values[to - 1] - 1) < 1e-9;
  const [within = []] = numeric
    .map((values, i) => {
      const { largest } = middle[i].add(values, 0, first).add(values, last, rows);
      const before = subtotalsIn(values, from, to - 1, largest);
      return closesAll(values, before) ? [...before, to - 1] : subtotalsIn(values, from, to, largest);
    })
    .filter(({ length }) => length > 0);
  return [...Array(from).keys(), ...within, ...Array.from({ length: rows - to }, (_, i) => to + i)];
}
