import type { FamilyValues } from "../../ir/family.ts";
import type { Problem } from "../../ir/problem.ts";
import { sum } from "../../math/statistics.ts";
import type { RowLikelihood } from "../steps/row-likelihood.ts";

/**
 * A Gaussian likelihood with the same score and information as a family's, averaged over some values of the predictors.
 * It only makes proposals: a poor one slows the sampler, and does not change the posterior.
 */
export class WorkingLikelihood {
  private readonly predictors: Float64Array;
  private readonly scores: Float64Array;
  private readonly information: Float64Array;
  private readonly positiveInformation: Float64Array;
  /** How much each row's log density could rise if its predictor were free. */
  private readonly headroom: Float64Array;
  private count = 0;

  constructor(private readonly rows: RowLikelihood) {
    const zeros = () => new Float64Array(rows.response.length);
    [this.predictors, this.scores, this.information, this.positiveInformation, this.headroom] = Array.from(
      { length: 5 },
      zeros,
    );
  }

  add(predictors: Float64Array, values: FamilyValues): this {
    const { response, sizes, likelihood } = this.rows;
    const { score, information, positiveInformation, logKernel, start } = likelihood.family;
    for (let row = 0; row < response.length; row++) {
      const own = information(response[row], predictors[row], sizes[row], values);
      this.predictors[row] += predictors[row];
      this.scores[row] += score(response[row], predictors[row], sizes[row], values);
      this.information[row] += own;
      this.headroom[row] +=
        logKernel(response[row], start(response[row], sizes[row]), sizes[row], values) -
        logKernel(response[row], predictors[row], sizes[row], values);
      this.positiveInformation[row] += positiveInformation
        ? positiveInformation(response[row], predictors[row], sizes[row], values)
        : own;
    }
    this.count++;
    return this;
  }

  /** With `safely`, the weights are those that make a Newton step climb. */
  asProblem(problem: Problem, safely: boolean): Problem {
    const { count, positiveInformation, scores } = this;
    const least = 1e-12 * positiveInformation.reduce((a, b) => Math.max(a, b));
    const clipped = positiveInformation.map((safe, row) => {
      // A parabola that promised more than the row can give would lure the hyperparameters into fitting that row.
      const honest = scores[row] ** 2 / (2 * Math.max(2 * count, this.headroom[row] + count / 2));
      return Math.max(least, honest, safely ? safe : Math.max(0.01 * safe, this.information[row]));
    });
    // Raising some information would make the proposals too narrow, unless the others give it back.
    const scale = (safely ? 1 : Math.max(0.5, sum(this.information) / sum(clipped))) / count;
    const weights = clipped.map((information) => scale * information);
    return {
      ...problem,
      weights,
      response: this.predictors.map((total, row) => (total + scores[row] / weights[row]) / count),
    };
  }
}
