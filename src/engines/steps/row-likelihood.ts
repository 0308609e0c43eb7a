import { meanOf, type OfRow, scaleOf } from "../../ir/family.ts";
import type { Problem } from "../../ir/problem.ts";
import { findMode, type Mode, type Spread } from "../../math/mode.ts";
import { dot, multiply } from "../../math/vectors.ts";
import { Axis, Coordinates } from "../hyperparameters/axis.ts";

/** What a likelihood is a function of: each predictor in every row, and the family's parameters that have none. */
export interface RowValues {
  predictors: Float64Array[];
  parameters: Float64Array;
}

/** The step of the differences that give the score and information in a parameter's predictor. */
const DIFFERENCE = 1e-4;
/** A parameter's sd on its axis, before anything is known, and the gain in log density at which its search stops. */
const FIRST_SD = 0.3;
const LEAST_GAIN = 0.01;

/** One row for each value that `logConstant` can take, with how many rows share it. */
function tallyOf({ family, response, sizes }: Problem): { rows: number[]; counts: number[] } {
  const tally = { rows: [] as number[], counts: [] as number[] };
  const known = new Map<number | string, number>();
  for (let row = 0; row < response.length && family.parameters.length > 0; row++) {
    const y = family.isLocation ? 0 : response[row];
    const key = sizes ? `${y} ${sizes[row]}` : y;
    if (known.has(key)) tally.counts[known.get(key)!]++;
    else {
      known.set(key, tally.rows.push(row) - 1);
      tally.counts.push(1);
    }
  }
  return tally;
}

/** A family's likelihood over all the rows. */
export class RowLikelihood {
  readonly coordinates: Coordinates;
  readonly sizes: Float64Array;
  private readonly axes: (Axis | undefined)[];
  /** For each predictor after the first, the parameter that it gives, and how. */
  private readonly given: { parameter: number; valueAt: (predictor: number) => number }[];
  private readonly tally: ReturnType<typeof tallyOf>;

  /** In a sample, each row counts as its `multiples` in the mean's kernel and scores. */
  constructor(
    readonly problem: Problem,
    private readonly multiples?: Float64Array,
  ) {
    const { family, response, sizes, parameters, predictors } = problem;
    this.axes = parameters.map((hyper) => hyper && new Axis(hyper));
    this.coordinates = new Coordinates(this.axes);
    this.sizes = sizes ?? new Float64Array(response.length).fill(1);
    this.given = predictors
      .slice(1)
      .map(({ parameter }) => ({ parameter: parameter!, valueAt: scaleOf(family.parameters[parameter!]).valueAt }));
    this.tally = tallyOf(problem);
  }

  /** The parameters at the centres of their priors. */
  typicalParameters(): Float64Array {
    return Float64Array.from(this.axes, (axis) => axis?.valueAt(axis.centre) ?? NaN);
  }

  /** The family's parameters in one row. It fills in those of `at` that predictors give. */
  parametersIn({ predictors, parameters }: RowValues, row: number): Float64Array {
    const { given } = this;
    for (let i = 0; i < given.length; i++) parameters[given[i].parameter] = given[i].valueAt(predictors[i + 1][row]);
    return parameters;
  }

  /** The terms of the log likelihood that depend on the mean. */
  kernel(at: RowValues): number {
    const { family, response } = this.problem;
    const [means] = at.predictors;
    if (this.multiples) return dot(this.inRows(family.logKernel, at), 0, this.multiples, 0, means.length);
    if (family.sumKernel) return family.sumKernel(response, means);
    const { sizes, given } = this;
    const { logKernel } = family;
    let total = 0;
    for (let row = 0; row < response.length; row++)
      total += logKernel(
        response[row],
        means[row],
        sizes[row],
        given.length > 0 ? this.parametersIn(at, row) : at.parameters,
      );
    return total;
  }

