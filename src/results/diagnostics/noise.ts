// At a draw from the posterior, a right model's quantile residuals are independent standard normals, whatever its terms
// (Johnson, 2007). Each test is averaged over a few draws, which makes it a little cautious.
import type { Bound } from "../../compile/bind.ts";
import { RowLikelihood } from "../../engines/steps/row-likelihood.ts";
import type { Warning } from "../../ir/diagnostics.ts";
import { type Family, placeOf } from "../../ir/family.ts";
import type { FitAtRows } from "../../ir/posterior.ts";
import { labelOf, printExpression, printNumber, printTerm } from "../../ir/print.ts";
import { Random } from "../../math/random.ts";
import { normalQuantile, normalScoreOf } from "../../math/special.ts";
import { extent, mean, quantileInPlace, sum, variance } from "../../math/statistics.ts";
import { normalScores, sortOrder } from "../../math/ranks.ts";

/** The chance that each of the two warnings is given to a right model. */
const FALSE_ALARM = 0.002;
const FEWEST_ROWS = 20;
/** Noise is compared between this many equal parts of the rows, and matters once its sd differs by `LEAST_RATIO`. */
const PARTS = 4;
const LEAST_RATIO = 2;
/** With less correlation than this between neighbours, intervals are within about a fifth of their right width. */
const LEAST_CORRELATION = 0.2;
/** Only this many columns are looked along, curves' inputs first, and `MOST_WITHIN` within each grouping. */
const MOST_AXES = 30;
const MOST_WITHIN = 4;

/** Something that residuals could follow, at the checked rows. */
interface Axis {
  name: string;
  values: Float64Array;
  /** How a parameter's predictor would follow it. */
  term?: string;
}

/** A curve has one lengthscale, so it cannot follow detail in the crowded end of a column that spans decades. */
function isSkewed(values: Float64Array): boolean {
  const [least, middle, high] = [0, 0.5, 0.99].map((share) => quantileInPlace(values.slice(), share));
  return least > 0 && high > 10 * middle;
}

function axesOf({ design, frame }: Bound, rows: readonly number[]): { columns: Axis[]; groups: Axis[] } {
  const [found, terms] = [new Map<string, Float64Array>(), new Map<string, string>()];
  const groups = new Map<string, Float64Array>();
  design.curves.forEach(({ inputs, factor, by, within }, curve) => {
    inputs.forEach((input, i) =>
      (factor === undefined ? found : groups).set(labelOf(input), frame.curves[curve].inputs[i]),
    );
    if (factor === undefined) for (const input of inputs) terms.set(labelOf(input), `f(${printExpression(input)})`);
    if (by)
      groups.set(by.levels.map((own) => design.factors[own.factor].label).join(), frame.curves[curve].only!.codes);
    if (within !== undefined) groups.set(design.factors[within].label, frame.curves[curve].within!);
  });
  design.coefficients.forEach(({ name, expression, indicators = [] }, i) => {
    const label = expression && indicators.length === 0 ? labelOf(expression) : name;
    const parts = [
      ...indicators.map(({ factor }) => design.factors[factor].expression),
      ...(expression ? [expression] : []),
    ];
    if (frame.linear[i]) found.set(label, frame.linear[i]);
    if (!terms.has(label))
      terms.set(label, parts.map((part) => printTerm({ expression: part, options: [] })).join("*"));
  });
  const [columns, ofGroups] = [found, groups].map((all) =>
    [...all].slice(0, MOST_AXES).map(([name, values]) => ({
      name,
      term: terms.get(name),
      values: new Float64Array(rows.length).map((_, i) => values[rows[i]]),
    })),
  );
  return { columns, groups: ofGroups };
}

const criticalScore = (tests: number) => -normalQuantile(FALSE_ALARM / 2 / tests);

/** The rows in up to `PARTS` parts by their value, with ties kept together. */
function partsAlong(values: Float64Array): number[][] {
  const order = sortOrder(values);
  const parts: number[][] = [[]];
  for (let from = 0, to = 0; from < order.length; from = to) {
    while (to < order.length && values[order[to]] === values[order[from]]) to++;
    const last = parts[parts.length - 1];
    if (last.length > 0 && last.length + (to - from) / 2 > order.length / PARTS) parts.push([]);
    for (let at = from; at < to; at++) parts[parts.length - 1].push(order[at]);
  }
  return parts.filter(({ length }) => length >= FEWEST_ROWS / PARTS);
}

