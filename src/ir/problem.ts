import type { Constrained } from "./constraint.ts";
import type { FamilyUse } from "./design.ts";
import type { Distribution } from "./distributions.ts";
import type { Family } from "./family.ts";
import type { Form, Hyperparameters, InputScale, PriorContext, Structure } from "./prior.ts";
import type { Range } from "./ranges.ts";

/** A parameter, which is positive unless it has a `range`. Its `step` is what it adds to the plan. */
export type Hyper = { name: string; range?: Range } & (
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
  /** Each row's label, where each label has a curve of its own. */
  within?: Float64Array;
}

export interface CurveProblem extends CurveRows {
  label: string;
  /** The prior's name, and what it made `structure` from. */
  prior: string;
  context: PriorContext;
  structure: Structure;
  /** Whether it stands for correlated errors. */
  isErrors?: boolean;
  constrained?: Constrained;
  /** Whether another prior can take its place, if the data outgrow a basis. */
  hasFiner?: boolean;
  /** For correlated effects, what each of a label's multiplies. */
  columns?: Float64Array[];
  scales: Pick<InputScale, "min" | "max" | "spread" | "occupied">[];
  /** One variance or, for correlated effects, one for each column, with their canonical partial correlations. */
  amplitudes: Hyper[];
  correlations: Hyper[];
  /** The other hyperparameters, which change the curve's shape. */
  shape: Hyper[];
  /** The values of any discrete one, whose index ends a shape. */
  forms?: readonly Form[];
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
  /** Whether the data leave some coefficient unbounded on one side, where it then has its prior's tail. */
  isSeparated?: boolean;
}

export interface Predictor {
  /** Which of the family's parameters it gives. The first predictor gives the mean, and has none. */
  parameter?: number;
  offset?: Float64Array;
  linear: LinearProblem;
  curves: CurveProblem[];
  /** Values from which to climb, where the family cannot guess them or the likelihood may have several modes. */
  start?: Float64Array;
}

/** One predictor under a Gaussian likelihood: the model's own, or a working one, whose variance is 1. */
export interface Regression extends Predictor {
  response: Float64Array;
  weights?: Float64Array;
  noise?: Hyper;
  /** For a first guess, only one run of rows in this many is summed. */
  stride?: number;
}

/** A model bound to its data: all that an engine sees. */
export interface Problem {
  family: Family;
  familyUse: FamilyUse;
  response: Float64Array;
  /** Each row's trials or weight. */
  sizes?: Float64Array;
  predictors: Predictor[];
  /** One for each of the family's, but none where a predictor gives it. */
  parameters: (Hyper | undefined)[];
  /** Whether it is a Gaussian regression, whose one parameter is σ². */
  isConjugate: boolean;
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
