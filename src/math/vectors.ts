// Matrices are flat arrays, so each routine takes where a vector starts as well as its array.

export function dot(a: Float64Array, aStart: number, b: Float64Array, bStart: number, length: number): number {
  // Four running sums let the processor overlap the additions.
  let s0 = 0;
  let s1 = 0;
  let s2 = 0;
  let s3 = 0;
  let i = aStart;
  let j = bStart;
  const end = aStart + length;
  for (; i + 3 < end; i += 4, j += 4) {
    s0 += a[i] * b[j];
    s1 += a[i + 1] * b[j + 1];
    s2 += a[i + 2] * b[j + 2];
    s3 += a[i + 3] * b[j + 3];
  }
  for (; i < end; i++, j++) s0 += a[i] * b[j];
  return s0 + s1 + (s2 + s3);
}

/** target[i] += scale × the product of `vector` with each of `count` vectors that lie end to end. */
export function addProducts(
  target: Float64Array,
  targetStart: number,
  vectors: Float64Array,
  count: number,
  vector: Float64Array,
  vectorStart: number,
  length: number,
  scale = 1,
): void {
  let i = 0;
  // Four at a time share each load of `vector`.
  for (; i + 3 < count; i += 4) {
    let s0 = 0;
    let s1 = 0;
    let s2 = 0;
    let s3 = 0;
    for (let at = i * length, j = vectorStart, end = at + length; at < end; at++, j++) {
      const value = vector[j];
      s0 += vectors[at] * value;
      s1 += vectors[at + length] * value;
      s2 += vectors[at + 2 * length] * value;
      s3 += vectors[at + 3 * length] * value;
    }
    target[targetStart + i] += scale * s0;
    target[targetStart + i + 1] += scale * s1;
    target[targetStart + i + 2] += scale * s2;
    target[targetStart + i + 3] += scale * s3;
  }
  for (; i < count; i++) target[targetStart + i] += scale * dot(vectors, i * length, vector, vectorStart, length);
}

/** The same for vectors that are arrays of their own. */
export function addColumnProducts(
  target: Float64Array,
  targetStart: number,
  columns: readonly Float64Array[],
  vector: Float64Array,
  vectorStart: number,
  scale = 1,
): void {
  let i = 0;
  for (; i + 3 < columns.length; i += 4) {
    const a = columns[i];
    const b = columns[i + 1];
    const c = columns[i + 2];
    const d = columns[i + 3];
    let s0 = 0;
    let s1 = 0;
    let s2 = 0;
    let s3 = 0;
    for (let at = 0; at < a.length; at++) {
      const value = vector[vectorStart + at];
      s0 += a[at] * value;
      s1 += b[at] * value;
      s2 += c[at] * value;
      s3 += d[at] * value;
    }
    target[targetStart + i] += scale * s0;
    target[targetStart + i + 1] += scale * s1;
    target[targetStart + i + 2] += scale * s2;
    target[targetStart + i + 3] += scale * s3;
  }
  for (; i < columns.length; i++)
    target[targetStart + i] += scale * dot(columns[i], 0, vector, vectorStart, columns[i].length);
}

/** target += Σ weight × column, four columns at a time to save passes over the target. */
export function addCombination(
  target: Float64Array,
  columns: readonly Float64Array[],
  weights: ArrayLike<number>,
  length = columns[0]?.length,
): void {
  let i = 0;
  for (; i + 3 < columns.length; i += 4) {
    const a = columns[i];
    const b = columns[i + 1];
    const c = columns[i + 2];
    const d = columns[i + 3];
    const p = weights[i];
    const q = weights[i + 1];
    const r = weights[i + 2];
    const s = weights[i + 3];
    for (let at = 0; at < length; at++) target[at] += p * a[at] + q * b[at] + (r * c[at] + s * d[at]);
  }
  for (; i < columns.length; i++) addScaled(target, 0, columns[i], 0, weights[i], length);
}

/** target += scale × source */
export function addScaled(
  target: Float64Array,
  targetStart: number,
  source: Float64Array,
  sourceStart: number,
  scale: number,
  length: number,
): void {
  const end = targetStart + length;
  let i = targetStart;
  let j = sourceStart;
  for (; i + 1 < end; i += 2, j += 2) {
    target[i] += scale * source[j];
    target[i + 1] += scale * source[j + 1];
  }
  if (i < end) target[i] += scale * source[j];
}

/** target = a × b, one by one */
export function multiply(target: Float64Array, a: Float64Array, b: Float64Array, length: number): void {
  for (let i = 0; i < length; i++) target[i] = a[i] * b[i];
}

export function copy(
  target: Float64Array,
  targetStart: number,
  source: Float64Array,
  sourceStart: number,
  length: number,
): void {
  for (let i = 0; i < length; i++) target[targetStart + i] = source[sourceStart + i];
}

/** The vector at `index` in an array of vectors of one length, as a view. */
export function vectorAt(vectors: Float64Array, index: number, length: number): Float64Array {
  return vectors.subarray(index * length, (index + 1) * length);
}

/** The numbers in a slab, from which vectors up to an eighth as long are cut. */
const SLAB = 4096;
let slab = new ArrayBuffer(0);
let slabUsed = SLAB;

/** Zeros. A short typed array with its own buffer takes longer to make and to collect than to fill, so these share one. */
export function newVector(length: number): Float64Array {
  if (length > SLAB / 8) return new Float64Array(length);
  if (slabUsed + length >= SLAB) [slab, slabUsed] = [new ArrayBuffer(8 * SLAB), 0];
  return new Float64Array(slab, 8 * ((slabUsed += length) - length), length);
}

/** `buffer` if it is long enough, and otherwise a new one. */
export function atLeast(buffer: Float64Array, length: number): Float64Array {
  return buffer.length >= length ? buffer : new Float64Array(length);
}

export function concatenate(parts: readonly Float64Array[]): Float64Array {
  const whole = new Float64Array(parts.reduce((length, part) => length + part.length, 0));
  let start = 0;
  for (const part of parts) {
    whole.set(part, start);
    start += part.length;
  }
  return whole;
}

export function indices(count: number): number[] {
  return Array.from({ length: count }, (_, index) => index);
}

/** A matrix whose rows are `width` long, by columns. */
export function transposed(matrix: Float64Array, width: number): Float64Array {
  const height = matrix.length / width;
  const byColumn = new Float64Array(matrix.length);
  for (let row = 0; row < height; row++)
    for (let column = 0; column < width; column++) byColumn[column * height + row] = matrix[row * width + column];
  return byColumn;
}

/** The product of a vector with the leading rows and columns of a symmetric matrix, given as its lower triangle. */
export function timesSymmetric(lower: Float64Array, stride: number, vector: Float64Array, size: number): Float64Array {
  const product = new Float64Array(vector.length);
  for (let i = 0; i < size; i++) {
    product[i] = dot(lower, i * stride, vector, 0, i + 1);
    addScaled(product, 0, lower, i * stride, vector[i], i);
  }
  return product;
}
