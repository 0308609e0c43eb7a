import type { Constrained } from "./constraint.ts";
import type { ResponseLevel } from "./family.ts";
import type { LinkName } from "./links.ts";
import type { Expression } from "./model.ts";
import type { Arguments, Form } from "./prior.ts";
import type { Range } from "./ranges.ts";

export const COLUMN_KINDS = ["number", "boolean", "date", "text"] as const;
export type ColumnKind = (typeof COLUMN_KINDS)[number];

export const DATE_ORDERS = ["dmy", "mdy", "ymd"] as const;
export type DateOrder = (typeof DATE_ORDERS)[number];

/** What was guessed of a whole file. */
export interface Guesses {
  encoding?: string;
  decimal?: "." | ",";
}

/** Where a column of dates gets its local time. */
export interface Clock {
  timezone?: string;
  /** Without a zone, each stamp has its own offset from UTC. This is the commonest, in days, for those with none. */
  offset: number;
}

/** How one of the data's columns was read. */
export interface ColumnReading {
  name: string;
  kind: ColumnKind;
  /** How its cells were understood, in words. */
  reading: string;
}

export interface ColumnUse extends ColumnReading {
  /** Its mean, or its commonest label. Questions hold a column here unless told otherwise. */
  typical: number | string;
  /** For all but labels, its least and greatest values. */
  range?: [number, number];
  /** What its cells were read with, for new ones that leave it open. */
  decimal?: "." | ",";
  dates?: DateOrder;
  /** Its currency or percent sign. */
  unit?: string;
  /** Dates without one are read in UTC, whatever their offsets. */
  clock?: Clock;
  /** Whether labels that differ only in case must be kept apart. */
  keepsCase?: boolean;
}

export interface Factor {
  label: string;
  expression: Expression;
  /** The reference level comes first. */
  levels: string[];
  /** For a random term's labels, the other columns that have one value in each. */
  determines?: string[];
}

export interface Level {
  factor: number;
  level: number;
}

/** An expression times the indicators of some levels. With neither, it is the intercept's column. */
export interface Product {
  expression?: Expression;
  indicators?: Level[];
}

export interface NamedProduct extends Product {
  name: string;
}

export const isIntercept = ({ expression, indicators }: Product) => !expression && !indicators;

/** A term of a parameter's predictor has that parameter's place among the family's. One of the mean's has none. */
export interface OfPredictor {
  parameter?: number;
}

export interface Coefficient extends NamedProduct, OfPredictor {
  fixed?: number;
  /** Its column's mean over the fitted rows. */
  mean?: number;
  /** For a column that earlier ones nearly determine, its slope on each: see `ConditionedColumns`. */
  overlaps?: number[];
  /** For a product with curves' inputs, the part that each curve was fitted with. */
  lower?: LowerPower[];
}

/** Where a predictor's intercept is among some coefficients, or −1. */
export function interceptOf(coefficients: readonly Coefficient[], parameter?: number): number {
  return coefficients.findIndex((own) => own.parameter === parameter && isIntercept(own));
}

/** Curves that hold part of a product while it is fitted, so that no prior depends on where a column has its zero. */
export interface LowerTerm {
  /** One curve, or one for each level of `by=`. */
  curves: number[];
  amount: number;
}

export type LowerPower = LowerTerm & Record<"input" | "shift" | "power" | "mean", number>;

export const heldAt = ({ amount, shift, power, mean }: LowerPower, x: number) => amount * ((x + shift) ** power - mean);

export interface CurveDesign extends OfPredictor {
  label: string;
  prior: string;
  args: Arguments;
  forms?: readonly Form[];
  inputs: Expression[];
  dates: boolean[];
  /** The inputs' ranges over all the fitted rows, and over this curve's own. */
  domain: Range[];
  range: Range[];
  period?: number;
  constrained?: Constrained;
  multiplier?: Expression;
  /** Random slopes on a factor multiply these too. */
  indicators?: Level[];
  /** The multiplier was fitted less each amount times those curves' own multiplier, which is 1 if they have none. */
  lower?: LowerTerm[];
  /** For one of the curves of a term with `by=`, the levels that it applies to. */
  by?: { term: string; levels: Level[] };
  /** For a prior on labels, the factor that has them. */
  factor?: number;
  /** For one column of (columns | group): its place among the `width` curves in a row that are correlated. */
  effect?: { group: string; column: string; place: number; width: number };
  /** The factor whose labels each have a curve of their own. */
  within?: number;
  /** Whether it stands for correlated errors. */
  isErrors?: boolean;
  /** The coefficients that take the curve's mean, each with its sign. With none, the curve is not centred. */
  meanGoesTo: { coefficient: number; sign: number }[];
}

/** The factor by whose labels a term is random, if it is. */
export const groupOf = ({ factor, within }: CurveDesign) => factor ?? within;

/** Finds a family again: its name, any link other than its own, and an ordered response's levels. */
export interface FamilyUse {
  family: string;
  link?: LinkName;
  levels?: ResponseLevel[];
}

/** The family's parameters that have predictors, in the order of their terms. */
export function predictedParameters({ coefficients, curves }: Design): number[] {
  return [...new Set([...coefficients, ...curves].flatMap(({ parameter }) => parameter ?? []))];
}

/** A model with everything that it learned from the data's columns frozen, so that it replays on new rows. */
export interface Design extends FamilyUse {
  response: Expression;
  /** The response as a number: for a named event, whether it happened. */
  outcome: Expression;
  trials?: Expression;
  /** For a yes/no response, the outcome that counts as 1. */
  event?: string;
  columns: ColumnUse[];
  factors: Factor[];
  coefficients: Coefficient[];
  curves: CurveDesign[];
  /** Combinations of levels that a product has, and no fitted row. */
  emptyCells?: NamedProduct[];
  offsets: Expression[];
  weights?: Expression;
  /** The codes for a missing value, if not the usual ones. */
  missing?: string[];
  guessed?: Guesses;
}

export interface RowCount {
  used: number;
  dropped: number;
  /** Why rows were dropped, with the first few of each kind, counted from 1. */
  reasons: { reason: string; count: number; rows: number[] }[];
}

export interface PlannedPrior {
  name: string;
  /** A distribution, a number or "eb". */
  prior: string;
  default: boolean;
}

export interface PlannedBlock {
  step: "conjugate" | "slice" | "empirical-bayes" | "metropolis" | "hamiltonian" | "smoother";
  parameters: string[];
  method: string;
}

/** Every prior as resolved, and the block that each free parameter belongs to. */
export interface Plan {
  priors: PlannedPrior[];
  blocks: PlannedBlock[];
  /** Those that a fit took for speed, each with the bound that allowed it. */
  approximations?: string[];
}
