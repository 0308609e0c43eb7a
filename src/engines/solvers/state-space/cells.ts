// A Markov curve that is held at two points in each cell.
import { type Hyperparameters, type MarkovStructure, type Matrix } from "../../../ir/prior.ts";
import { covarianceOffChord, stateCovariance } from "../../../ir/structure.ts";
import { lastAtMost, mean, sum } from "../../../math/statistics.ts";
import { indices } from "../../../math/vectors.ts";
import type { SiteSums } from "../../statistics/sums.ts";

type Step = ReturnType<MarkovStructure["step"]>;

/** Many bends are taken in this many runs, each at its mean. That leaves out under a thousandth of their variance. */
const MOST_RUNS = 16;

/** The steps through all the bends that lie after one point, up to another, as one. Noise comes only at a bend. */
export function stepThrough(bends: Float64Array, from: number, to: number, stepOf: (gap: number) => Step): Step {
  const order = stepOf(1).transition.length;
  const size = order * order;
  const rows = indices(order);
  const [transition, noise, half] = [0, 1, 2].map(() => new Float64Array(size));
  for (const i of rows) transition[i * (order + 1)] = 1;
  // product = (by × matrix)ᵀ, so doing it twice gives by × matrix × byᵀ.
  const apply = (by: Matrix, matrix: Float64Array, product: Float64Array) => {
    for (let i = 0; i < order; i++) {
      for (let j = 0; j < order; j++) {
        let total = 0;
        for (let k = 0; k < order; k++) total += by[i][k] * matrix[k * order + j];
        product[j * order + i] = total;
      }
    }
  };
  const [first, end] = [from, to].map((point) => lastAtMost(bends, point) + 1);
  const stride = Math.ceil((end - first) / MOST_RUNS);
  for (let bend = first, at = from; at < to; bend += stride) {
    const run = bends.subarray(Math.min(end, bend), Math.min(end, bend + stride));
    const next = run.length > 0 ? mean(run) : to;
    const step = stepOf(next - at);
    at = next;
    apply(step.transition, noise, half);
    apply(step.transition, half, noise);
    apply(step.transition, transition, half);
    for (let i = 0; i < order; i++) {
      for (let j = 0; j < order; j++) {
        transition[i * order + j] = half[j * order + i];
        noise[i * order + j] += run.length * step.noise[i][j];
      }
    }
  }
  const asRows = (matrix: Float64Array) => rows.map((i) => rows.map((j) => matrix[i * order + j]));
  return { transition: asRows(transition), noise: asRows(noise) };
}

const formOf = (matrix: Matrix, vector: readonly number[]) =>
  sum(matrix.map((row, i) => vector[i] * sum(row.map((entry, j) => entry * vector[j]))));

/** The prior variance of the curve's distance from a chord, halfway along that. `from` is measured from the chain's start. */
function sagOf(structure: MarkovStructure, hyper: Hyperparameters, from: number, length: number): number {
  const { transition, noise } = structure.step(length / 2, hyper);
  const atMiddle = transition[0].map((entry, i) => Number(i === 0) - entry / 2);
  const atStart = atMiddle.map((_, j) => sum(atMiddle.map((own, i) => own * transition[i][j])) - Number(j === 0) / 2);
  return formOf(noise, atMiddle) + noise[0][0] / 4 + formOf(stateCovariance(structure, hyper, from), atStart);
}

/** The weighted variance of the error in taking the curve as straight within each cell. */
export function chordError({ sites, weights }: SiteSums, structure: MarkovStructure, hyper: Hyperparameters): number {
  const {
    coordinates: [points],
    bends,
    chords = [],
  } = sites;
  let error = 0;
  for (const site of chords) {
    const from = points[site];
    const to = points[site + 1];
    const sag = bends
      ? covarianceOffChord(
          structure,
          (to - from) / 2,
          (to - from) / 2,
          to - from,
          1 + lastAtMost(bends, to) - lastAtMost(bends, from),
        )
      : sagOf(structure, hyper, from - points[0], to - from);
    error += (weights[site] + weights[site + 1]) * sag;
  }
  return error;
}