  /** The other terms, as far as they depend on anything that is sampled. */
  #constant(at: RowValues): number {
    const { family, response } = this.problem;
    const { rows, counts } = this.tally;
    let total = 0;
    for (let i = 0; i < rows.length; i++)
      total += counts[i] * family.logConstant(response[rows[i]], this.sizes[rows[i]], at.parameters);
    return total;
  }

  /** Both parts, in one pass where each row has parameters of its own. */
  parts(at: RowValues): Record<"kernel" | "constant", number> {
    if (this.given.length === 0) return { kernel: this.kernel(at), constant: this.#constant(at) };
    const { family, response } = this.problem;
    const [means] = at.predictors;
    const { sizes } = this;
    const { logKernel, logConstant } = family;
    let kernel = 0;
    let constant = 0;
    for (let row = 0; row < response.length; row++) {
      const values = this.parametersIn(at, row);
      kernel += logKernel(response[row], means[row], sizes[row], values);
      constant += logConstant(response[row], sizes[row], values);
    }
    return { kernel, constant };
  }

  /** A row's log density, with the predictor of one parameter moved. */
  #movedDensity(at: RowValues, predictor: number, row: number, move: number): number {
    const { family, response } = this.problem;
    const { parameter, valueAt } = this.given[predictor - 1];
    const y = response[row];
    const size = this.sizes[row];
    const parameters = this.parametersIn(at, row);
    parameters[parameter] = valueAt(at.predictors[predictor][row] + move);
    return family.logKernel(y, at.predictors[0][row], size, parameters) + family.logConstant(y, size, parameters);
  }

  /** One of the family's functions in every row. */
  inRows(of: OfRow, at: RowValues, values: Float64Array = new Float64Array(this.sizes.length)): Float64Array {
    const { response } = this.problem;
    const { sizes, given } = this;
    const [means] = at.predictors;
    for (let row = 0; row < values.length; row++)
      values[row] = of(
        response[row],
        means[row],
        sizes[row],
        given.length > 0 ? this.parametersIn(at, row) : at.parameters,
      );
    return values;
  }

  /** Each row's slope in one predictor. */
  scores(at: RowValues, predictor: number, scores: Float64Array): Float64Array {
    if (predictor === 0) {
      this.inRows(this.problem.family.score, at, scores);
      if (this.multiples) multiply(scores, scores, this.multiples, scores.length);
      return scores;
    }
    for (let row = 0; row < scores.length; row++) {
      const rise =
        this.#movedDensity(at, predictor, row, DIFFERENCE) - this.#movedDensity(at, predictor, row, -DIFFERENCE);
      scores[row] = rise / (2 * DIFFERENCE);
    }
    return scores;
  }

  /** Minus each row's second derivative in one predictor, and something near it that is never negative. */
  information(at: RowValues, predictor: number): Record<"information" | "positive", Float64Array> {
    const { family, response } = this.problem;
    if (predictor === 0) {
      const information = this.inRows(family.information, at);
      return {
        information,
        positive: family.positiveInformation ? this.inRows(family.positiveInformation, at) : information,
      };
    }
    const information = response.map((_, row) => {
      const densityAt = (move: number) => this.#movedDensity(at, predictor, row, move);
      return (2 * densityAt(0) - densityAt(DIFFERENCE) - densityAt(-DIFFERENCE)) / DIFFERENCE ** 2;
    });
    // A row can say much of a parameter where its density is straight in it, as a tiny residual does of σ.
    const scores = this.scores(at, predictor, new Float64Array(response.length)).map(Math.abs);
    const positive = information.map((own, row) => Math.max(Math.abs(own), Math.min(scores[row], scores[row] ** 2)));
    return { information, positive };
  }

  /** Adds each row's expected response. */
  addExpected(at: RowValues, totals: Float64Array): Float64Array {
    const [predictors] = at.predictors;
    const mean = meanOf(this.problem.family);
    for (let row = 0; row < totals.length; row++)
      totals[row] += mean(predictors[row], this.sizes[row], this.parametersIn(at, row));
    return totals;
  }

  /** Moves the parameters to some coordinates, and returns the log posterior there. */
  logPosterior(at: RowValues, coordinates: readonly number[]): number {
    const logPrior = this.coordinates.move(at.parameters, coordinates);
    const { kernel, constant } = this.parts(at);
    const total = logPrior + kernel + constant;
    return total < Infinity ? total : -Infinity;
  }

  /** The spread of the parameters and then of a shift in the mean's predictor, which is counted in `shiftSd`s. */
  spreadWithShift({ predictors, parameters }: RowValues, { at, sd, slopes }: Spread, shiftSd: number): Spread {
    const logDensity = (tried: readonly number[]) => {
      const means = predictors[0].map((value) => value + shiftSd * tried[at.length]);
      const moved = { predictors: predictors.with(0, means), parameters: parameters.slice() };
      return this.logPosterior(moved, tried.slice(0, -1));
    };
    const start = { at: [...at, 0], sd: [...sd, 1], slopes: [...slopes, at.map(() => 0)] };
    return findMode(logDensity, start, LEAST_GAIN);
  }

  /** Moves the parameters to their most probable, given the predictors. */
  maximise(at: RowValues, near?: Spread): Mode {
    const { coordinates } = this;
    const start = { at: coordinates.read(at.parameters), sd: near?.sd ?? coordinates.axes.map(() => FIRST_SD) };
    if (start.at.length === 0) return { ...start, slopes: [], height: 0 };
    const mode = findMode((tried) => this.logPosterior(at, tried), start, LEAST_GAIN);
    coordinates.write(at.parameters, mode.at);
    return mode;
  }
}
