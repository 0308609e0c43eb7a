// Finds rows that sum or average the others. Arithmetic shows them in any language, and their look only adds weight.
import { type DecimalMark, isAmount, parseAmount } from "../numbers.ts";
import { isBlank, type Row } from "./header.ts";
import { FEWEST_ROWS, Moments } from "./moments.ts";

/** A summary is looked for in this many rows at the start, and at the end. */
export const [TOP_ROWS, BOTTOM_ROWS] = [2, 6];
/** A row is a summary if data would match the arithmetic so closely by chance less often than this. */
const CHANCE = 1e-5;
/** How much likelier a summary is than a row of data to look unlike its neighbours. */
const ODD_LOOK = 1000;
/** A column is given up if this many seeming subtotals could all be chance, as among zeros and ones. */
const MOST_UNSURE = 100;
/** A row that is called a total is one if it is this many times the largest of the others, as where some are left out. */
const TOWERS = 1.5;

const TOTALS =
  "(?:grand |sub-?)?total[es]?|totaal|totalt|sum|summe?|summa|suma|soma|(?:ins)?gesamt|razem|итого|всего|合計|合计|總計|총계|합계|all|overall";
const STATISTICS = "average|avg|mean|median|min(?:imum)?|max(?:imum)?|count|sd|std\\.? ?dev\\.?|stdev";
const TOTAL = /^(?:grand |sub)?totals?:?$/i;
const STATISTIC = new RegExp(`^(?:${STATISTICS}):?$`, "i");
const HAS_TOTAL = new RegExp(`(?:^|\\s)(?:${TOTALS})(?:$|[\\s:])`, "i");
const SUMMARY = new RegExp(`(?:^|\\s)(?:${TOTALS}|${STATISTICS})(?:$|[\\s:])`, "i");

export const isSummaryLabel = (cell: unknown): cell is string => typeof cell === "string" && SUMMARY.test(cell);

function numbersIn(cells: Float64Array | unknown[], mark: DecimalMark): Float64Array | undefined {
  if (cells instanceof Float64Array) return cells;
  const parse = (cell: unknown) =>
    typeof cell === "string" ? parseAmount(cell.trim(), mark) : typeof cell === "number" ? cell : NaN;
  return cells.slice(0, 20).some((cell) => parse(cell)) ? Float64Array.from(cells, parse) : undefined;
}

/** Rows that each close a run of others with its sum, if such runs fill the column. */
function subtotalsIn(values: Float64Array, from: number, to: number, largest: number): number[] {
  const rows: number[] = [];
  const seen = new Set<number>();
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
    // A sum that comes again, as in 1, 2, 3, 1, 2, 3, is a design and no further evidence.
    if (addends >= FEWEST_ROWS && !seen.has(value)) chance *= new Moments().add(values, start, row).chanceOfSum(value);
    if (rows.push(row) === MOST_UNSURE && chance >= CHANCE) return [];
    seen.add(value);
    start = row + 1;
    total = addends = 0;
  }
  return rows.length > 1 && rows.at(-1) === to - 1 && chance < CHANCE ? rows : [];
}

export interface Looks {
  /** A whole row at the start or the end, by its index, and some from between. */
  rowAt(index: number): Row;
  usual: readonly Row[];
  /** Each row with a label such as Total, wherever it is. */
  labelled: ReadonlyMap<number, string>;
}

const rowsOutside = (from: number, to: number, rows: number) => [
  ...Array(from).keys(),
  ...Array.from({ length: rows - to }, (_, i) => to + i),
];

const product = (chances: number[]) => chances.reduce((a, b) => a * b, 1);

/** The chance that a row of data would be so near the sums, or the means, of a body of rows in every column. */
function chanceOfSummary(numeric: readonly Float64Array[], row: number, body: readonly Moments[]): number {
  const present = [...numeric.keys()].filter((i) => !Number.isNaN(numeric[i][row]));
  return Math.min(
    product(present.map((i) => body[i].chanceOfSum(numeric[i][row]))),
    product(present.map((i) => body[i].chanceOfMean(numeric[i][row]))) || 1,
  );
}

