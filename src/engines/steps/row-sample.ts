import { copy } from "../../math/vectors.ts";
import type { State } from "../blocks/state.ts";
import { LinearTerms } from "../statistics/linear.ts";
import { Rows } from "../statistics/rows.ts";
import { newStencil, type Sites } from "../statistics/sites.ts";
import type { System } from "../statistics/system.ts";
import { RowLikelihood } from "./row-likelihood.ts";

function sitesIn(sites: Sites, taken: readonly number[]): Sites {
  const { width } = sites;
  const one = newStencil(1, width);
  return {
    ...sites,
    locate(from, to, { first, weights }) {
      for (let at = 0; at < to - from; at++) {
        sites.locate(taken[from + at], taken[from + at] + 1, one);
        first[at] = one.first[0];
        copy(weights, at * width, one.weights, 0, width);
      }
    },
  };
}

/** Some rows of a working likelihood and of the true one. Each counts as its `multiples`, the inverse of its chance of being taken. */
export class RowSample {
  readonly rows: number;
  readonly linear: LinearTerms;
  readonly source: Rows;
  readonly likelihood: RowLikelihood;

  constructor(
    system: System,
    { problem, sizes }: RowLikelihood,
    private readonly taken: readonly number[],
    readonly multiples: Float64Array,
  ) {
    const { response, weights, offset, linear, curves } = system.source.regression;
    const pick = (all?: Float64Array) => all && this.pick(all);
    this.rows = taken.length;
    this.linear = new LinearTerms({ ...linear, columns: linear.columns.map(pick) });
    this.linear.origin.set(system.linear.origin);
    const regression = {
      linear,
      response: this.pick(response),
      weights: this.pick(weights!).map((weight, i) => weight * multiples[i]),
      offset: pick(offset),
      curves: curves.map((curve) => ({
        ...curve,
        multiplier: pick(curve.multiplier),
        only: curve.only && { ...curve.only, codes: this.pick(curve.only.codes) },
      })),
    };
    const sites = system.sums.map((own) => sitesIn(own.sites, taken));
    this.source = new Rows(regression, this.linear, sites);
    const observed = { response: this.pick(problem.response), sizes: this.pick(sizes) };
    this.likelihood = new RowLikelihood({ ...problem, ...observed }, multiples);
  }

  pick(all: Float64Array): Float64Array {
    return Float64Array.from(this.taken, (row) => all[row]);
  }

  predictorsAt(state: State): Float64Array {
    const { linear, source, rows } = this;
    const predictors = source.regression.offset?.slice() ?? new Float64Array(rows);
    linear.addTo(
      predictors,
      0,
      rows,
      linear.origin.map((origin, i) => origin + state.linear[i]),
    );
    state.solvers.forEach((_, curve) => source.gather(curve, state.valuesAtSites(curve), predictors));
    return predictors;
  }
}
