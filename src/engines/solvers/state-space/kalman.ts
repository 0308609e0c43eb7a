// A backward information filter and its forward sampler, for a state of up to three numbers.
//
// The chain is state[i] = A[i] state[i − 1] + Σ g ε over independent standard normal ε. Going backwards, each ε is
// integrated out in turn, which needs no inverse: near ties, singular noise and a nearly flat start are all safe.
// The state is padded to three and written out, which keeps it in registers. A shorter one skips the third number.

import { LogProduct } from "../../../math/log-product.ts";
import { addScaled, dot } from "../../../math/vectors.ts";

export const ORDER = 3;
const CELLS = ORDER * ORDER;
/** For each ε: its loading g scaled by its posterior sd, then the information h that the state holds about it. */
export const GAIN_SIZE = 2 * ORDER;

export interface StateSpaceModel {
  sites: number;
  /** The state's true length. */
  order: number;
  /** A[i], by rows. */
  transitions: Float64Array;
  /** The g of every site after the first. */
  loadings: Float64Array;
  /** Site i owns the ε from `firsts[i]` to `firsts[i + 1]`. The start owns the first `order`. */
  firsts: Int32Array;
}

/** Fills `gains`, and returns the log determinant. Zero weights give the prior. */
export function filterGains(
  { sites, order, transitions: A, loadings, firsts }: StateSpaceModel,
  start: Float64Array,
  startScale: number,
  stepScale: number,
  weights: Float64Array,
  gains: Float64Array,
): number {
  // The information about the state from this site and those after it.
  let p00 = 0;
  let p01 = 0;
  let p02 = 0;
  let p11 = 0;
  let p12 = 0;
  let p22 = 0;
  const determinant = new LogProduct();
  for (let site = sites - 1; site >= 0; site--) {
    p00 += weights[site];
    const source = site > 0 ? loadings : start;
    const scale = site > 0 ? stepScale : startScale;
    for (let k = firsts[site], end = firsts[site + 1]; k < end; k++) {
      const g0 = scale * source[ORDER * k];
      const g1 = scale * source[ORDER * k + 1];
      const g2 = scale * source[ORDER * k + 2];
      const h0 = p00 * g0 + p01 * g1 + p02 * g2;
      const h1 = p01 * g0 + p11 * g1 + p12 * g2;
      const h2 = p02 * g0 + p12 * g1 + p22 * g2;
      const precision = 1 + g0 * h0 + (g1 * h1 + g2 * h2);
      const variance = 1 / precision;
      p00 -= h0 * h0 * variance;
      p01 -= h0 * h1 * variance;
      p02 -= h0 * h2 * variance;
      p11 -= h1 * h1 * variance;
      p12 -= h1 * h2 * variance;
      p22 -= h2 * h2 * variance;
      const sd = Math.sqrt(variance);
      const at = GAIN_SIZE * k;
      gains[at] = g0 * sd;
      gains[at + 1] = g1 * sd;
      gains[at + 2] = g2 * sd;
      gains[at + 3] = h0 * sd;
      gains[at + 4] = h1 * sd;
      gains[at + 5] = h2 * sd;
      determinant.multiply(precision);
    }
    // P ← Aᵀ P A
    const at = CELLS * site;
    const a00 = A[at];
    const a01 = A[at + 1];
    const a10 = A[at + 3];
    const a11 = A[at + 4];
    const a20 = order > 2 ? A[at + 6] : 0;
    const a21 = order > 2 ? A[at + 7] : 0;
    const b00 = p00 * a00 + p01 * a10 + p02 * a20;
    const b10 = p01 * a00 + p11 * a10 + p12 * a20;
    const b01 = p00 * a01 + p01 * a11 + p02 * a21;
    const b11 = p01 * a01 + p11 * a11 + p12 * a21;
    let b20 = 0;
    let b21 = 0;
    if (order > 2) {
      const a02 = A[at + 2];
      const a12 = A[at + 5];
      const a22 = A[at + 8];
      const b02 = p00 * a02 + p01 * a12 + p02 * a22;
      const b12 = p01 * a02 + p11 * a12 + p12 * a22;
      const b22 = p02 * a02 + p12 * a12 + p22 * a22;
      b20 = p02 * a00 + p12 * a10 + p22 * a20;
      b21 = p02 * a01 + p12 * a11 + p22 * a21;
      p02 = a02 * b00 + a12 * b10 + a22 * b20;
      p12 = a02 * b01 + a12 * b11 + a22 * b21;
      p22 = a02 * b02 + a12 * b12 + a22 * b22;
    }
    p00 = a00 * b00 + a10 * b10 + a20 * b20;
    p01 = a01 * b00 + a11 * b10 + a21 * b20;
    p11 = a01 * b01 + a11 * b11 + a21 * b21;
  }
  return determinant.value;
}

/** Carries one column of products with the sites backwards, leaving its product with each ε. */
export function filterColumn(
  { sites, order, transitions: A, firsts }: StateSpaceModel,
  gains: Float64Array,
  products: Float64Array,
  start: number,
  whitened: Float64Array,
  to: number,
): void {
  let s0 = 0;
  let s1 = 0;
  let s2 = 0;
  for (let site = sites - 1; site >= 0; site--) {
    s0 += products[start + site];
    for (let k = firsts[site], end = firsts[site + 1]; k < end; k++) {
      const at = GAIN_SIZE * k;
      let along = gains[at] * s0 + gains[at + 1] * s1;
      if (order > 2) s2 -= gains[at + 5] * (along += gains[at + 2] * s2);
      whitened[to + k] = along;
      s0 -= gains[at + 3] * along;
      s1 -= gains[at + 4] * along;
    }
    const at = CELLS * site;
    let t0 = A[at] * s0 + A[at + 3] * s1;
    let t1 = A[at + 1] * s0 + A[at + 4] * s1;
    if (order > 2) {
      t0 += A[at + 6] * s2;
      t1 += A[at + 7] * s2;
      s2 = A[at + 2] * s0 + A[at + 5] * s1 + A[at + 8] * s2;
    }
    s0 = t0;
    s1 = t1;
  }
}

