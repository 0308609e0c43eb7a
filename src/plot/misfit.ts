// Tests of residuals. Each raises a false alarm in about one fit in a thousand.
import type { Residuals, Summary } from "../index.ts";
import { mean, sum, variance } from "../math/statistics.ts";
import { indices } from "../math/vectors.ts";
import { position } from "./canvas.ts";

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

export function shapeOf({ probability }: Residuals) {
  const bins = probability.map((value) => Math.min(BINS - 1, Math.floor(BINS * value)));
  const counts = indices(BINS).map((bin) => bins.filter((own) => own === bin).length);
  const even = probability.length / BINS;
  return { counts, even, isAmiss: sum(counts.map((count) => (count - even) ** 2 / even)) > MOST_CHI_SQUARED };
}

/** The expected response, or the numeric column, that the residuals' size follows most closely. */
export function spreadOf({ standardised, expected, columns }: Residuals, summary: Summary) {
  const sizes = standardised.map(Math.abs);
  const numeric = [...new Set(summary.terms.flat())].filter((column) =>
    summary.columns.every(({ name, kind }) => name !== column || kind !== "text"),
  );
  const candidates = [
    { name: `expected ${summary.response}`, x: expected },
    ...numeric.map((name) => ({ name, x: columns[name] })),
  ].map((own) => ({ ...own, z: Math.sqrt(sizes.length) * correlationOf(ranksOf(own.x.map(position)), sizes) }));
  const [worst] = candidates.toSorted((a, b) => Math.abs(b.z) - Math.abs(a.z));
  const isAmiss = Math.abs(worst.z) > MOST_Z_OF_SEVERAL;
  return { ...(isAmiss ? worst : candidates[0]), sizes, isAmiss };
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
