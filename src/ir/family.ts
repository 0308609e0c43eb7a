import type { Distribution } from "./distributions.ts";
import { POSITIVE, type Range, unbounding } from "./ranges.ts";

export interface Link {
  name: "identity" | "logit" | "log";
  /** From the linear predictor to the mean of one trial. The identity needs nothing. */
  inverse?: (predictor: number) => number;
  /** The slope of `inverse`, where it gives this mean. */
  slopeAt(mean: number): number;
}

/** Values of a family's own parameters, in the order that it lists them. */
export type FamilyValues = ArrayLike<number>;

/** A function of one row: its response, linear predictor, and number of trials or weight. */
type OfRow = (y: number, predictor: number, size: number, values: FamilyValues) => number;

export interface FamilyParameter {
  name: string;
  /** The name of its square root, which its default prior and any predictor are then for. */
  root?: string;
  /** Left out, it is positive. */
  range?: Range;
  /** `sd` is the response's, on the scale of the link. */
  default(sd: number): Distribution;
}

/** A parameter from a predictor of its own, which is on the log or logit scale of it or of its root. */
export function parameterAt({ root, range = POSITIVE }: FamilyParameter): (predictor: number) => number {
  const map = unbounding(range);
  return root ? (predictor) => map.valueAt(predictor) ** 2 : (predictor) => map.valueAt(predictor);
}

/** How a response is distributed about its linear predictor. */
export interface Family {
  name: string;
  link: Link;
  discrete: boolean;
  /** Whether the density depends on y only through y − predictor, so that `logConstant` is free of it. */
  isLocation?: boolean;
  /** Where a row's size comes from. Otherwise it is 1. */
  size?: "trials" | "weights";
  parameters: readonly FamilyParameter[];
  /** What a response must be, if this one is not. */
  refuses?(y: number, size: number): string | undefined;
  /** A first guess at a row's predictor, from its response alone. */
  start(y: number, size: number): number;
  /** The terms of the log density that depend on the predictor. */
  logKernel: OfRow;
  /** Their sum over the rows, if there is a faster way than one by one. */
  sumKernel?(y: Float64Array, predictors: Float64Array): number;
  /** The other terms. */
  logConstant(y: number, size: number, values: FamilyValues): number;
  /** The log density's slope in the predictor, and minus its second derivative. */
  score: OfRow;
  information: OfRow;
  /** Something positive in its place, where the information can be negative. */
  positiveInformation?: OfRow;
  /** A response's variance, or something of that size where it has none. */
  variance(predictor: number, size: number, values: FamilyValues): number;
  cdf: OfRow;
}
