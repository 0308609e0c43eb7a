// Functions cannot cross between threads, so a problem travels without them and finds them again by name.
import { familyNamed } from "../../families/index.ts";
import type { CurveDesign, Design } from "../../ir/design.ts";
import { keyOf, shapeNamer } from "../../ir/prior.ts";
import type { CurveProblem, Predictor, Problem } from "../../ir/problem.ts";
import { builtInPriors } from "../../priors/index.ts";

type PortableCurve = Omit<CurveProblem, "structure" | "nameShape"> & { design: CurveDesign };

export interface PortableProblem extends Omit<Problem, "predictors" | "family"> {
  predictors: (Omit<Predictor, "curves"> & { curves: PortableCurve[] })[];
  family: string;
}

const builtIn = ({ prior }: CurveDesign) => builtInPriors.find((candidate) => keyOf(candidate) === prior);

export function isPortable({ curves }: Design): boolean {
  return curves.every(builtIn);
}

export function pack({ predictors, family, ...rest }: Problem, design: Design): PortableProblem {
  const packCurve = ({ structure: _structure, nameShape: _nameShape, ...curve }: CurveProblem, i: number) => ({
    ...curve,
    design: design.curves[i],
  });
  return {
    ...rest,
    predictors: predictors.map((predictor) => ({ ...predictor, curves: predictor.curves.map(packCurve) })),
    family: family.name,
  };
}

function unpackCurve({ design, ...curve }: PortableCurve): CurveProblem {
  const prior = builtIn(design)!;
  return {
    ...curve,
    structure: prior.structure({ args: design.args, inputs: design.domain }),
    nameShape: shapeNamer(prior, design.inputs.length),
  };
}

export function unpack({ predictors, family, ...rest }: PortableProblem): Problem {
  return {
    ...rest,
    predictors: predictors.map((predictor) => ({ ...predictor, curves: predictor.curves.map(unpackCurve) })),
    family: familyNamed(family),
  };
}
