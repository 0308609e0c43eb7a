import { EigenvalueDecomposition, Matrix } from "ml-matrix";
import type { CurveDesign, Design } from "../ir/design.ts";
import { listOf, type Warning } from "../ir/diagnostics.ts";
import { type Expression, namesIn } from "../ir/model.ts";
import { printExpression } from "../ir/print.ts";
import { cholesky } from "../math/cholesky.ts";
import { mean } from "../math/statistics.ts";
import { dot, indices } from "../math/vectors.ts";
import type { Frame } from "./frame.ts";

const CHUNK = 2048;
/** The share of a column's variance that the others may leave and still be said to determine it. */
const COLLINEAR = 1e-10;

/** Correlations of the columns, about their means if `centred`. A column that does not vary has none. */
function correlations(columns: readonly Float64Array[], centred: boolean): number[][] {
  const means = columns.map((column) => (centred ? mean(column) : 0));
  const products = columns.map(() => columns.map(() => 0));
  const chunks = columns.map(() => new Float64Array(CHUNK));
  const rows = columns[0]?.length ?? 0;
  for (let from = 0; from < rows; from += CHUNK) {
    const size = Math.min(CHUNK, rows - from);
    columns.forEach((column, i) => {
      const [chunk, centre] = [chunks[i], means[i]];
      for (let at = 0; at < size; at++) chunk[at] = column[from + at] - centre;
      for (let j = 0; j <= i; j++) products[i][j] += dot(chunk, 0, chunks[j], 0, size);
    });
  }
  const scales = products.map((row, i) => (row[i] > rows * (1e-13 * means[i]) ** 2 ? row[i] ** -0.5 : 0));
  return products.map((row, i) => row.map((_, j) => products[Math.max(i, j)][Math.min(i, j)] * scales[i] * scales[j]));
}

/** Sets of columns of which some combination is zero. */
function dependentSets(correlation: number[][]): number[][] {
  const shifted = Float64Array.from(
    correlation.flat(),
    (value, at) => value - (at % (correlation.length + 1) ? 0 : COLLINEAR),
  );
  if (!Number.isNaN(cholesky(shifted, correlation.length))) return [];
  const { realEigenvalues, eigenvectorMatrix } = new EigenvalueDecomposition(new Matrix(correlation), {
    assumeSymmetric: true,
  });
  const all = indices(correlation.length);
  const nullSpace = eigenvectorMatrix.selection(
    all,
    all.filter((i) => realEigenvalues[i] < 2 * COLLINEAR),
  );
  const projection = nullSpace.mmul(nullSpace.transpose());
  const sets = all.map((i) => all.filter((j) => Math.abs(projection.get(i, j)) > 1e-7));
  return sets.filter((set, i) => set[0] === i);
}

const sameInputs = (a: readonly Expression[], b: readonly Expression[]) =>
  a.map((input) => printExpression(input)).join() === b.map((input) => printExpression(input)).join();

/** Whether a curve could take any shape in its inputs, and so stand in for a term in the same columns. */
const isFree = ({ period, multiplier }: CurveDesign) => period === undefined && !multiplier;

/** Sets of terms that the data cannot tell apart, by name. */
export function confoundedTerms(design: Design, frame: Frame): string[][] {
  const { coefficients, curves, factors } = design;
  const hasIntercept = coefficients.length > 0 && !frame.linear[0];
  const linear = coefficients.flatMap(({ name, fixed }, i) =>
    frame.linear[i] && fixed === undefined ? [{ name, values: frame.linear[i] }] : [],
  );
  // A curve holds every straight line in its input, so the input stands in for it.
  const lines = curves.flatMap((curve, i) =>
    isFree(curve) && curve.factor === undefined && curve.inputs.length === 1 && !curve.by
      ? [{ name: curve.label, values: frame.curves[i].inputs[0], curve }]
      : [],
  );
  const distinctLines = lines.filter(
    ({ curve }, i) => !lines.slice(0, i).some((other) => sameInputs(other.curve.inputs, curve.inputs)),
  );
  const columns = [...linear, ...distinctLines];
  const sets = dependentSets(
    correlations(
      columns.map(({ values }) => values),
      hasIntercept,
    ),
  ).map((set) => set.map((i) => columns[i].name));
  for (const set of sets) if (set.length === 1 && hasIntercept) set.push("intercept");

  curves.forEach((curve, i) => {
    const twins = curves
      .slice(0, i)
      .filter(
        (other) =>
          other.prior === curve.prior &&
          JSON.stringify([other.args, other.by]) === JSON.stringify([curve.args, curve.by]) &&
          sameInputs(
            [...other.inputs, ...(other.multiplier ? [other.multiplier] : [])],
            [...curve.inputs, ...(curve.multiplier ? [curve.multiplier] : [])],
          ),
      );
    const names = curve.inputs.flatMap((input) => (input.kind === "name" ? [input.name] : []));
    const within = coefficients.filter(({ expression, indicator, fixed }) => {
      const used = expression ?? (indicator && factors[indicator.factor].expression);
      return isFree(curve) && used && fixed === undefined && namesIn(used).every(({ name }) => names.includes(name));
    });
    const set = [...within.map(({ name }) => name), ...twins.map(({ label }) => label), curve.label];
    if (set.length > 1) sets.push(set);
  });
  return sets.filter(
    (set, i) =>
      !sets.some((other, j) => (other.length > set.length || j < i) && set.every((name) => other.includes(name))),
  );
}

export function confoundingWarning(terms: string[]): Warning {
  const message =
    terms.length > 1
      ? `The data cannot tell ${listOf(terms)} apart, so the prior decides the split between them.`
      : `The data say nothing about ${terms[0]}, so the prior decides it.`;
  return {
    code: "collinear",
    message,
    suggestion: "Predictions are not affected. Remove a term to interpret the rest.",
  };
}
