// The default prior on coefficients says that the rows' predictors are not vast. Where a family lets a few be, as at a
// far-out x under a logit, those rows must count for less, or they would hold the coefficient near zero.
import { gaussian } from "../../families/index.ts";
import { type OfRow, type ResponseScale, typicalParameter } from "../../ir/family.ts";
import { ConditionedColumns } from "../../math/regression.ts";
import { sum } from "../../math/statistics.ts";
import { dot } from "../../math/vectors.ts";
import { noiseScale, type Observed } from "./scales.ts";

/** The default prior's sd for a predictor, in the response's sds. */
export const PREDICTOR_WIDTH = 5;
/** A row counts half once its predictor is this many of those sds from the centre. It bounds the prior's pull. */
const HALF_WEIGHT_AT = 0.4;
const MOST_STEPS = 50;
/** The gain in log density, for each row, at which the pilot fit stops. */
const LEAST_GAIN = 1e-5;
/** Rounds of weighting by leverage. Each can shrink a far-out row's influence by a factor near the number of rows. */
const LEVERAGE_ROUNDS = 4;
/** A row's squared Mahalanobis distance may be this many times the average before it counts for less. */
const FAR = 10;

export interface RowWeights {
  /** Left out, they are equal. */
  weights?: Float64Array;
  /** For a continuous family, predictors that outliers and zeros have not moved. */
  start?: Float64Array;
}

interface Task extends Observed {
  columns: readonly Float64Array[];
  centred: boolean;
  scale: ResponseScale;
}

function leastSquares({ columns, centred }: Task, response: Float64Array, weights: Float64Array): Float64Array {
  const conditioned = new ConditionedColumns(columns, centred, weights);
  const level = centred ? dot(response, 0, weights, 0, weights.length) / sum(weights) : 0;
  const fitted = new Float64Array(response.length).fill(level);
  conditioned.addTo(fitted, conditioned.solve(response));
  return fitted;
}

const standardised = ({ scale }: Task, predictor: number) =>
  (predictor - scale.centre) / (HALF_WEIGHT_AT * PREDICTOR_WIDTH * scale.sd);

/** A Cauchy density's weight in iteratively reweighted least squares, 1/(1 + u²), times the row's own size. */
function cauchyWeights(task: Task, predictors: Float64Array): Float64Array {
  return predictors.map((predictor, row) => (task.sizes?.[row] ?? 1) / (1 + standardised(task, predictor) ** 2));
}

/** The predictors at the mode under that Cauchy prior, by Newton's method. Unlike the MLE, it exists under separation. */
function pilotFit(task: Task): Float64Array {
  const { family, response, sizes, offset, scale } = task;
  const total = sizes ? sum(sizes) : response.length;
  const values = family.parameters.map((own) => typicalParameter(own, noiseScale(task, scale)));
  const inRows = (predictors: Float64Array, part: OfRow) =>
    predictors.map((predictor, row) =>
      part(response[row], predictor + (offset?.[row] ?? 0), sizes?.[row] ?? 1, values),
    );
  const curvature = family.positiveInformation ?? family.information;
  const logDensity = (predictors: Float64Array) =>
    sum(inRows(predictors, family.logKernel)) -
    (HALF_WEIGHT_AT ** 2 / (2 * total)) *
      sum(predictors.map((predictor, row) => (sizes?.[row] ?? 1) * Math.log1p(standardised(task, predictor) ** 2)));

  let predictors = new Float64Array(response.length).fill(scale.centre);
  let height = logDensity(predictors);
  for (let step = 0, gain = Infinity; step < MOST_STEPS && gain > LEAST_GAIN * response.length; step++) {
    const from = predictors;
    const ofPrior = cauchyWeights(task, from).map((weight) => weight / total / (PREDICTOR_WIDTH * scale.sd) ** 2);
    const weights = inRows(from, curvature).map((information, row) => information + ofPrior[row]);
    const working = inRows(from, family.score).map(
      (score, row) => (score - ofPrior[row] * (from[row] - scale.centre)) / weights[row] || 0,
    );
    const move = leastSquares(task, working, weights);
    const before = height;
    const gainsAt = (length: number) => {
      const tried = from.map((predictor, row) => predictor + length * move[row]);
      const triedHeight = logDensity(tried);
      if (!(triedHeight > height)) return false;
      [predictors, height] = [tried, triedHeight];
      return true;
    };
    // A far-out row holds Newton's steps to a crawl, so a step that gains is doubled for as long as it does.
    if (gainsAt(1)) for (let length = 2; gainsAt(length);) length *= 2;
    else for (let length = 0.5; length > 1e-6 && !gainsAt(length);) length /= 2;
    gain = height - before;
  }
  return predictors;
}

/** Mallows's weights, small for a row that is far out in the response or in the columns. */
function resistantWeights(task: Task): Required<RowWeights> {
  const { response, offset, columns, centred } = task;
  const net = offset ? response.map((y, row) => y - offset[row]) : response;
  let weights = cauchyWeights(task, net);
  const first = weights;
  for (let round = 0; round < LEVERAGE_ROUNDS && columns.length > 0; round++) {
    const conditioned = new ConditionedColumns(columns, centred, weights);
    weights = first.map(
      (weight, row) => weight * Math.min(1, (FAR * columns.length) / conditioned.distanceOf(row)) ** 2,
    );
  }
  const start = leastSquares(task, net, weights);
  return { weights, start: offset ? start.map((value, row) => value + offset[row]) : start };
}

export function rowWeights(task: Task): RowWeights {
  // With no columns, every row has the same predictor.
  if (task.family === gaussian || (task.family.discrete && task.centred && task.columns.length === 0))
    return { weights: task.sizes };
  if (task.family.link === "identity") return resistantWeights(task);
  const pilot = pilotFit(task);
  const start = task.family.discrete ? undefined : pilot.map((value, row) => value + (task.offset?.[row] ?? 0));
  return { weights: cauchyWeights(task, pilot), start };
}
