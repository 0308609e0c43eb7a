import type { Random } from "../../math/random.ts";
import { type Evaluated, evaluated } from "./correction.ts";
import type { Place, PseudoTarget } from "./pseudo-target.ts";
import type { RowLikelihood } from "./row-likelihood.ts";

/** A slice step on a family's own parameters, given the predictors. */
export function familySlice(likelihood: RowLikelihood, pseudoTarget: PseudoTarget, present: Evaluated, random: Random) {
  const { coordinates } = likelihood;
  const from = { index: 0, at: coordinates.read(present.parameters) };
  const heightOf = ({ at }: Place, { kernel, constant }: Evaluated) => coordinates.logPrior(at) + kernel + constant;
  let tried = present;
  const logTarget = (place: Place) => {
    coordinates.write(present.parameters, place.at);
    const height = heightOf(place, (tried = evaluated(likelihood, present)));
    return height < Infinity ? height : -Infinity;
  };
  if (pseudoTarget.slice(from, heightOf(from, present), logTarget, random)) Object.assign(present, tried);
  else coordinates.write(present.parameters, from.at);
}
