// Functions cannot cross between threads, so a problem travels without them and finds them again by name.
import { familyNamed } from "../../families/index.ts";
import type { CurveDesign, Design } from "../../ir/design.ts";
import { keyOf, shapeNamer } from "../../ir/prior.ts";
import type { CurveProblem, Likelihood, Problem } from "../../ir/problem.ts";
import { builtInPriors } from "../../priors/index.ts";

export interface PortableProblem extends Omit<Problem, "curves" | "likelihood"> {
  curves: (Omit<CurveProblem, "structure" | "nameShape"> & { design: CurveDesign })[];
  likelihood?: Omit<Likelihood, "family"> & { family: string };
}

const builtIn = ({ prior }: CurveDesign) => builtInPriors.find((candidate) => keyOf(candidate) === prior);

export function isPortable({ curves }: Design): boolean {
  return curves.every(builtIn);
}

export function pack({ curves, likelihood, ...rest }: Problem, design: Design): PortableProblem {
  return {
    ...rest,
    curves: curves.map(({ structure: _structure, nameShape: _nameShape, ...curve }, i) => ({
      ...curve,
      design: design.curves[i],
    })),
    likelihood: likelihood && { ...likelihood, family: likelihood.family.name },
  };
}

export function unpack({ curves, likelihood, ...rest }: PortableProblem): Problem {
  return {
    ...rest,
    curves: curves.map(({ design, ...curve }) => {
      const prior = builtIn(design)!;
      return {
        ...curve,
        structure: prior.structure({ args: design.args, inputs: design.domain }),
        nameShape: shapeNamer(prior, design.inputs.length),
      };
    }),
    likelihood: likelihood && { ...likelihood, family: familyNamed(likelihood.family) },
  };
}