/** Runs the chain forwards. `states` gets every site's value, then every first derivative, then every second. */
export function runForward(
  { sites, order, transitions: A, firsts }: StateSpaceModel,
  gains: Float64Array,
  innovations: Float64Array,
  start: number,
  states: Float64Array,
): void {
  let s0 = 0;
  let s1 = 0;
  let s2 = 0;
  for (let site = 0; site < sites; site++) {
    const from = CELLS * site;
    let t0 = A[from] * s0 + A[from + 1] * s1;
    let t1 = A[from + 3] * s0 + A[from + 4] * s1;
    if (order > 2) {
      t0 += A[from + 2] * s2;
      t1 += A[from + 5] * s2;
      s2 = A[from + 6] * s0 + A[from + 7] * s1 + A[from + 8] * s2;
    }
    s0 = t0;
    s1 = t1;
    for (let k = firsts[site + 1] - 1, first = firsts[site]; k >= first; k--) {
      const at = GAIN_SIZE * k;
      let shock = innovations[start + k] - gains[at + 3] * s0 - gains[at + 4] * s1;
      if (order > 2) s2 += gains[at + 2] * (shock -= gains[at + 5] * s2);
      s0 += gains[at] * shock;
      s1 += gains[at + 1] * shock;
    }
    states[site] = s0;
    if (order > 1) states[sites + site] = s1;
    if (order > 2) states[2 * sites + site] = s2;
  }
}

/** An innovation that moves a state by less than this share of its size cannot be told from rounding error. */
const FAINTEST = 1e-9;

/** The inverse of `runForward`. `normal` stands in for the innovations that are too faint, as between near ties. */
export function recoverInnovations(
  { sites, order, transitions, firsts }: StateSpaceModel,
  gains: Float64Array,
  states: Float64Array,
  innovations: Float64Array,
  start: number,
  normal: () => number,
): void {
  const expected = new Float64Array(ORDER);
  const left = new Float64Array(ORDER);
  const shocks = new Float64Array(ORDER);
  for (let site = 0; site < sites; site++) {
    for (let i = 0; i < order; i++) {
      expected[i] = 0;
      for (let j = 0; j < order && site > 0; j++)
        expected[i] += transitions[CELLS * site + ORDER * i + j] * states[j * sites + site - 1];
      left[i] = states[i * sites + site] - expected[i];
    }
    // The loadings are a pivoted Cholesky factor: each is largest at its pivot, where the later ones are zero.
    const first = firsts[site];
    for (let k = first, used = 0; k < firsts[site + 1]; k++) {
      const at = GAIN_SIZE * k;
      let pivot = -1;
      for (let i = 0; i < order; i++)
        if (!(used & (1 << i)) && (pivot < 0 || Math.abs(gains[at + i]) > Math.abs(gains[at + pivot]))) pivot = i;
      used |= 1 << pivot;
      const shows = Math.abs(gains[at + pivot]) > FAINTEST * Math.abs(states[pivot * sites + site]);
      const shock = (shocks[k - first] = shows ? left[pivot] / gains[at + pivot] : normal());
      for (let i = 0; i < order; i++) left[i] -= gains[at + i] * shock;
    }
    for (let k = firsts[site + 1] - 1; k >= first; k--) {
      innovations[start + k] = shocks[k - first] + dot(gains, GAIN_SIZE * k + ORDER, expected, 0, order);
      addScaled(expected, 0, gains, GAIN_SIZE * k, shocks[k - first], order);
    }
  }
}

/** The variance of each site's value when `runForward` is given standard normal innovations. */
export function forwardVariances({ sites, transitions, firsts }: StateSpaceModel, gains: Float64Array): Float64Array {
  const variances = new Float64Array(sites);
  const covariance = new Float64Array(CELLS);
  const half = new Float64Array(CELLS);
  const slice = new Float64Array(CELLS);
  const transform = (matrix: Float64Array, at: number) => {
    for (const [from, to] of [
      [covariance, half],
      [half, covariance],
    ]) {
      for (let i = 0; i < CELLS; i++) {
        const row = at + i - (i % ORDER);
        const column = ORDER * (i % ORDER);
        to[i] = matrix[row] * from[column] + matrix[row + 1] * from[column + 1] + matrix[row + 2] * from[column + 2];
      }
    }
  };
  for (let site = 0; site < sites; site++) {
    transform(transitions, CELLS * site);
    for (let k = firsts[site + 1] - 1; k >= firsts[site]; k--) {
      const loading = (i: number) => gains[GAIN_SIZE * k + Math.floor(i / ORDER)];
      for (let i = 0; i < CELLS; i++)
        slice[i] = +(i % 4 === 0) - loading(i) * gains[GAIN_SIZE * k + ORDER + (i % ORDER)];
      transform(slice, 0);
      for (let i = 0; i < CELLS; i++) covariance[i] += loading(i) * gains[GAIN_SIZE * k + (i % ORDER)];
    }
    variances[site] = covariance[0];
  }
  return variances;
}
