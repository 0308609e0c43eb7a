// Functions cannot cross between threads, so a problem travels without them and finds them again by name.
import { builtInFamilies, familyFrom } from "../../families/index.ts";
import { keyOf, shapeNamer } from "../../ir/prior.ts";
import type { CurveProblem, Predictor, Problem } from "../../ir/problem.ts";
import { builtInPriors } from "../../priors/index.ts";
import { ramps } from "../../priors/ramps.ts";

type PortableCurve = Omit<CurveProblem, "structure" | "nameShape">;

export interface PortableProblem extends Omit<Problem, "predictors" | "family"> {
  predictors: (Omit<Predictor, "curves"> & { curves: PortableCurve[] })[];
}

const builtIn = ({ prior }: PortableCurve) => [...builtInPriors, ramps].find((candidate) => keyOf(candidate) === prior);

export function isPortable({ predictors, family }: Problem): boolean {
  return (
    builtInFamilies.some(({ name }) => name === family.name) && predictors.every(({ curves }) => curves.every(builtIn))
  );
}

/** An engine reads only these of an input's scale. The rest take a sort of the rows. */
const packCurve = ({
  structure: _structure,
  nameShape: _nameShape,
  scales,
  ...curve
}: CurveProblem): PortableCurve => ({
  ...curve,
  scales: scales.map(({ min, max, spread, occupied }) => ({ min, max, spread, occupied })),
});

export function pack({ predictors, family: _family, ...rest }: Problem): PortableProblem {
  return {
    ...rest,
    predictors: predictors.map((predictor) => ({ ...predictor, curves: predictor.curves.map(packCurve) })),
  };
}

function unpackCurve(curve: PortableCurve): CurveProblem {
  const prior = builtIn(curve)!;
  return {
    ...curve,
    structure: prior.structure(curve.context),
    nameShape: shapeNamer(prior, curve.inputs.length, curve.forms),
  };
}

export function unpack({ predictors, ...rest }: PortableProblem): Problem {
  return {
    ...rest,
    predictors: predictors.map((predictor) => ({ ...predictor, curves: predictor.curves.map(unpackCurve) })),
    family: familyFrom(rest.familyUse, builtInFamilies),
  };
}
