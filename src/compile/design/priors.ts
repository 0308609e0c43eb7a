// Gives every hyperparameter its prior: the one written, or a proper default that scales with the data.
import type { CurveDesign, PlannedPrior } from "../../ir/design.ts";
import { fail, listOf, quote } from "../../ir/diagnostics.ts";
import {
  type Distribution,
  distribution,
  isDistributionName,
  printDistribution,
  supportOf,
} from "../../ir/distributions.ts";
import { labelOf, printNumber } from "../../ir/print.ts";
import {
  amplitudeNameOf,
  type DataScale,
  type Form,
  sharesByName,
  keyOf,
  nameOfPower,
  shapeNamer,
  type Structure,
} from "../../ir/prior.ts";
import { phaseOf } from "../../ir/structure.ts";
import { type CurveProblem, type CurveRows, type Hyper, ownInputs } from "../../ir/problem.ts";
import type { Range } from "../../ir/ranges.ts";
import { sum } from "../../math/statistics.ts";
import { inputScale, multiplierSize } from "../defaults/scales.ts";
import { plannedHyper } from "../plan.ts";
import { effectNames } from "../resolve/effects.ts";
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

/** Their weights come back as probabilities. */
function checkedForms(forms: readonly Form[], label: string): Form[] {
  const isWhole = (form: Form) =>
    typeof form?.name === "string" && form.weight > 0 && [form.weight, ...form.values].every(Number.isFinite);
  if (!(forms?.length > 0 && forms.every((form) => Array.isArray(form?.values) && isWhole(form))))
    fail("prior", `The prior of ${label} must give forms that each have a name, a positive weight and finite values.`);
  const total = sum(forms.map(({ weight }) => weight));
  return forms.map(({ name, weight, values }) => ({ name, weight: weight / total, values: [...values] }));
}

function printForms(forms: readonly Form[]): string {
  const shares = sharesByName(forms, (index) => forms[index].weight);
  return Object.entries(shares)
    .map(([name, share]) => `${name} ${printNumber(share, 2)}`)
    .join(", ");
}

/** What is known of a parameter before the model says anything. */
export interface Unwritten {
  default(): Distribution;
  /** The name of its square root, which the default is then on. */
  root?: string;
  range?: Range;
}

function checkRange(name: string, written: WrittenHyper, { min, max }: Range): void {
  const within = `${name} lies between ${printNumber(min)} and ${printNumber(max)}`;
  if (written.step === "fixed" && !(written.value > min && written.value < max))
    fail("value", `${within} here, so it cannot be ${printNumber(written.value)}.`, written.span);
  if (written.step === "fixed" || !written.prior) return;
  const support = supportOf(written.prior, { min, max });
  const suits = ["normal", "uniform", ...(max < Infinity ? ["beta"] : [])];
  if (!suits.includes(written.prior.name) || support.min < min || support.max > max) {
    const message = `${within} here, which ${printDistribution(written.prior)} does not.`;
    fail("value", message, written.span, `Write a ${listOf(suits, "or")} prior within that range.`);
  }
}

export function resolveHyper(name: string, written: WrittenHyper | undefined, unwritten: Unwritten): Hyper {
  const { root, range } = unwritten;
  if (written && range) checkRange(name, written, range);
  if (written?.step === "fixed") return { name, range, step: "fixed", value: written.value };
  if (written?.prior) return { name, range, step: written.step, prior: written.prior, onRoot: written.onRoot };
  const prior = unwritten.default();
  if (!isDistributionName(prior?.name) || !prior.args.every(Number.isFinite)) {
    fail(
      "prior",
      `The default prior of ${name} is not a distribution with finite arguments.`,
      undefined,
      "Write a prior for it.",
    );
  }
  return { name, range, step: written?.step ?? "slice", prior, onRoot: root !== undefined };
}

/** Collects each prior as it is resolved, for the plan. */
export class PriorBook {
  readonly entries: PlannedPrior[] = [];

  constructor(private readonly responseSd: number) {}

