import type { Regression } from "../../ir/problem.ts";
import { extent, sum } from "../../math/statistics.ts";
import { addScaled } from "../../math/vectors.ts";
import type { RowLikelihood, RowValues } from "../steps/row-likelihood.ts";

/** No row has less than these shares of the largest information, and of its own positive information. */
const [LEAST_OF_ALL, LEAST_OF_OWN] = [1e-12, 0.01];

/**
 * A Gaussian likelihood for one predictor, with the family's score and information averaged over some values of it.
 * It only guides the steps: a poor one slows the sampler, and does not change the posterior.
 */
export class WorkingLikelihood {
  private readonly totals: Record<"predictors" | "scores" | "information" | "positive" | "headroom", Float64Array>;
  private count = 0;

  constructor(
    private readonly likelihood: RowLikelihood,
    private readonly predictor: number,
  ) {
    const zeros = () => new Float64Array(likelihood.sizes.length);
    this.totals = { predictors: zeros(), scores: zeros(), information: zeros(), positive: zeros(), headroom: zeros() };
  }

  /** How much each row's log density could rise if its predictor were free. For a parameter's, that is about its score. */
  private headroom(at: RowValues, scores: Float64Array): Float64Array {
    const { likelihood } = this;
    const { family, response } = likelihood.problem;
    if (this.predictor > 0) return scores.map(Math.abs);
    return response.map((y, row) => {
      const [size, values] = [likelihood.sizes[row], likelihood.parametersIn(at, row)];
      return (
        family.logKernel(y, family.start(y, size), size, values) -
        family.logKernel(y, at.predictors[0][row], size, values)
      );
    });
  }

  add(at: RowValues): this {
    const { likelihood, predictor, totals } = this;
    const add = (total: Float64Array, own: Float64Array) => addScaled(total, 0, own, 0, 1, own.length);
    const scores = likelihood.scores(at, predictor, new Float64Array(likelihood.sizes.length));
    const { information, positive } = likelihood.information(at, predictor);
    add(totals.predictors, at.predictors[predictor]);
    add(totals.scores, scores);
    add(totals.information, information);
    add(totals.positive, positive);
    add(totals.headroom, this.headroom(at, scores));
    this.count++;
    return this;
  }

  /** With `safely`, the weights are those that make a Newton step climb. */
  asRegression(safely: boolean): Regression {
    const { count } = this;
    const { predictors, scores, information, positive, headroom } = this.totals;
    const least = LEAST_OF_ALL * extent(positive)[1];
    const clipped = positive.map((safe, row) => {
      // A parabola that promised more than the row can give would lure the hyperparameters into fitting that row.
      const honest = scores[row] ** 2 / (2 * Math.max(2 * count, headroom[row] + count / 2));
      return Math.max(least, honest, safely ? safe : Math.max(LEAST_OF_OWN * safe, information[row]));
    });
    // Raising some information would make the proposals too narrow, unless the others give it back.
    const scale = (safely ? 1 : Math.max(0.5, sum(information) / sum(clipped))) / count;
    const weights = clipped.map((own) => scale * own);
    const response = predictors.map((total, row) => (total + scores[row] / weights[row]) / count);
    return { ...this.likelihood.problem.predictors[this.predictor], weights, response };
  }
}
