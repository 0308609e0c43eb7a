import type { Distribution } from "./distributions.ts";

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

/** How a response is distributed about its linear predictor. */
export interface Family {
  name: string;
  link: Link;
  discrete: boolean;
  /** Where a row's size comes from. Otherwise it is 1. */
  size?: "trials" | "weights";
  /** At most two. `root` names a parameter's square root, which its default prior is then on. */
  parameters: readonly { name: string; root?: string; default(sd: number): Distribution }[];
  /** What a response must be, if this one is not. */
  refuses?(y: number, size: number): string | undefined;
  /** A first guess at a row's predictor, from its response alone. */
  start(y: number, size: number): number;
  /** The terms of the log density that depend on the predictor. */
  logKernel: OfRow;
  /** Their sum over the rows, if there is a faster way than one by one. */
  sumKernel?(y: Float64Array, predictors: Float64Array): number;
  /** The other terms. The sampler takes them at size 1 and, for a continuous family, at y = 0. */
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