  #hyper(name: string, written: WrittenHyper | undefined, unwritten: Unwritten): Hyper {
    const hyper = resolveHyper(name, written, unwritten);
    this.entries.push(plannedHyper(unwritten.root, hyper, !written));
    return hyper;
  }

  /** A design's curves as an engine takes them, with each set of correlated effects as one. */
  curves(designs: readonly CurveDesign[], rows: readonly CurveRows[], calls: readonly PriorCall[]): CurveProblem[] {
    return designs.flatMap(({ effect }, first) => {
      if (effect && effect.place > 0) return [];
      const own = designs.slice(first, first + (effect?.width ?? 1));
      const parts = own.map((design, i) => this.#curve(design, rows[first + i], calls[first + i]));
      return parts.length > 1 ? this.#correlated(own, parts) : parts;
    });
  }

  /** Every correlation matrix is equally likely: Lewandowski, Kurowicka and Joe's prior, as betas on partial correlations. */
  #correlated(designs: readonly CurveDesign[], parts: readonly CurveProblem[]): CurveProblem {
    const effects = designs.map(({ effect }) => effect!);
    const note = designs.some(({ lower }) => lower) ? " at the columns' means" : "";
    for (const entry of this.entries.slice(-parts.length, -1)) entry.prior += note;
    const correlations = effects.flatMap(({ group, column }, i) =>
      effects.slice(0, i).map((earlier, j): Hyper => {
        const name = effectNames.correlation(group, earlier.column, column);
        const shape = (parts.length - j) / 2;
        this.entries.push({ name, prior: `lkj(1)${note}`, default: true });
        return {
          name,
          range: { min: -1, max: 1 },
          step: "slice",
          prior: distribution("beta", shape, shape),
          onRoot: false,
        };
      }),
    );
    return {
      ...parts[0],
      label: effectNames.curve(effects[0].group, effects.map(({ column }) => column).join()),
      multiplier: undefined,
      columns: parts.map(({ multiplier, inputs }) => multiplier ?? new Float64Array(inputs[0].length).fill(1)),
      amplitudes: parts.flatMap(({ amplitudes }) => amplitudes),
      correlations,
    };
  }

  #curve(design: CurveDesign, given: CurveRows, { prior, amplitude, shape }: PriorCall): CurveProblem {
    const { label, domain, period, effect } = design;
    const { min, max } = domain[0];
    const repeats = period !== undefined && max - min >= period;
    const rows = repeats ? { ...given, inputs: [given.inputs[0].map((x) => phaseOf(x, min, period))] } : given;
    const scales = ownInputs(rows).map((values, i) =>
      inputScale(values, repeats ? { min, max: min + period } : domain[i], rows.within),
    );
    const scale: DataScale = {
      args: design.args,
      inputs: scales,
      sd: (AMPLITUDE_WIDTH * this.responseSd) / (rows.multiplier ? multiplierSize(rows.multiplier) : 1),
      centred: design.meanGoesTo.length > 0,
    };
    if (shape.size === 0 && prior.defaultArguments) design.args = { ...prior.defaultArguments(scale), ...design.args };
    const { args } = design;
    const data = { ...scale, args };
    const context = { args, inputs: domain, knots: design.constrained?.knots };
    const structure = prior.structure(context);
    if (!isComplete(structure) || (structure.kind === "markov" && domain.length > 1)) {
      fail(
        "prior",
        `The prior of ${label} must give a basis, a kernel or, for one input, a Markov structure, with all its functions.`,
      );
    }
    if (structure.kind === "labels" && "covariance" in structure)
      fail(
        "prior",
        `The prior of ${label} gives labels a covariance, but their effects are independent.`,
        undefined,
        'Number the labels, and use the kind "kernel".',
      );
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
    if (rows.within && structure.kind === "markov" && (structure.absoluteStart || structure.covarianceBeyond)) {
      const message = `${keyOf(prior)} is tied to its own inputs, so it cannot describe a new label's curve.`;
      fail("prior", message, design.inputs[0].span, "With within=, use gp(se), a Matérn prior or ar1.");
    }
    const [variance, root] = effect
      ? [effectNames.variance(effect.group, effect.column), effectNames.sd(effect.group, effect.column)]
      : [`${label}.${amplitudeNameOf(prior)}`, `${label}.sd`];
    const defaultSd = () => prior.amplitude?.defaultSd?.(data) ?? distribution("half_t", 3, data.sd);
    const forms = (design.forms = prior.forms && checkedForms(prior.forms(data), label));
    const problem: CurveProblem = {
      ...rows,
      label,
      prior: keyOf(prior),
      context,
      structure,
      isErrors: prior.isErrors,
      hasFiner: prior.finer !== undefined,
      scales,
      amplitudes: [this.#hyper(variance, amplitude, { default: defaultSd, root })],
      correlations: [],
      shape: Object.entries(prior.hyperparameters ?? {}).flatMap(([name, spec]) => {
        const written = shape.get(name) ?? [];
        const shared = domain.length === 1 || !spec.perInput || (written.length === 1 && written[0].step === "fixed");
        return (spec.perInput ? design.inputs : design.inputs.slice(0, 1)).map((input, i) =>
          this.#hyper(
            `${label}.${nameOfPower(name, spec.power?.(args))}${shared ? "" : `[${labelOf(input)}]`}`,
            written[i] ?? written[0],
            {
              default: () => spec.default(data, i),
              range: spec.range?.(data),
            },
          ),
        );
      }),
      constrained: design.constrained,
      forms,
      nameShape: shapeNamer(prior, domain.length, forms),
    };
    if (forms) this.entries.push({ name: `${label}.form`, prior: printForms(forms), default: true });
    return problem;
  }
}
