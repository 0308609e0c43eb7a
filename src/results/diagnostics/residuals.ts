import { Scope } from "../../compile/evaluate.ts";
import { buildFrame, type Frame, readerOfNewRows } from "../../compile/design/frame.ts";
import { asCounts, levelCodes } from "../../compile/design/response.ts";
import { requireColumn } from "../../compile/design/rows.ts";
import { mapValues } from "../../data/column.ts";
import type { ReadingOptions } from "../../data/reading.ts";
import { groupOf } from "../../ir/design.ts";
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
import { leaveOut, shown } from "../scenario.ts";
import { cavityOf, MOST_LEVERAGE } from "./cavity.ts";

/** The options of `residuals`. */
export interface ResidualOptions extends ReadingOptions {
  /** Every row, and not a sample of 1,500. */
  all?: boolean;
  /** Whether the data are the fitted rows. Left out, they are if they have as many rows as those had. */
  fitted?: boolean;
}

/** How some rows lie about the fit. Every array has an entry for each row. */
export interface Residuals {
  /** Counted from 1. Of many rows, a sample of neighbouring pairs is taken. */
  rows: number[];
  observed: number[];
  /** For a binomial response. */
  trials?: number[];
  /** For a fitted row, this and the next two come from the fit without that row. */
  expected: number[];
  /** The chance that a new observation would be lower. Under a good model these are uniform. */
  probability: number[];
  /** The same as normal scores, which under a good model are standard normal in every family. */
  standardised: number[];
  /** The columns that the model uses, as numbers, labels or ISO dates. */
  columns: Record<string, (number | string)[]>;
  /** For each curve, its inputs and its value plus the residual on the link's scale: NaN where it does not apply. */
  curves: Record<string, { inputs: number[][]; partial: number[] }>;
}

const MOST_PAIRS = 750;
/** The step on the link's scale that gives the mean's slope. */
const STEP = 1e-4;

/** Two neighbours from a random place in each stretch, so that no period hides a group, and correlation still shows. */
function sampleOf(rows: number[], uniform: () => number): number[] {
  const stretch = rows.length / MOST_PAIRS;
  if (stretch <= 2) return rows;
  return indices(MOST_PAIRS).flatMap((pair) => {
    const start = Math.floor(pair * stretch);
    const first = start + Math.floor(uniform() * (Math.floor((pair + 1) * stretch) - start - 1));
    return rows.slice(first, first + 2);
  });
}

export function residualsOf(fitted: Fitted, { table, dropped }: FittedRows, options: ResidualOptions = {}): Residuals {
  const { family, record, covariances } = fitted;
  const { design } = record;
  const { all, fitted: isSeen = table.rows === record.rows.used + record.rows.dropped } = options;
  const size = design.trials ?? design.weights;
  for (const { name } of [design.outcome, ...(size ? [size] : [])].flatMap(namesIn)) requireColumn({ name }, table);
  const read = readerOfNewRows(design, table);
  const { uniform } = new Random(0, "residuals");
  const columns = design.columns.map(({ name, kind }) => read(name, kind === "text"));
  const used = indices(table.rows).filter(
    (row) => !dropped?.[row] && !columns.some(({ values }) => Number.isNaN(values[row])),
  );
  const chosen = all ? used : sampleOf(used, uniform);
  const scope = new Scope(chosen.length, (name, asLabels) =>
    mapValues(read(name, asLabels), (values) => Float64Array.from(chosen, (row) => values[row])),
  );
  // Correlated errors follow their own rows, and would leave those no residual.
  const isErrors = design.curves.map((curve) => curve.isErrors === true);
  const frame = leaveOut(design, buildFrame(design, scope), isErrors);
  const isRandom = design.curves.map((curve) => groupOf(curve) !== undefined);
  const ofNewGroups = leaveOut(design, frame, isRandom);
  const numbersOf = (expression: Expression) =>
    family.discrete ? asCounts(scope.numbers(expression).values) : scope.numbers(expression).values;
  const labels = design.levels?.map(({ label }) => label);
  const scores = design.levels && scoresOf(design.levels);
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
    columns: {},
    ...(design.trials && { trials: [] }),
    curves: Object.fromEntries(design.curves.map(({ label }, i) => [label, curves[i]])),
  };
  const combination = new Combination();
  const values = new FamilyDraws(fitted);
  const predictiveOf = predictiveMaker(fitted, values);
  const expectedAt = meanOf(family);
  const curveMeans = curves.map((_, i) => reportedMean(fitted, i));
  chosen.forEach((original, row) => {
    const y = response[row];
    const rowSize = sizes?.[row] ?? 1;
    if (!Number.isFinite(y + rowSize) || refusalOf(family, y, rowSize)) return;
    if (fitted.combine(frame, row, combination) ?? values.moveTo(frame, row)) return;
    const { mean } = combination;
    const seen = { mean, variance: combination.variance(covariances), leverage: 0, frame };
    const [{ values: usual }] = predictiveOf(frame, row, rowSize, seen).mixture;
    const unseenIn = (own: Frame) => {
      fitted.combine(own, row, combination);
      const { groups, errors } = fitted.leftOutOf(own, row);
      const predictor = { mean: combination.mean, variance: combination.variance(covariances) };
      return { ...cavityOf(family, y, rowSize, usual, predictor, groups + errors), frame: own };
    };
    let predictor = isSeen ? unseenIn(frame) : seen;
    // A row that all but decides its group's effect is scored as one of a new group.
    if (predictor.leverage > MOST_LEVERAGE) predictor = unseenIn(ofNewGroups);
    const cdf = predictiveCdf(family, predictiveOf(predictor.frame, row, rowSize, predictor));
    const probability = placeOf(family, cdf, y, uniform);
    const observed = scores?.[y] ?? y;
    const meanAt = (at: number) => expectedAt(at, rowSize, usual);
    result.rows.push(original + 1);
    result.observed.push(observed);
    result.trials?.push(rowSize);
    result.expected.push(meanAt(predictor.mean));
    result.probability.push(probability);
    result.standardised.push(normalScoreOf(probability));

    const rise = meanAt(mean + STEP) - meanAt(mean - STEP);
    const working = family.link === "identity" ? y - mean : (2 * STEP * (observed - meanAt(mean))) / rise;
    curves.forEach(({ inputs, partial }, i) => {
      const { parameter, lower } = design.curves[i];
      const weight = fitted.weightOf(frame, i, row, parameter);
      const point = fitted.pointOf(frame, i, row);
      inputs.forEach((own, input) => own.push(weight === 0 ? NaN : point[input]));
      // A multiplier that was fitted about its mean says nothing of its rows' place on the curve.
      partial.push(weight === 1 && !lower && parameter === undefined ? curveMeans[i](point) + working : NaN);
    });
  });
  design.columns.forEach((column, i) => {
    const { values: cells, levels } = columns[i];
    const cellAt = (row: number) => levels?.[cells[row - 1]] ?? shown(column, cells[row - 1]);
    if (levels ?? !Object.hasOwn(result.columns, column.name)) result.columns[column.name] = result.rows.map(cellAt);
  });
  return result;
}
