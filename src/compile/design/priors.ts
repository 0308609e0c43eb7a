// Gives every hyperparameter its prior: the one written, or a proper default that scales with the data.
import type { CurveDesign, PlannedPrior } from "../../ir/design.ts";
import { fail, quote } from "../../ir/diagnostics.ts";
import { type Distribution, distribution, isDistributionName } from "../../ir/distributions.ts";
import { labelOf, printNumber } from "../../ir/print.ts";
import { amplitudeNameOf, type DataScale, phaseOf, shapeNamer, type Structure } from "../../ir/prior.ts";
import { type CurveProblem, type CurveRows, type Hyper, ownInputs } from "../../ir/problem.ts";
import { inputScale, multiplierSize } from "../defaults/scales.ts";
import { plannedHyper } from "../plan.ts";
import type { PriorCall } from "../resolve/prior-call.ts";
import type { WrittenHyper } from "../resolve/values.ts";

/** The scale of a curve's default prior, in the response's sds. */
const AMPLITUDE_WIDTH = 2.5;

function isComplete(structure: Structure | undefined): boolean {
  const needed =
    structure &&
    { basis: ["evaluate", "variance"], kernel: ["covariance"], markov: ["start", "step"], labels: [] }[structure.kind];
  return needed?.every((name) => typeof Reflect.get(structure!, name) === "function") ?? false;
}

function resolveHyper(
  name: string,
  written: WrittenHyper | undefined,
  fallback: () => Distribution,
  defaultOnRoot: boolean,
): Hyper {
  if (written?.step === "fixed") return { name, step: "fixed", value: written.value };
  if (written?.prior) return { name, ...written, prior: written.prior };
  const prior = fallback();
  if (!isDistributionName(prior?.name) || !prior.args.every(Number.isFinite)) {
    fail(
      "prior",
      `The default prior of ${name} is not a distribution with finite arguments.`,
      undefined,
      "Write a prior for it.",
    );
  }
  return { name, step: written?.step ?? "slice", prior, onRoot: defaultOnRoot };
}

/** Collects each prior as it is resolved, for the plan. */
export class PriorBook {
  readonly entries: PlannedPrior[] = [];

  constructor(private readonly responseSd: number) {}

  /** `root` names the parameter's square root, for a prior that is on that. */
  hyper(name: string, written: WrittenHyper | undefined, fallback: () => Distribution, root?: string): Hyper {
    const hyper = resolveHyper(name, written, fallback, root !== undefined);
    this.entries.push(plannedHyper(name, root, hyper, !written));
    return hyper;
  }

  curve(design: CurveDesign, given: CurveRows, { prior, args, amplitude, shape }: PriorCall): CurveProblem {
    const { label, domain, period } = design;
    const { min, max } = domain[0];
    const repeats = period !== undefined && max - min >= period;
    const rows = repeats ? { ...given, inputs: [given.inputs[0].map((x) => phaseOf(x, min, period))] } : given;
    const scales = ownInputs(rows).map((values, i) =>
      inputScale(values, repeats ? { min, max: min + period } : domain[i]),
    );
    const data: DataScale = {
      args,
      inputs: scales,
      sd: (AMPLITUDE_WIDTH * this.responseSd) / (rows.multiplier ? multiplierSize(rows.multiplier) : 1),
      centred: design.meanGoesTo.length > 0,
    };
    const structure = prior.structure({ args, inputs: domain });
    if (!isComplete(structure) || (structure.kind === "markov" && domain.length > 1)) {
      fail(
        "prior",
        `The prior of ${label} must give a basis, a kernel or, for one input, a Markov structure, with all its functions.`,
      );
    }
    if (
      structure.kind === "basis" &&
      structure.support &&
      (domain[0].min < structure.support[0] || domain[0].max > structure.support[1])
    ) {
      const runs = `${quote(labelOf(design.inputs[0]))} runs from ${printNumber(domain[0].min, 8)} to ${printNumber(domain[0].max, 8)}`;
      fail(
        "value",
        `${runs}, beyond the range of ${label}, [${structure.support.join(", ")}].`,
        design.inputs[0].span,
        "Widen range.",
      );
    }
    const defaultSd = () => prior.amplitude?.defaultSd?.(data) ?? distribution("half_t", 3, data.sd);
    return {
      ...rows,
      label,
      structure,
      scales,
      amplitudes: [this.hyper(`${label}.${amplitudeNameOf(prior)}`, amplitude, defaultSd, `${label}.sd`)],
      correlations: [],
      shape: Object.entries(prior.hyperparameters ?? {}).flatMap(([name, spec]) => {
        const written = shape.get(name) ?? [];
        const shared = domain.length === 1 || !spec.perInput || (written.length === 1 && written[0].step === "fixed");
        return (spec.perInput ? design.inputs : design.inputs.slice(0, 1)).map((input, i) =>
          this.hyper(`${label}.${name}${shared ? "" : `[${labelOf(input)}]`}`, written[i] ?? written[0], () =>
            spec.default(data, i),
          ),
        );
      }),
      nameShape: shapeNamer(prior, domain.length),
    };
  }
}
