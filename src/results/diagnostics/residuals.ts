import { Scope } from "../../compile/evaluate.ts";
import { buildFrame, readerOfNewRows } from "../../compile/design/frame.ts";
import { asCounts } from "../../compile/design/response.ts";
import { requireColumn } from "../../compile/design/rows.ts";
import { mapValues } from "../../data/column.ts";
import { namesIn } from "../../ir/model.ts";
import { Random } from "../../math/random.ts";
import { normalQuantile } from "../../math/special.ts";
import { indices } from "../../math/vectors.ts";
import { reportedMean } from "../centring.ts";
import { Combination, Covariances } from "../combination.ts";
import type { Fitted } from "../fitted.ts";
import { mixtureOf, predictiveCdf } from "../predict/predictive.ts";
import type { FittedRows } from "../record.ts";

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
  const frame = buildFrame(design, scope);
  const [response, sizes] = [design.outcome, size].map((expression) => {
    const values = expression && scope.numbers(expression).values;
    return values && family.discrete ? asCounts(values) : values;
  });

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
  const [combination, covariances, mixture] = [new Combination(), new Covariances(), mixtureOf(fitted)];
  const curveMeans = curves.map((_, i) => reportedMean(fitted, i));
  const { uniform } = new Random(0, "residuals");
  chosen.forEach((original, row) => {
    const [y, rowSize] = [response![row], sizes?.[row] ?? 1];
    if (!Number.isFinite(y + rowSize) || fitted.combine(frame, row, combination)) return;
    const { mean } = combination;
    const sd = Math.sqrt(combination.variance(covariances));
    const cdf = predictiveCdf(family, mixture, (score) => mean + sd * score, rowSize);
    // A count takes a random place within its own step, which makes its probability uniform too.
    const probability = family.discrete ? cdf(y - 1) + uniform() * (cdf(y) - cdf(y - 1)) : cdf(y);
    const trials = family.size === "trials" ? rowSize : 1;
    const expected = trials * (family.link.inverse?.(mean) ?? mean);
    result.rows.push(original + 1);
    result.observed.push(y);
    result.expected.push(expected);
    result.probability.push(probability);
    result.standardised.push(normalQuantile(Math.min(1 - 1e-15, Math.max(1e-15, probability))));

    const working = (y - expected) / (trials * family.link.slopeAt(expected / trials));
    curves.forEach(({ inputs, partial }, i) => {
      const [weight, point] = [fitted.weightOf(frame, i, row), fitted.pointOf(frame, i, row)];
      inputs.forEach((values, input) => values.push(weight === 0 ? NaN : point[input]));
      // A multiplier that was fitted about its mean says nothing of its rows' place on the curve.
      partial.push(weight === 1 && !design.curves[i].lower ? curveMeans[i](point) + working : NaN);
    });
  });
  return result;
}
