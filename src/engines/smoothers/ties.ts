import { distinct } from "../../math/distinct.ts";

/** Which site each row is at. */
export interface Ties {
  sites: Float64Array;
  counts: Float64Array;
  siteOfRow: Int32Array;
  /** Whether the rows are the sites, in order. The functions below then return the array that they are given. */
  isPlain: boolean;
}

export function tiesOf(input: Float64Array): Ties {
  const { values: sites, ranks: siteOfRow } = distinct(input);
  const counts = new Float64Array(sites.length);
  let isPlain = true;
  for (let row = 0; row < siteOfRow.length; row++) {
    counts[siteOfRow[row]]++;
    isPlain &&= siteOfRow[row] === row;
  }
  return { sites, counts, siteOfRow, isPlain };
}

export function siteSums({ sites, siteOfRow, isPlain }: Ties, column: Float64Array): Float64Array {
  if (isPlain) return column;
  const sums = new Float64Array(sites.length);
  for (let row = 0; row < column.length; row++) sums[siteOfRow[row]] += column[row];
  return sums;
}

export function perRow(sums: Float64Array, { counts, isPlain }: Ties): Float64Array {
  for (let site = 0; site < sums.length && !isPlain; site++) sums[site] /= counts[site];
  return sums;
}

export function atRows({ siteOfRow, isPlain }: Ties, values: Float64Array): Float64Array {
  if (isPlain) return values;
  const column = new Float64Array(siteOfRow.length);
  for (let row = 0; row < column.length; row++) column[row] = values[siteOfRow[row]];
  return column;
}
