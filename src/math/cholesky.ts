import { LogProduct } from "./log-product.ts";
import { addScaled, dot } from "./vectors.ts";

// A symmetric matrix or its factor L is the lower triangle of a row-major square, `stride` wide.

/** Added to a diagonal, as a share of it, so that rounding cannot make collinear columns indefinite. */
export const JITTER = 1e-13;

/**
 * Factors the leading `size` rows in place, and returns their log determinant: NaN unless positive definite.
 * Any rows from there to `stride` are right-hand sides, and come back solved against L.
 */
export function cholesky(matrix: Float64Array, size: number, stride = size): number {
  const determinant = new LogProduct();
  for (let j = 0; j < size; j++) {
    const row = j * stride;
    const pivot = matrix[row + j] - dot(matrix, row, matrix, row, j);
    if (!(pivot > 0)) return NaN;
    const root = Math.sqrt(pivot);
    matrix[row + j] = root;
    const inverse = 1 / root;
    for (let below = row + stride; below < stride * stride; below += stride) {
      matrix[below + j] = (matrix[below + j] - dot(matrix, below, matrix, row, j)) * inverse;
    }
    determinant.multiply(pivot);
  }
  return determinant.value;
}

/** vector ← L⁻¹ vector */
export function solveLower(factor: Float64Array, size: number, vector: Float64Array, stride = size): void {
  for (let i = 0; i < size; i++) {
    vector[i] = (vector[i] - dot(factor, i * stride, vector, 0, i)) / factor[i * stride + i];
  }
}

/** vector ← Lᵀ vector */
export function multiplyUpper(factor: Float64Array, size: number, vector: Float64Array, stride = size): void {
  for (let i = 0; i < size; i++) {
    addScaled(vector, 0, factor, i * stride, vector[i], i);
    vector[i] *= factor[i * stride + i];
  }
}

/** vector ← L⁻ᵀ vector */
export function solveUpper(factor: Float64Array, size: number, vector: Float64Array, stride = size): void {
  for (let i = size - 1; i >= 0; i--) {
    vector[i] /= factor[i * stride + i];
    addScaled(vector, 0, factor, i * stride, -vector[i], i);
  }
}

/**
 * The Cholesky factor of a covariance, from its variances and then its canonical partial correlations, row by row
 * (Lewandowski, Kurowicka and Joe, 2009). Any values in (−1, 1) give a valid one.
 */
export function rootOfCovariance(parameters: ArrayLike<number>, size: number, root: Float64Array): Float64Array {
  for (let i = 0, at = size; i < size; i++) {
    let left = Math.sqrt(parameters[i]);
    for (let j = 0; j < i; j++) {
      const partial = parameters[at++];
      root[i * size + j] = partial * left;
      left *= Math.sqrt(1 - partial * partial);
    }
    root[i * size + i] = left;
  }
  return root;
}
