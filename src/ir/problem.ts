import type { Distribution } from "./distributions.ts";
import type { Family } from "./family.ts";
import type { Hyperparameters, InputScale, Structure } from "./prior.ts";

/** A positive parameter. Its `step` is what it adds to the plan. */
export type Hyper = { name: string } & (
  | { step: "fixed"; value: number }
  | {
      step: "slice" | "eb";
      /** Under `eb` this only says where the search starts. */
      prior: Distribution;
      /** Whether the prior is on the parameter's square root. */
      onRoot: boolean;
    }
);

export interface Normal {
  mean: number;
  sd: number;
}

export interface CurveRows {
  /** Labels are given as their index. */
  inputs: Float64Array[];
  multiplier?: Float64Array;
  /** The curve applies only to rows where `codes` holds `level`. */
  only?: { codes: Float64Array; level: number };
}

export interface CurveProblem extends CurveRows {
  label: string;
  structure: Structure;
  scales: InputScale[];
  amplitude: Hyper;
  /** The other hyperparameters, which change the curve's shape. */
  shape: Hyper[];
  nameShape(values: readonly number[]): Hyperparameters;
}

/** The prior on coefficients θ, under which R θ − `means` is standard normal. */
export interface JointNormal {
  /** R, by rows. */
  root: Float64Array;
  means: Float64Array;
  /** Of the precision RᵀR. */
  logDeterminant: number;
}

export interface LinearProblem {
  /** The intercept, if any, is first and has no column. */
  columns: (Float64Array | undefined)[];
  /** Each coefficient multiplies its column less this. */
  centres: number[];
  prior: JointNormal;
}

export interface Likelihood {
  family: Family;
  /** Each row's trials or weight. */
  sizes?: Float64Array;
  parameters: Hyper[];
  /** Predictors from which to climb, where the likelihood may have several modes. */
  start?: Float64Array;
}

/** A model bound to its data: all that an engine sees. */
export interface Problem {
  response: Float64Array;
  offset?: Float64Array;
  weights?: Float64Array;
  linear: LinearProblem;
  curves: CurveProblem[];
  /** For any family but the Gaussian. `noise` is then fixed at 1. */
  likelihood?: Likelihood;
  noise: Hyper;
}

export interface Sampling {
  chains: number;
  draws: number;
  warmup: number;
  seed: number;
  /** Sweeps for each kept draw. Left out, it is raised as far as mixing needs. */
  thin?: number;
}

/** The values in the rows that are, or are not, of one level. */
export function inLevel(
  values: Float64Array,
  { codes, level }: NonNullable<CurveRows["only"]>,
  are: boolean,
): Float64Array {
  const kept = new Float64Array(values.length);
  let count = 0;
  for (let row = 0; row < values.length; row++) if ((codes[row] === level) === are) kept[count++] = values[row];
  return kept.slice(0, count);
}

/** The inputs of the rows that a curve applies to. */
export function ownInputs({ inputs, only }: CurveRows): Float64Array[] {
  return only ? inputs.map((input) => inLevel(input, only, true)) : inputs;
}