/** The labelled rows that summarise all the others, or the run of them on either side. */
function labelledSummaries(numeric: readonly Float64Array[], rows: number, { labelled }: Looks): number[] {
  if (labelled.size === 0) return [];
  const places = [...labelled.keys()].sort((a, b) => a - b);
  const others = numeric.map((values) => values.map((value, row) => (labelled.has(row) ? NaN : value)));
  const within = (from: number, to: number) => others.map((values) => new Moments().add(values, from, to));
  const all = within(0, rows);
  const texts = [...labelled.values()];
  const isUnique = (label: string) => texts.indexOf(label) === texts.lastIndexOf(label);
  const found = places.filter((row, at) => {
    const label = labelled.get(row)!;
    const bodies = [all, within((places[at - 1] ?? -1) + 1, row), within(row + 1, places[at + 1] ?? rows)];
    if (bodies.some((body) => chanceOfSummary(numeric, row, body) < ODD_LOOK * CHANCE)) return true;
    const isAtEnd = rows - row === places.length - at && rows - places.length >= FEWEST_ROWS;
    const describes =
      /^median/i.test(label) ||
      numeric.every((values, i) => Number.isNaN(values[row]) || all[i].isStatistic(values[row]));
    const towers = numeric.some(
      (values, i) => all[i].least >= 0 && values[row] > TOWERS * all[i].most && all[i].count > 2,
    );
    return (
      isUnique(label) &&
      (isAtEnd || row === 0) &&
      (TOTAL.test(label) || (isAtEnd && STATISTIC.test(label) && describes) || (HAS_TOTAL.test(label) && towers))
    );
  });
  // A small group's summary shows little by itself, and is known by the others that end as it does.
  const wordOf = (row: number) => SUMMARY.exec(labelled.get(row)!)![0].trim().toLowerCase();
  const words = new Set(found.map(wordOf));
  return found.length > 1 && 2 * found.length >= places.length ? places.filter((row) => words.has(wordOf(row))) : found;
}

/** The rows from which, and up to which, there are data, once summaries are cut from both ends. */
function cutEnds(numeric: readonly Float64Array[], rows: number, middle: Moments[], looks: Looks): [number, number] {
  const kindOf = (cell: unknown) =>
    isBlank(cell) ? "blank" : typeof cell === "string" && !isAmount(cell.trim()) ? "text" : "value";
  const looksOdd = (row: Row) =>
    row.some((cell, i) => looks.usual.every((other) => other === row || kindOf(other[i]) !== kindOf(cell)));
  const isSummary = (row: number, body: readonly Moments[], besideOne: boolean) => {
    const weight = (looksOdd(looks.rowAt(row)) ? ODD_LOOK : 1) * (besideOne ? ODD_LOOK : 1);
    return (besideOne && looks.labelled.has(row)) || chanceOfSummary(numeric, row, body) < Math.min(1, weight * CHANCE);
  };
  // Every cut is tried, since a total is the sum of the rows without the other summaries.
  const [first, last] = middleOf(rows);
  let [from, to] = [0, rows];
  for (let top = 0; top <= first; top++) {
    for (let end = rows; end >= Math.max(last, top + FEWEST_ROWS); end--) {
      if (end - top >= to - from) continue;
      const body = numeric.map((values, i) => middle[i].add(values, top, first).add(values, last, end));
      const cut = rowsOutside(top, end, rows);
      const isAnchored = cut.some((row) => isSummary(row, body, false));
      if (isAnchored && cut.every((row) => isSummary(row, body, true))) [from, to] = [top, end];
    }
  }
  return [from, to];
}

function middleOf(rows: number): [number, number] {
  return [Math.min(TOP_ROWS, rows), Math.max(Math.min(TOP_ROWS, rows), rows - BOTTOM_ROWS)];
}

/** Summaries with no known label among the rows from `from` up to `to`: subtotals, or one total such as World. */
function summariesWithin(
  numeric: readonly Float64Array[],
  values: Float64Array,
  from: number,
  to: number,
  { largest, most, total }: Moments,
): number[] {
  const before = subtotalsIn(values, from, to - 1, largest);
  const ofSubtotals = before.reduce((sum, row) => sum + values[row], 0);
  if (Math.abs(ofSubtotals / values[to - 1] - 1) < 1e-9) return [...before, to - 1];
  const subtotals = subtotalsIn(values, from, to, largest);
  if (subtotals.length > 0 || !(Math.abs(total / most - 2) < 0.01)) return subtotals;
  const row = values.indexOf(most);
  const rest = numeric.map((own) => new Moments().add(own, from, row).add(own, row + 1, to));
  return (to - from) * chanceOfSummary(numeric, row, rest) < CHANCE ? [row] : [];
}

/** The rows to leave out, in order. */
export function findSummaries(
  columns: readonly (Float64Array | unknown[])[],
  rows: number,
  looks: Looks,
  mark: DecimalMark,
): number[] {
  const numeric = columns.flatMap((cells) => numbersIn(cells, mark) ?? []);
  const [first, last] = middleOf(rows);
  const middle = numeric.map((values) => new Moments().add(values, first, last));
  const [from, to] = cutEnds(numeric, rows, middle, looks);
  const [within = []] = numeric
    .map((values, i) =>
      summariesWithin(numeric, values, from, to, middle[i].add(values, from, first).add(values, last, to)),
    )
    .filter(({ length }) => length > 0);
  return [...new Set([...rowsOutside(from, to, rows), ...within, ...labelledSummaries(numeric, rows, looks)])].sort(
    (a, b) => a - b,
  );
}
