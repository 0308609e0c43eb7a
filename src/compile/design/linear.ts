// Binds the linear terms to their rows and priors, and takes an engine's coefficients back to those terms.
import { type Design, interceptOf, isIntercept, type PlannedPrior } from "../../ir/design.ts";
import { fail, quote, suggest } from "../../ir/diagnostics.ts";
import type { ResponseScale } from "../../ir/family.ts";
import type { LinearProblem, Normal } from "../../ir/problem.ts";
import { ConditionedColumns, toWritten } from "../../math/regression.ts";
import { extent, mean, sum } from "../../math/statistics.ts";
import { addScaled } from "../../math/vectors.ts";
import { linesOf } from "./confounding.ts";
import { jointPrior } from "../defaults/joint-prior.ts";
import { PREDICTOR_WIDTH } from "../defaults/row-weights.ts";
import type { DesignBuilder } from "./builder.ts";
import type { Frame } from "./frame.ts";
import { printCoefficientPrior } from "../plan.ts";
import type { PredictorSpec } from "../resolve/spec.ts";

/** Each coefficient's written prior. A fixed one is marked in the design. */
export function writtenPriors(
  spec: PredictorSpec,
  { design, termOfCoefficient }: DesignBuilder,
  frame: Frame,
): (Normal | undefined)[] {
  const names = design.coefficients.map(({ name }) => name);
  for (const [name, { span }] of spec.statements) {
    if (name.includes("]") && !spec.linear.some(({ group }) => group === name) && !names.includes(name))
      fail("unknown-name", `${quote(name)} names nothing in this model.`, span, suggest(name, names, "coefficients"));
  }
  return design.coefficients.map((coefficient, i) => {
    const prior = spec.priorOf(coefficient.name, termOfCoefficient[i]);
    const column = frame.linear[i];
    if (typeof prior !== "number") return prior;
    coefficient.fixed = prior;
    if (column) coefficient.mean = mean(column);
    return undefined;
  });
}

/** What an engine takes as known: the offset, and the terms whose coefficients are fixed. */
export function offsetWithFixed({ coefficients }: Design, { rows, linear, offset }: Frame): Float64Array | undefined {
  return coefficients.reduce(
    (known, { fixed }, i) =>
      fixed === undefined
        ? known
        : new Float64Array(rows).map((_, row) => (known?.[row] ?? 0) + fixed * (linear[i]?.[row] ?? 1)),
    offset,
  );
}

export interface BoundLinear {
  linear: LinearProblem;
  priors: PlannedPrior[];
  /** Sets of terms of which some combination is zero in every row, by name. */
  dependent: string[][];
}

/** Whether the first coefficient is an intercept that is estimated. */
export function hasFreeIntercept({ coefficients: [first] }: Design): boolean {
  return first !== undefined && isIntercept(first) && first.fixed === undefined;
}

/**
 * Under the g-prior a rare level's sd grows with its rarity, and where the data put no bound on its effect, that would be
 * hundreds on the link's scale. So a column of two values then gets the prior that it would have if they were equally common.
 */
function priorOfUnbounded(column: Float64Array, scale: ResponseScale): Normal | undefined {
  const [low, high] = extent(column);
  const isBinary = column.every((value) => value === low || value === high);
  return isBinary ? { mean: 0, sd: (2 * PREDICTOR_WIDTH * scale.sd) / (high - low) } : undefined;
}

export function bindLinear(
  design: Design,
  frame: Frame,
  { written, unbounded }: { written: readonly (Normal | undefined)[]; unbounded: readonly number[] },
  { weights, sizes }: Partial<Record<"weights" | "sizes", Float64Array>>,
  scale: ResponseScale,
): BoundLinear {
  const { coefficients } = design;
  const centred = hasFreeIntercept(design);
  const free = [...coefficients.keys()].filter((i) => frame.linear[i] && coefficients[i].fixed === undefined);
  const columns = free.map((i) => frame.linear[i]!);
  const lines = linesOf(design, frame);
  const conditioned = new ConditionedColumns([...columns, ...lines.map(({ values }) => values)], centred, weights);
  free.forEach((i, j) => {
    const overlaps = conditioned.overlaps[j];
    coefficients[i].mean = conditioned.means[j];
    coefficients[i].overlaps = overlaps && coefficients.slice(0, i).map((_, k) => overlaps[free.indexOf(k)] ?? 0);
  });

  // Weight that the rows have lost is not shared out again, so the prior only ever gets weaker.
  const share = weights ? sum(weights) / (sizes ? sum(sizes) : frame.rows) : 1;
  const width = (PREDICTOR_WIDTH * scale.sd) / Math.sqrt(share);
  const intercept = centred ? { mean: scale.centre, sd: width, ...written[0], atMeans: !written[0] } : undefined;
  const own = free.map(
    (i, j) => written[i] ?? (unbounded.includes(i) ? priorOfUnbounded(columns[j], scale) : undefined),
  );
  const { joint, margins } = jointPrior(conditioned, own, width, intercept);
  const joined = free.filter((_, j) => !own[j]);
  const priors = coefficients.map(({ name, fixed }, i) => {
    const isDefault = !written[i] && fixed === undefined;
    const jointly = joined.length > 1 && joined.includes(i) ? ", jointly" : "";
    const note = isDefault && !free.includes(i) ? " at the columns' means" : jointly;
    return {
      name,
      prior: printCoefficientPrior(fixed ?? margins[free.indexOf(i)] ?? intercept) + note,
      default: isDefault,
    };
  });

  const names = [...free.map((i) => coefficients[i].name), ...lines.map(({ name }) => name)];
  const dependent = names.flatMap((_, j) => {
    if (!conditioned.aliased[j]) return [];
    const set = conditioned.relationOf(j).map((k) => names[k]);
    return [set.length === 1 && centred && conditioned.means[j] !== 0 ? [...set, coefficients[0].name] : set];
  });
  return {
    linear: {
      columns: [...(centred ? [undefined] : []), ...conditioned.values.slice(0, free.length)],
      centres: [...(centred ? [0] : []), ...conditioned.centres.slice(0, free.length)],
      prior: joint,
      isSeparated: unbounded.length > 0,
    },
    priors,
    dependent,
  };
}

/** The draws of the free coefficients as the model writes them, from those of the engine's columns. */
export function writtenCoefficients(design: Design, conditioned: readonly Float64Array[]): Float64Array[] {
  const isFree = (_: unknown, i: number) => design.coefficients[i].fixed === undefined;
  const free = design.coefficients.filter(isFree);
  const draws = conditioned.map((values) => values.slice());
  toWritten(
    draws,
    free.map(({ overlaps }) => overlaps?.filter(isFree)),
  );
  free.forEach(({ mean: centre, parameter }, i) => {
    const intercept = draws[interceptOf(free, parameter)];
    if (centre && intercept) addScaled(intercept, 0, draws[i], 0, -centre, intercept.length);
  });
  return draws;
}
