// The log of the true posterior over the working one, from a weighted sample of the rows. The working likelihood is
// each row's own expansion, so a row adds only its third-order remainder, and few rows estimate the sum closely.
import { dot, indices } from "../../math/vectors.ts";
import type { State } from "../blocks/state.ts";
import type { System } from "../statistics/system.ts";
import type { TunedFamily } from "./family-slice.ts";
import type { RowSample } from "./row-sample.ts";

/** The family's parameters are probed this many sds from their centre. */
const PROBE = Math.sqrt(3);

/** The product of some values in the rows with a state's predictors, less a constant. */
function productWith({ linear, source, sums }: System, rows: Float64Array): (state: State) => number {
  const [ofLinear, ...atSites] = [linear.count, ...sums.map(({ sites }) => sites.count)].map(
    (count) => new Float64Array(count),
  );
  linear.project(rows, ofLinear);
  atSites.forEach((products, curve) => source.scatter(curve, rows, products));
  return (state) =>
    atSites.reduce(
      (total, products, curve) => total + dot(products, 0, state.valuesAtSites(curve), 0, products.length),
      dot(ofLinear, 0, state.linear, 0, linear.count),
    );
}

export class LogRatio {
  /** After each call, how far the estimates from alternate rows of the sample lie from their mean. */
  halfDifference = 0;
  private readonly centre: Float64Array;
  /** At the centre's predictors, the log ratio's slope and bend in each parameter's score. */
  private readonly parabolas: number[][];
  private readonly atCentre: Float64Array;
  /** For each parameter, the slope of the rows' scores in it: in the sample, and summed over all the rows against a predictor. */
  private readonly crosses: { inSample: Float64Array; overAll: (state: State) => number; atCentre: number }[];

  /** `centre` has every row's predictor at `mode`. */
  constructor(
    system: System,
    private readonly family: TunedFamily,
    mode: State,
    centre: Float64Array,
    private readonly sample: RowSample,
  ) {
    const { likelihood, pseudoTarget } = family;
    this.centre = sample.pick(centre);
    const axes = indices(pseudoTarget.dimension);
    const valuesAt = (axis: number, score: number) => {
      const values = { predictors: [centre], parameters: family.centre.slice() };
      const at = pseudoTarget.atScores(axes.map((i) => (i === axis ? score : 0)));
      return { values, logRatio: likelihood.logPosterior(values, at) + (score * score) / 2 };
    };
    const probes = axes.map((axis) => [-PROBE, 0, PROBE].map((score) => valuesAt(axis, score)));
    this.parabolas = probes.map((own) => {
      const [below, middle, above] = own.map(({ logRatio }) => logRatio);
      return [(above - below) / (2 * PROBE), (above + below - 2 * middle) / (2 * PROBE * PROBE)];
    });
    this.crosses = probes.map(([below, , above]) => {
      const [slopes, lower] = [above, below].map(({ values }) =>
        likelihood.inRows(likelihood.problem.family.score, values),
      );
      for (let row = 0; row < slopes.length; row++) slopes[row] = (slopes[row] - lower[row]) / (2 * PROBE);
      const overAll = productWith(system, slopes);
      return { inSample: sample.pick(slopes), overAll, atCentre: overAll(mode) };
    });
    this.atCentre = this.#excessAt(this.centre.slice(), family.centre);
  }

  /** Turns each row's predictor into its true log likelihood less its working one, for all the rows that it stands for. */
  #excessAt(predictors: Float64Array, parameters: Float64Array): Float64Array {
    const { likelihood, source, multiples } = this.sample;
    const { family, response: observed } = likelihood.problem;
    const { weights, response } = source.regression;
    const { centre } = this;
    const { sizes } = likelihood;
    const { logKernel } = family;
    for (let i = 0; i < predictors.length; i++) {
      const predictor = predictors[i];
      predictors[i] =
        multiples[i] * logKernel(observed[i], predictor, sizes[i], parameters) +
        weights![i] * (predictor - centre[i]) * ((predictor + centre[i]) / 2 - response[i]);
    }
    return predictors;
  }

  /** It writes the family's parameters at these scores of their normal approximation. */
  at(state: State, scores: readonly number[], parameters: Float64Array): number {
    const { likelihood, pseudoTarget } = this.family;
    const { centre } = this;
    const { multiples } = this.sample;
    likelihood.coordinates.write(parameters, pseudoTarget.atScores(scores));
    const predictors = this.sample.predictorsAt(state);
    const excess = this.#excessAt(predictors.slice(), parameters);
    // The term in a parameter times a predictor is of second order, so it is taken from all the rows and not the sample.
    this.crosses.forEach(({ inSample }, axis) => {
      for (let i = 0; i < excess.length; i++)
        excess[i] -= scores[axis] * multiples[i] * inSample[i] * (predictors[i] - centre[i]);
    });
    const atCentre = scores.length > 0 ? this.#excessAt(centre.slice(), parameters) : this.atCentre;
    let total = 0;
    let difference = 0;
    for (let i = 0, sign = 1; i < excess.length; i++) {
      const part = excess[i] - atCentre[i];
      total += part;
      if (multiples[i] > 1) difference += (sign = -sign) * part;
    }
    this.halfDifference = difference;
    return this.parabolas.reduce(
      (all, [slope, bend], i) =>
        all + scores[i] * (slope + bend * scores[i] + this.crosses[i].overAll(state) - this.crosses[i].atCentre),
      total,
    );
  }
}
