import { addScaled, concatenate, dot, newVector } from "./vectors.ts";

// These work on the upper triangle A of the rows after k, where row k holds v. Two rows at a time share each load.

/** image ← A v */
function multiplyTrailing(work: Float64Array, size: number, k: number, image: Float64Array): void {
  const length = size - k - 1;
  const start = k * size + k + 1;
  image.fill(0);
  let i = 0;
  for (; i + 1 < length; i += 2) {
    const upper = start + (i + 1) * size;
    const lower = upper + size;
    const a = work[start + i];
    const b = work[start + i + 1];
    let first = work[upper + i] * a + work[upper + i + 1] * b;
    let second = work[upper + i + 1] * a + work[lower + i + 1] * b;
    for (let j = i + 2; j < length; j++) {
      const above = work[(upper + j) | 0];
      const below = work[(lower + j) | 0];
      const reflected = work[(start + j) | 0];
      first += above * reflected;
      second += below * reflected;
      image[j] += above * a + below * b;
    }
    image[i] += first;
    image[i + 1] += second;
  }
  if (i < length) image[i] += work[size * size - 1] * work[start + i];
}

/** A ← A − v imageᵀ − image vᵀ */
function updateTrailing(work: Float64Array, size: number, k: number, image: Float64Array): void {
  const length = size - k - 1;
  const start = k * size + k + 1;
  for (let i = 0; i < length; i += 2) {
    const upper = start + (i + 1) * size;
    const lower = upper + size;
    const a = work[start + i];
    const p = image[i];
    work[upper + i] -= 2 * a * p;
    if (i + 1 === length) return;
    const b = work[start + i + 1];
    const q = image[i + 1];
    for (let j = i + 1; j < length; j++) {
      const reflected = work[(start + j) | 0];
      const imaged = image[j];
      work[(upper + j) | 0] -= a * imaged + p * reflected;
      work[(lower + j) | 0] -= b * imaged + q * reflected;
    }
  }
}

/**
 * A symmetric matrix as Q T Qᵀ, by Householder reflections. Systems in I + cT then cost linear time for any c.
 * T's off-diagonal is made positive, so that Q is Lanczos's basis and moves continuously with the matrix.
 */
export class Tridiagonal {
  readonly diagonal: Float64Array;
  /** Entry i joins rows i − 1 and i. */
  readonly offDiagonal: Float64Array;
  /** Row k holds reflection k right of the diagonal, scaled so that the reflection is I − v vᵀ. The diagonal is 0. */
  private readonly reflections: Float64Array;
  /** For even k, entry k is the product of reflections k and k + 1. */
  private readonly overlaps: Float64Array;
  private readonly signs: Float64Array;

  constructor(
    symmetric: Float64Array,
    readonly size: number,
  ) {
    const work = (this.reflections = symmetric.slice());
    this.diagonal = newVector(size);
    this.offDiagonal = newVector(size);
    this.signs = newVector(size).fill(1);
    const image = newVector(size);
    for (let k = 0; k < size; k++) {
      this.diagonal[k] = work[k * size + k];
      work[k * size + k] = 0;
      const length = size - k - 1;
      const start = k * size + k + 1;
      const norm = Math.sqrt(dot(work, start, work, start, length));
      if (norm < 1e-140) {
        work.fill(0, start, start + length);
        continue;
      }
      const signed = work[start] < 0 ? -norm : norm;
      this.offDiagonal[k + 1] = norm;
      this.signs[k + 1] = -Math.sign(signed) * this.signs[k];
      work[start] += signed;
      const scale = 1 / Math.sqrt(signed * work[start]);
      for (let i = 0; i < length; i++) work[start + i] *= scale;

      multiplyTrailing(work, size, k, image);
      addScaled(image, 0, work, start, -dot(image, 0, work, start, length) / 2, length);
      updateTrailing(work, size, k, image);
    }
    this.overlaps = newVector(size);
    for (let k = 0, at = 1; k + 1 < size; k += 2, at += 2 * size + 2)
      this.overlaps[k] = dot(work, at, work, at + size, size - k - 1);
  }

  /** vector ← Qᵀ vector */
  rotate(vector: Float64Array, start: number): void {
    for (let k = 0; k + 1 < this.size; k += 2) this.#reflect(k, vector, start, false);
    this.#flip(vector, start);
  }

  /** vector ← Q vector, which is 0 past its entry `last` */
  rotateBack(vector: Float64Array, start: number, last = this.size): void {
    this.#flip(vector, start);
    for (let k = Math.min(last, this.size - 2) & ~1; k >= 0; k -= 2) this.#reflect(k, vector, start, true);
  }

  #flip(vector: Float64Array, start: number): void {
    for (let i = 1; i < this.size; i++) vector[start + i] *= this.signs[i];
  }

  /** Applies reflections k and k + 1, which share each pass over the vector. */
  #reflect(k: number, vector: Float64Array, start: number, isBack: boolean): void {
    const { size, reflections } = this;
    const upper = k * size;
    const lower = upper + size;
    let first = 0;
    let second = 0;
    for (let i = k + 1; i < size; i++) {
      const value = vector[(start + i) | 0];
      first += reflections[(upper + i) | 0] * value;
      second += reflections[(lower + i) | 0] * value;
    }
    if (isBack) first -= second * this.overlaps[k];
    else second -= first * this.overlaps[k];
    for (let i = k + 1; i < size; i++)
      vector[(start + i) | 0] -= first * reflections[(upper + i) | 0] + second * reflections[(lower + i) | 0];
  }
}

export type TridiagonalForm = Pick<Tridiagonal, "size" | "diagonal" | "offDiagonal" | "rotate" | "rotateBack">;

/** The form of a block-diagonal matrix, from those of its blocks. */
export function blockDiagonal(blocks: readonly Tridiagonal[]): TridiagonalForm {
  const diagonal = concatenate(blocks.map((block) => block.diagonal));
  const eachBlock = (method: "rotate" | "rotateBack") => (vector: Float64Array, start: number) => {
    for (let i = 0, at = start; i < blocks.length; at += blocks[i++].size) blocks[i][method](vector, at);
  };
  return {
    size: diagonal.length,
    diagonal,
    offDiagonal: concatenate(blocks.map((block) => block.offDiagonal)),
    rotate: eachBlock("rotate"),
    rotateBack: eachBlock("rotateBack"),
  };
}
