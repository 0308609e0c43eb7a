// Products of matrices whose rows lie end to end.
import { addProducts, dot } from "./vectors.ts";

/** Three rows by three: nine running sums are the most that stay in registers. `| 0` spares a check for overflow. */
function addBlock(
  target: Float64Array,
  at: number,
  stride: number,
  a: Float64Array,
  aStart: number,
  b: Float64Array,
  bStart: number,
  length: number,
  scale: number,
): void {
  const a1 = aStart + length;
  const a2 = a1 + length;
  const b1 = bStart + length;
  const b2 = b1 + length;
  let s00 = 0;
  let s01 = 0;
  let s02 = 0;
  let s10 = 0;
  let s11 = 0;
  let s12 = 0;
  let s20 = 0;
  let s21 = 0;
  let s22 = 0;
  for (let k = 0; k < length; k++) {
    const p = b[(bStart + k) | 0];
    const q = b[(b1 + k) | 0];
    const r = b[(b2 + k) | 0];
    let own = a[(aStart + k) | 0];
    s00 += own * p;
    s01 += own * q;
    s02 += own * r;
    own = a[(a1 + k) | 0];
    s10 += own * p;
    s11 += own * q;
    s12 += own * r;
    own = a[(a2 + k) | 0];
    s20 += own * p;
    s21 += own * q;
    s22 += own * r;
  }
  target[at] += scale * s00;
  target[at + 1] += scale * s01;
  target[at + 2] += scale * s02;
  target[(at += stride)] += scale * s10;
  target[at + 1] += scale * s11;
  target[at + 2] += scale * s12;
  target[(at += stride)] += scale * s20;
  target[at + 1] += scale * s21;
  target[at + 2] += scale * s22;
}

/** target += scale × A Bᵀ, which has `rows` and `columns`. If it `isSymmetric`, only its lower triangle is complete. */
export function addMatrixProduct(
  target: Float64Array,
  a: Float64Array,
  rows: number,
  b: Float64Array,
  columns: number,
  length: number,
  scale = 1,
  isSymmetric = false,
): void {
  let i = 0;
  for (; i + 2 < rows; i += 3) {
    const end = isSymmetric ? i + 3 : columns;
    let j = 0;
    for (; j + 2 < end; j += 3) addBlock(target, i * columns + j, columns, a, i * length, b, j * length, length, scale);
    for (; j < end; j++)
      for (let row = i; row < i + 3; row++)
        target[row * columns + j] += scale * dot(a, row * length, b, j * length, length);
  }
  for (; i < rows; i++)
    addProducts(target, i * columns, b, isSymmetric ? i + 1 : columns, a, i * length, length, scale);
}