/** Compares the quietest and the noisiest part along each axis, by the normal scores of the residuals' sizes. */
function spreadWarnings(
  axes: readonly Axis[],
  residuals: readonly Float64Array[],
  { problem, smoothing, design }: Bound,
): Warning[] {
  const sizes = residuals.map((values) => values.map(Math.abs));
  const scores = sizes.map(normalScores);
  const meanIn = (draws: readonly Float64Array[], part: number[]) =>
    mean(draws.map((values) => part.reduce((total, row) => total + values[row], 0) / part.length));
  const found = axes.flatMap(({ name, term, values }) => {
    const parts = partsAlong(values).map((rows) => ({ rows, score: meanIn(scores, rows) }));
    const [quiet, noisy] = [0, -1].map((end) => parts.toSorted((a, b) => a.score - b.score).at(end)!);
    if (quiet === noisy) return [];
    const score = (noisy.score - quiet.score) / Math.sqrt(1 / quiet.rows.length + 1 / noisy.rows.length);
    if (score <= criticalScore((axes.length * PARTS * (PARTS - 1)) / 2)) return [];
    const [low, high] = [quiet, noisy].map(({ rows }) =>
      mean(
        sizes.map((own) =>
          quantileInPlace(
            Float64Array.from(rows, (row) => own[row]),
            2 / 3,
          ),
        ),
      ),
    );
    return high > LEAST_RATIO * low ? { name, term, score, ratio: high / low } : [];
  });
  const [worst] = found.sort((a, b) => b.score - a.score);
  if (!worst) return [];
  const at = problem.family.parameters.findIndex(({ isSpread }) => isSpread);
  const name = problem.family.parameters.map((own) => own.root ?? own.name)[at];
  const term = (found.find((own) => own.term) ?? axes.find((own) => own.term))?.term;
  const isThere = design.curves.some(
    ({ parameter, inputs }) =>
      parameter === at && `f(${inputs.map((own) => printExpression(own)).join(", ")})` === term,
  );
  const line = problem.parameters[at]
    ? `Add the line ${name} ~ ${term}`
    : isThere
      ? `Give the curve for ${name} a rougher prior, such as gp(matern32)`
      : `Add ${term} to the terms of ${name}`;
  const mayTakeLog =
    problem.family.link === "identity" && design.response.kind === "name" && extent(problem.response)[0] > 0;
  return [
    {
      code: "uneven-noise",
      message: `The noise's sd changes ${printNumber(worst.ratio, 2)}-fold with ${worst.name}, so intervals are too wide in some places and too narrow in others.`,
      suggestion:
        at < 0 || !term || smoothing
          ? "Transform the response, as with a log."
          : `${line}.${mayTakeLog ? " Or take the log of the response." : ""}`,
    },
  ];
}

interface Pairs {
  lag: number;
  firsts: number[];
  seconds: number[];
}

/** Pairs of rows one and two places apart along an axis, within any groups. Tied rows have no order, and so no pairs. */
function neighbours(values: Float64Array, groups?: Float64Array): Pairs[] {
  const order = sortOrder(values);
  if (groups) order.sort((a, b) => groups[a] - groups[b]);
  const isTied = new Uint8Array(order.length);
  for (let at = 1; at < order.length; at++) {
    if (values[order[at - 1]] === values[order[at]] && groups?.[order[at - 1]] === groups?.[order[at]])
      isTied[at - 1] = isTied[at] = 1;
  }
  // A cycle of four rows, as in quarterly data, has no correlation at the first lag.
  return [1, 2].map((lag) => {
    const pairs: Pairs = { lag, firsts: [], seconds: [] };
    for (let at = lag; at < order.length; at++) {
      if (isTied[at - lag] || isTied[at] || groups?.[order[at - lag]] !== groups?.[order[at]]) continue;
      pairs.firsts.push(order[at - lag]);
      pairs.seconds.push(order[at]);
    }
    return pairs;
  });
}

/** Whether the response rises or falls down the rows so steadily that they were sorted by it. */
function isSortedBy(response: Float64Array): boolean {
  const signs = response.subarray(1).map((value, row) => Math.sign(value - response[row]));
  const ties = signs.length - sum(signs.map(Math.abs));
  const lead = Math.abs(sum(signs));
  return lead + ties > 0.95 * signs.length || lead > 0.5 * (signs.length - ties);
}

function productsOf(draws: readonly Float64Array[], firsts: number[], seconds: number[]): number {
  let total = 0;
  for (const values of draws) for (let i = 0; i < firsts.length; i++) total += values[firsts[i]] * values[seconds[i]];
  return total;
}

