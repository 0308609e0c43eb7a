import { Scope } from "../../compile/evaluate.ts";
import { buildFrame, readerOfNewRows } from "../../compile/design/frame.ts";
import { asCounts, levelCodes } from "../../compile/design/response.ts";
import { requireColumn } from "../../compile/design/rows.ts";
import { mapValues } from "../../data/column.ts";
import { meanOf, placeOf, refusalOf, scoresOf } from "../../ir/family.ts";
import { type Expression, namesIn } from "../../ir/model.ts";
import { Random } from "../../math/random.ts";
import { normalScoreOf } from "../../math/special.ts";
import { indices } from "../../math/vectors.ts";
import { reportedMean } from "../centring.ts";
import { Combination } from "../combination.ts";
import { FamilyDraws } from "../family-draws.ts";
import type { Fitted } from "../fitted.ts";
import { predictiveMaker } from "../predict/mixture.ts";
import { predictiveCdf } from "../predict/predictive.ts";
import type { FittedRows } from "../record.ts";
import { leaveOut } from "../scenario.ts";

/** How some rows lie about the fit. Every array has an entry for each row. */
export interface Residuals {
  /** Counted from 1. Of many rows, an evenly spread sample is taken. */
  rows: number[];
  observed: number[];
  expected: number[];
  /** The chance that a new observation would be lower. Under a good model these are uniform. */
  probability: number[];
  /** The same as normal scores, which under a good model are standard normal in every family. */
  standardised: number[];
  /** For each curve, its inputs and its value plus the residual on the link's scale: NaN where it does not apply. */
  curves: Record<string, { inputs: number[][]; partial: number[] }>;
}

const MOST_ROWS = 1500;
/** The step on the link's scale that gives the mean's slope. */
const STEP = 1e-4;

export function residualsOf(fitted: Fitted, { table, dropped }: FittedRows): Residuals {
  const { family, record } = fitted;
  const { design } = record;
  const size = design.trials ?? design.weights;
  for (const { name } of [design.outcome, ...(size ? [size] : [])].flatMap(namesIn)) requireColumn({ name }, table);
  const read = readerOfNewRows(design, table);
  const sampled = indices(Math.min(MOST_ROWS, table.rows)).map((i, _, all) =>
    Math.floor((i * table.rows) / all.length),
  );
  const chosen = sampled.filter((row) => !dropped?.[row]);
  const scope = new Scope(chosen.length, (name, asLabels) =>
    mapValues(read(name, asLabels), (values) => Float64Array.from(chosen, (row) => values[row])),
  );
  // Correlated errors follow their own rows, and would leave those no residual.
  const frame = leaveOut(
    design,
    buildFrame(design, scope),
    design.curves.map(({ isErrors }) => isErrors === true),
  );
  const numbersOf = (expression: Expression) =>
    family.discrete ? asCounts(scope.numbers(expression).values) : scope.numbers(expression).values;
  const [labels, scores] = [design.levels?.map(({ label }) => label), design.levels && scoresOf(design.levels)];
  const response = labels ? levelCodes(design.outcome, labels, scope) : numbersOf(design.outcome);
  const sizes = size && numbersOf(size);

  const curves = design.curves.map(({ inputs }) => ({
    inputs: inputs.map((): number[] => []),
    partial: [] as number[],
  }));
  const result: Residuals = {
    rows: [],
    observed: [],
    expected: [],
    probability: [],
    standardised: [],
    curves: Object.fromEntries(design.curves.map(({ label }, i) => [label, curves[i]])),
  };
  const [combination, { covariances }, values] = [new Combination(), fitted, new FamilyDraws(fitted)];
  const [predictiveOf, expectedAt] = [predictiveMaker(fitted, values), meanOf(family)];
  const curveMeans = curves.map((_, i) => reportedMean(fitted, i));
  const { uniform } = new Random(0, "residuals");
  chosen.forEach((original, row) => {
    const [y, rowSize] = [response[row], sizes?.[row] ?? 1];
    if (!Number.isFinite(y + rowSize) || refusalOf(family, y, rowSize)) return;
    if (fitted.combine(frame, row, combination) ?? values.moveTo(frame, row)) return;
    const { mean } = combination;
    const predictive = predictiveOf(frame, row, rowSize, { mean, variance: combination.variance(covariances) });
    const probability = placeOf(family, predictiveCdf(family, predictive), y, uniform);
    const [observed, [{ values: usual }]] = [scores?.[y] ?? y, predictive.mixture];
    const expected = expectedAt(mean, rowSize, usual);
    result.rows.push(original + 1);
    result.observed.push(observed);
    result.expected.push(expected);
    result.probability.push(probability);
    result.standardised.push(normalScoreOf(probability));

    const rise = expectedAt(mean + STEP, rowSize, usual) - expectedAt(mean - STEP, rowSize, usual);
    const working = family.link === "identity" ? y - mean : (2 * STEP * (observed - expected)) / rise;
    curves.forEach(({ inputs, partial }, i) => {
      const { parameter, lower } = design.curves[i];
      const [weight, point] = [fitted.weightOf(frame, i, row, parameter), fitted.pointOf(frame, i, row)];
      inputs.forEach((values, input) => values.push(weight === 0 ? NaN : point[input]));
      // A multiplier that was fitted about its mean says nothing of its rows' place on the curve.
      partial.push(weight === 1 && !lower && parameter === undefined ? curveMeans[i](point) + working : NaN);
    });
  });
  return result;
}
