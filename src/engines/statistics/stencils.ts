import type { Stencil } from "./sites.ts";

// These loops take most of the time on large data, so the cubic case is written out.

/** rows += the curve with the given values at its sites */
export function gather(
  { first, weights }: Stencil,
  width: number,
  count: number,
  sites: Float64Array,
  rows: Float64Array,
) {
  if (width === 1) {
    for (let row = 0; row < count; row++) rows[row] += weights[row] * sites[first[row]];
    return;
  }
  if (width === 2) {
    for (let row = 0; row < count; row++)
      rows[row] += weights[2 * row] * sites[first[row]] + weights[2 * row + 1] * sites[first[row] + 1];
    return;
  }
  for (let row = 0, at = 0; row < count; row++) {
    let value = 0;
    for (let site = first[row], end = at + width; at < end; at += 4, site += 4) {
      value +=
        weights[at] * sites[site] +
        weights[at + 1] * sites[site + 1] +
        (weights[at + 2] * sites[site + 2] + weights[at + 3] * sites[site + 3]);
    }
    rows[row] += value;
  }
}

/** The transpose of `gather`: adds each row's value to its sites. */
export function scatter(
  { first, weights }: Stencil,
  width: number,
  count: number,
  rows: Float64Array,
  sites: Float64Array,
) {
  if (width === 1) {
    for (let row = 0; row < count; row++) sites[first[row]] += weights[row] * rows[row];
    return;
  }
  if (width === 2) {
    for (let at = 0; at < 2 * count; at++) sites[first[at >> 1] + (at & 1)] += weights[at] * rows[at >> 1];
    return;
  }
  for (let row = 0, at = 0; row < count; row++) {
    const value = rows[row];
    for (let site = first[row], end = at + width; at < end; at += 4, site += 4) {
      sites[site] += weights[at] * value;
      sites[site + 1] += weights[at + 1] * value;
      sites[site + 2] += weights[at + 2] * value;
      sites[site + 3] += weights[at + 3] * value;
    }
  }
}

/** `gather` and then `scatter` in one pass, for two curves that each take one site for a row. */
export function carrySingly(
  sources: Int32Array,
  targets: Int32Array,
  weights: Float64Array,
  values: Float64Array,
  products: Float64Array,
): void {
  for (let row = 0; row < weights.length; row++) products[targets[row]] += weights[row] * values[sources[row]];
}

function addCubicProducts(
  { first, weights }: Stencil,
  across: Float64Array,
  columns: Int32Array,
  rowWeights: Float64Array,
  count: number,
  table: Float64Array,
  stride: number,
): void {
  for (let row = 0; row < count; row++) {
    const weight = rowWeights[row];
    const a = weight * across[4 * row];
    const b = weight * across[4 * row + 1];
    const c = weight * across[4 * row + 2];
    const d = weight * across[4 * row + 3];
    for (let i = 0, at = first[row] * stride + columns[row]; i < 4; i++, at += stride) {
      const own = weights[4 * row + i];
      table[at] += own * a;
      table[at + 1] += own * b;
      table[at + 2] += own * c;
      table[at + 3] += own * d;
    }
  }
}

/**
 * Adds each row's weighted outer product of two stencils to `table`, which has a line `stride` long for each site
 * of the first. `columns` says where in those lines each row's entries start.
 */
export function addOuterProducts(
  down: Stencil,
  downWidth: number,
  across: Float64Array,
  acrossWidth: number,
  columns: Int32Array,
  rowWeights: Float64Array,
  count: number,
  table: Float64Array,
  stride: number,
): void {
  const { first, weights } = down;
  if (downWidth === 4 && acrossWidth === 4)
    return addCubicProducts(down, across, columns, rowWeights, count, table, stride);
  for (let row = 0; row < count; row++) {
    const corner = first[row] * stride + columns[row];
    const weight = rowWeights[row];
    const start = row * downWidth;
    if (acrossWidth < 4) {
      for (let j = 0; j < acrossWidth; j++) {
        const other = weight * across[row * acrossWidth + j];
        for (let i = 0; i < downWidth; i++) table[corner + j + i * stride] += weights[start + i] * other;
      }
      continue;
    }
    for (let j = 0; j < acrossWidth; j += 4) {
      const from = row * acrossWidth + j;
      const a = weight * across[from];
      const b = weight * across[from + 1];
      const c = weight * across[from + 2];
      const d = weight * across[from + 3];
      for (let i = start, at = corner + j, end = start + downWidth; i < end; i++, at += stride) {
        const own = weights[i];
        table[at] += own * a;
        table[at + 1] += own * b;
        table[at + 2] += own * c;
        table[at + 3] += own * d;
      }
    }
  }
}

/** Only the diagonal of those, for a stencil with itself. */
export function addSquares(
  { first, weights }: Stencil,
  width: number,
  rowWeights: Float64Array,
  count: number,
  gram: Float64Array,
): void {
  for (let row = 0, at = 0; row < count; row++)
    for (let i = 0; i < width; i++, at++) gram[first[row] + i] += rowWeights[row] * weights[at] * weights[at];
}

/** The products of a cubic with itself. Its products are symmetric, so each cell's upper triangle is enough. */
export function addCubicSquares(
  { first, weights }: Stencil,
  rowWeights: Float64Array,
  count: number,
  gram: Float64Array,
): void {
  for (let row = 0; row < count; row++) {
    const at = 4 * first[row];
    const weight = rowWeights[row];
    const a = weights[4 * row];
    const b = weights[4 * row + 1];
    const c = weights[4 * row + 2];
    const d = weights[4 * row + 3];
    gram[at] += weight * a * a;
    gram[at + 1] += weight * a * b;
    gram[at + 2] += weight * a * c;
    gram[at + 3] += weight * a * d;
    gram[at + 5] += weight * b * b;
    gram[at + 6] += weight * b * c;
    gram[at + 7] += weight * b * d;
    gram[at + 10] += weight * c * c;
    gram[at + 11] += weight * c * d;
    gram[at + 15] += weight * d * d;
  }
}