function correlationWarnings(
  columns: readonly Axis[],
  groups: readonly Axis[],
  response: Float64Array,
  residuals: readonly Float64Array[],
  isSample: boolean,
): Warning[] {
  const inOrder = isSortedBy(response)
    ? []
    : [{ name: "the order of the rows", values: response.map((_, row) => row) }];
  const along = ({ name, values }: Axis, group?: Axis) =>
    neighbours(values, group?.values).map((pairs) => ({ ...pairs, name, values, group }));
  const orders = [
    ...columns.flatMap((axis) => along(axis)),
    ...groups.flatMap((group) => columns.slice(0, MOST_WITHIN).flatMap((axis) => along(axis, group))),
    // It comes last since it often repeats another order, which says more.
    ...inOrder.flatMap((axis) => along(axis)),
  ].filter(({ firsts }) => firsts.length >= FEWEST_ROWS);
  const scores = residuals.map(normalScores);
  const found = orders.map((order) => {
    const { firsts, seconds } = order;
    const correlation =
      productsOf(scores, firsts, seconds) /
      Math.sqrt(productsOf(scores, firsts, firsts) * productsOf(scores, seconds, seconds));
    return { ...order, correlation, score: Math.abs(correlation) * Math.sqrt(firsts.length) };
  });
  const clear = found.filter(
    ({ correlation, score }) => Math.abs(correlation) > LEAST_CORRELATION && score > criticalScore(orders.length),
  );
  const worst = clear.find(({ score }) => score > 0.8 * Math.max(...clear.map((other) => other.score)));
  if (!worst) return [];
  return [
    {
      code: "correlated-residuals",
      message: `${isSample ? "In a sample of the rows, residuals" : "Residuals"} ${worst.lag === 1 ? "next to each other" : "two apart"} in ${worst.name}${worst.group ? ` within ${worst.group.name}` : ""} have a correlation of ${printNumber(worst.correlation, 2)}, so the intervals, which take them to be independent, may be ${worst.correlation > 0 ? "too narrow" : "wrong"}.`,
      suggestion: worst.group
        ? `Give each group errors of its own, e(${worst.name}) : prior=ar1, within=${worst.group.name}, or a slope if it has none, (1 + ${worst.name} | ${worst.group.name}).`
        : isSkewed(worst.values)
          ? `It is very skewed, so try a curve in its log: f(log(${worst.name})).`
          : "Add what is missing: a curve f(t), a season, an effect (1 | id) or, in a single series, errors e(t) : prior=ar1.",
    },
  ];
}

/** Counts are overdispersed if their normal scores' variance passes this, and passes 1 by this many standard errors. */
const MOST_VARIANCE = 1.2;
const LEAST_SCORE = 4;

/** For counts whose family has parameters, and none for their spread. Those with none at all have a sharper test. */
function dispersionWarnings({ name, parameters, cuts }: Family, residuals: readonly Float64Array[]): Warning[] {
  if (cuts || parameters.length === 0 || parameters.some(({ isSpread }) => isSpread)) return [];
  const own = mean(residuals.map((scores) => variance(scores)));
  if (own < Math.max(MOST_VARIANCE, 1 + LEAST_SCORE * Math.sqrt(2 / residuals[0].length))) return [];
  const message = `The counts vary more than ${name} allows, so the intervals are too narrow.`;
  return [{ code: "overdispersion", message, suggestion: "Use family = zero_inflated_negative_binomial." }];
}

/** Says where the noise is not of one size, or not independent. */
export function noiseWarnings(bound: Bound, { rows, draws }: FitAtRows): Warning[] {
  if (rows.length < FEWEST_ROWS) return [];
  const { problem, smoothing } = bound;
  const { family } = problem;
  const [response, sizes] = [(smoothing ?? problem).response, problem.sizes].map((values) =>
    new Float64Array(rows.length).map((_, i) => values?.[rows[i]] ?? 1),
  );
  const { uniform } = new Random(0, "misfit");
  const likelihood = new RowLikelihood({ ...problem, response, sizes });
  const residuals = draws.map((at) =>
    response.map((y, row) => {
      const predictor = at.predictors[0][row];
      const size = sizes[row];
      // Only ranks and ratios are used, so noise of one shape needs no more than its weights.
      if (family.isLocation && at.predictors.length === 1) return (y - predictor) * Math.sqrt(size);
      const values = likelihood.parametersIn(at, row);
      return normalScoreOf(placeOf(family, (own) => family.cdf(own, predictor, size, values), y, uniform));
    }),
  );
  const { columns, groups } = axesOf(bound, rows);
  // A fitted value's rounding error grows with its residual, and must not break ties.
  const [values] = draws[0].predictors;
  const level = mean(response);
  const fitted = { name: "the fitted value", values: values.map((value) => Math.fround(value - level)) };
  return [
    ...(family.discrete
      ? dispersionWarnings(family, residuals)
      : spreadWarnings([...columns, fitted], residuals, bound)),
    ...correlationWarnings(columns, groups, response, residuals, rows.length < bound.frame.rows),
  ];
}
