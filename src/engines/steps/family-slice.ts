import type { Random } from "../../math/random.ts";
import { type Correction, type Evaluated, evaluated } from "./correction.ts";
import type { Place, PseudoTarget } from "./pseudo-target.ts";
import type { RowLikelihood } from "./row-likelihood.ts";
import type { SpreadAxis } from "./spread-axis.ts";

/** What the steps for a likelihood that is not Gaussian work with, once tuning is over. */
export interface TunedFamily {
  likelihood: RowLikelihood;
  pseudoTarget: PseudoTarget;
  centre: Float64Array;
  /**
   * The intercept's slope on each parameter's coordinate, where they are correlated. A state holds the intercept less that
   * shift, so that a frozen working likelihood still fits it when the parameters move.
   */
  lean?: number[];
  /** Present if the mean's working likelihood follows the family's spread. */
  spread?: SpreadAxis;
}

/** How far the intercept lies above a state's, at some coordinates of the parameters. */
export function shiftAt({ pseudoTarget, lean = [] }: TunedFamily, at: readonly number[]): number {
  return lean.reduce((total, slope, i) => total + slope * (at[i] - pseudoTarget.components[0].at[i]), 0);
}

/** A slice step on a family's own parameters, given the states. `correction` is the mean's. */
export function familySlice(family: TunedFamily, correction: Correction, present: Evaluated, random: Random): void {
  const { likelihood, pseudoTarget, lean } = family;
  const { coordinates } = likelihood;
  const [rows] = present.predictors;
  const heightOf = ({ at }: Place, { kernel, constant, shift }: Evaluated) =>
    coordinates.logPrior(at) + kernel + constant + correction.priorGain(correction.state, shift);
  let tried = present;
  const logTarget = (place: Place) => {
    coordinates.write(present.parameters, place.at);
    const shift = shiftAt(family, place.at);
    const shifted = lean ? correction.shiftedBy(shift - present.shift) : rows;
    tried = evaluated(likelihood, { ...present, predictors: present.predictors.with(0, shifted) }, shift);
    const height = heightOf(place, tried);
    return height < Infinity ? height : -Infinity;
  };
  const from = { index: 0, at: coordinates.read(present.parameters) };
  if (!pseudoTarget.slice(from, heightOf(from, present), logTarget, random))
    return coordinates.write(present.parameters, from.at);
  if (lean) rows.set(tried.predictors[0]);
  ({ kernel: present.kernel, constant: present.constant, shift: present.shift } = tried);
  correction.followSpread();
}
