// Tests of residuals. Each raises a false alarm in at most about one fit in a thousand.
import type { Residuals, Summary } from "../index.ts";
import { mean, sum, variance } from "../math/statistics.ts";
import { indices } from "../math/vectors.ts";
import { position } from "./dates.ts";
import { columnsOf, holdsText } from "./findings.ts";

export const BINS = 10;
/** The 99.9% points of χ² on 9 degrees of freedom and of a normal; and a normal's for the largest of several sizes. */
const [MOST_CHI_SQUARED, MOST_Z, MOST_Z_OF_SEVERAL] = [27.9, 3.1, 3.7];

function correlationOf(a: number[], b: number[]): number {
  const [centreA, centreB] = [mean(a), mean(b)];
  return mean(a.map((value, i) => (value - centreA) * (b[i] - centreB))) / Math.sqrt(variance(a) * variance(b)) || 0;
}

/** Ties share their mean rank. */
function ranksOf(values: number[]): number[] {
  const ordered = values.toSorted((a, b) => a - b);
  const last = new Map(ordered.map((value, rank) => [value, rank]));
  const first = new Map(ordered.map((value, rank) => [value, rank] as const).reverse());
  return values.map((value) => (first.get(value)! + last.get(value)!) / 2);
}

const numericColumnsOf = (summary: Summary) => columnsOf(summary).filter((column) => !holdsText(summary, column));

/** A column is cut into this many stretches. The second figure is the 99.98% point of χ² on one degree fewer. */
const [STRETCHES, MOST_BETWEEN] = [6, 24.2];

/** The column along which the residuals' mean changes most, if that is more than chance. */
export function bendOf({ standardised, columns }: Residuals, summary: Summary): string | undefined {
  const [centre, spread] = [mean(standardised), variance(standardised)];
  const between = (column: string) => {
    const [totals, counts] = [new Float64Array(STRETCHES), new Float64Array(STRETCHES)];
    ranksOf(columns[column].map(position)).forEach((rank, row, { length }) => {
      const stretch = Math.floor((STRETCHES * rank) / length);
      totals[stretch] += standardised[row] - centre;
      counts[stretch]++;
    });
    return sum(totals.map((total, i) => total ** 2 / (counts[i] || 1))) / spread;
  };
  const scores = numericColumnsOf(summary).map((column) => ({ column, score: between(column) }));
  return scores.filter(({ score }) => score > MOST_BETWEEN).sort((a, b) => b.score - a.score)[0]?.column;
}

export function distributionOf({ probability }: Residuals) {
  const bins = probability.map((value) => Math.min(BINS - 1, Math.floor(BINS * value)));
  const counts = indices(BINS).map((bin) => bins.filter((own) => own === bin).length);
  const even = probability.length / BINS;
  return { counts, even, isAmiss: sum(counts.map((count) => (count - even) ** 2 / even)) > MOST_CHI_SQUARED };
}

/** The expected response, or the numeric column, that the residuals' size follows most closely. */
export function spreadOf({ standardised, expected, columns }: Residuals, summary: Summary) {
  const sizes = standardised.map(Math.abs);
  const candidates = [
    { name: `expected ${summary.response}`, x: expected },
    ...numericColumnsOf(summary).map((name) => ({ name, x: columns[name] })),
  ].map((own) => ({ ...own, z: Math.sqrt(sizes.length) * correlationOf(ranksOf(own.x.map(position)), sizes) }));
  const [worst] = candidates.toSorted((a, b) => Math.abs(b.z) - Math.abs(a.z));
  const isAmiss = Math.abs(worst.z) > MOST_Z_OF_SEVERAL;
  return { ...(isAmiss ? worst : candidates[0]), sizes, isAmiss };
}

/** In a file that is sorted by the response, neighbours are alike under any model. */
export function isSortedByResponse({ observed }: Residuals): boolean {
  const [rises, falls] = [1, -1].map((sign) => observed.filter((y, i) => sign * (y - observed[i - 1]) > 0).length);
  return Math.min(rises, falls) <= Math.max(rises, falls) / 10;
}

/**
 * Each residual with the next row's. Only a positive correlation is amiss: rows that share a term are each scored
 * against the other, which makes theirs negative.
 */
export function neighboursOf({ rows, standardised }: Residuals) {
  const pairs = indices(Math.max(0, rows.length - 1)).filter((i) => rows[i + 1] === rows[i] + 1);
  const [first, second] = [0, 1].map((lag) => pairs.map((i) => standardised[i + lag]));
  const correlation = correlationOf(first, second);
  return { first, second, correlation, isAmiss: correlation * Math.sqrt(pairs.length) > MOST_Z };
}
