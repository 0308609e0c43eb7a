import { count, fail, listOf, type Warning } from "../../ir/diagnostics.ts";
import type { Estimated, Parameter, Posterior, SmoothDraws } from "../../ir/posterior.ts";
import { printNumber } from "../../ir/print.ts";
import type { SmoothingProblem } from "../../ir/smoothing.ts";
import { mean, sampleOf, variance } from "../../math/statistics.ts";
import { addScaled } from "../../math/vectors.ts";
import { checkedRows } from "../blocks/residuals.ts";
import type { Work } from "../work.ts";
import { centred, minus, squaredNorm } from "./backfit.ts";
import { type Bandwidth, type Scored, searchBandwidth, searchPrecision } from "./bandwidth.ts";
import { type Estimates, Estimator, gcvScore } from "./estimator.ts";
import { type Accuracy, FOR_FIT, FOR_SEARCH, Smoother } from "./smoother.ts";
import { perRow, siteSums, type Ties, tiesOf } from "./ties.ts";
import { exactNormalDraws, noiseDirections } from "./uncertainty.ts";
import { Window } from "./window.ts";

const MOST_ROUNDS = 20;
/** This share of the inputs may stand alone in their windows without a warning, as a few do in any tail. */
const MOST_THIN = 0.1;
const THIN_SAMPLE = 50_000;

/** Each row's place in the order of an input. Passes over rows in that order run through memory in order. */
function placesBy(input: Float64Array): Int32Array {
  const { counts, siteOfRow } = tiesOf(input);
  let filled = 0;
  const next = counts.map((tied) => (filled += tied) - tied);
  return siteOfRow.map((site) => next[site]++);
}

function reordered(problem: SmoothingProblem, places: Int32Array): SmoothingProblem {
  const sorted = (column: Float64Array) => {
    const result = new Float64Array(column.length);
    for (let row = 0; row < column.length; row++) result[places[row]] = column[row];
    return result;
  };
  const curves = problem.curves.map((curve) => ({ ...curve, input: sorted(curve.input) }));
  return { ...problem, response: sorted(problem.response), columns: problem.columns.map(sorted), curves };
}

class SmoothingFit {
  readonly warnings: Warning[] = [];
  private readonly ties: Ties[];
  private readonly windows: Window[];
  private readonly response: Float64Array;
  private readonly columns: Float64Array[];
  private readonly lengths: number[];
  private readonly bandwidths: Bandwidth[];

  constructor(private readonly problem: SmoothingProblem) {
    this.ties = problem.curves.map(({ input }) => tiesOf(input));
    this.windows = this.ties.map(({ sites, counts }, j) => new Window(sites, counts, problem.curves[j], NaN));
    this.bandwidths = problem.curves.map(({ h = NaN }) => ({ h }));
    this.response = centred(problem.response);
    const columns = problem.columns.map(centred);
    this.lengths = columns.map((column) => Math.sqrt(squaredNorm(column)));
    this.columns = columns.map((column, i) => column.map((value) => value / this.lengths[i]));
  }

  #smoother(curve: number, h: number, accuracy: Accuracy): Smoother {
    return new Smoother(this.ties[curve], this.windows[curve].withBandwidth(h), accuracy);
  }

  #estimator(bandwidths: readonly Bandwidth[], accuracy: Accuracy): Work<Estimator> {
    const smoothers = bandwidths.map(({ h }, curve) => this.#smoother(curve, h, accuracy));
    return Estimator.at(smoothers, this.columns, this.response, this.problem.method);
  }

  *#wholeScore(h: number): Work<Scored> {
    const estimator = yield* this.#estimator([{ h }], FOR_SEARCH);
    return {
      score: yield* estimator.score(),
      residual: estimator.fitted.residual,
      trace: estimator.smoothers[0].trace,
    };
  }

  *#partialScore(curve: number, partial: Float64Array, h: number): Work<Scored> {
    const smoother = this.#smoother(curve, h, FOR_SEARCH);
    yield;
    const residual = minus(partial, smoother.apply([partial])[0]);
    return { score: gcvScore(residual, smoother.trace), residual, trace: smoother.trace };
  }

  /** With one curve, GJS and Speckman score the whole fit. Otherwise each is scored on its partial residual, until none moves. */
  *#chooseBandwidths(): Work<void> {
    const { problem, bandwidths, ties } = this;
    const free = [...problem.curves.keys()].filter((curve) => problem.curves[curve].h === undefined);
    if (free.length === 0) return;
    if (problem.method !== "backfit" && problem.curves.length === 1) {
      bandwidths[0] = yield* searchBandwidth(ties[0], problem.curves[0], (h) => this.#wholeScore(h));
      return;
    }
    let partials = problem.curves.map(() => this.response);
    for (let round = 0; round < MOST_ROUNDS; round++) {
      let settled = true;
      for (const curve of free) {
        const { sites } = ties[curve];
        const score = (h: number) => this.#partialScore(curve, partials[curve], h);
        // The first round smooths the raw response, so only later ones say where the bandwidth lies.
        const found = yield* searchBandwidth(
          ties[curve],
          problem.curves[curve],
          score,
          round > 1 ? bandwidths[curve].h : undefined,
        );
        settled &&= Math.abs(Math.log(found.h / bandwidths[curve].h)) <= 3 * searchPrecision(sites);
        bandwidths[curve] = found;
      }
      if (settled) return;
      ({ partials } = (yield* this.#estimator(bandwidths, FOR_SEARCH)).fitted);
    }
    const message = `Backfitting did not converge: the bandwidths were still moving after ${MOST_ROUNDS} rounds. The last are used.`;
    this.warnings.push({ code: "not-converged", message, suggestion: "Fix h, or use priors in place of smoothers." });
  }

  #warnOf({ smoothers, converged }: Estimator): void {
    smoothers.forEach(({ window, ties }, curve) => {
      const { label } = this.problem.curves[curve];
      const { h, edge } = this.bandwidths[curve];
      if (edge) {
        const meaning =
          edge === "largest"
            ? "the data show no more than the smoothest curve"
            : "the curve follows nearly every point";
        const message = `GCV is lowest at the ${edge} bandwidth searched for ${label}, h = ${printNumber(h)}, so ${meaning}.`;
        this.warnings.push({ code: "gcv-edge", message });
      }
      const sample = sampleOf(ties.sites, THIN_SAMPLE);
      const thin = Math.round(
        (sample.filter((site) => window.isThinAt(site)).length * ties.sites.length) / sample.length,
      );
      if (thin <= MOST_THIN * ties.sites.length) return;
      const message = `At ${count(thin, "value")} of its input, the window of ${label} holds no other value, so the curve there is just the mean of those rows.`;
      this.warnings.push({
        code: "thin-window",
        message,
        suggestion: "A larger h or kernel=gaussian would reach further.",
      });
    });
    if (converged) return;
    const message =
      "Backfitting did not converge, so the estimates are those of its last sweep. The curves' inputs are too closely related.";
    this.warnings.push({
      code: "not-converged",
      message,
      suggestion: "Remove a curve, raise h, or use priors in place of smoothers.",
    });
  }

  /** Where a column follows the curve's input, smoothing bias leaks into β, except under Speckman's method (Rice, 1986). */
  #warnOfBias(estimator: Estimator, slopes: Float64Array[]): void {
    const { coefficients } = estimator.bySpeckman(this.columns).fitted;
    const biased = this.problem.names.filter(
      (_, i) => Math.abs(coefficients[i] / this.lengths[i] - mean(slopes[i])) > 0.7 * Math.sqrt(variance(slopes[i])),
    );
    if (biased.length === 0) return;
    const message = `Smoothing bias moves the estimate of ${listOf(biased)} by much of its standard error, so its interval is not reliable.`;
    this.warnings.push({
      code: "smoothing-bias",
      message,
      suggestion: "Use method = speckman, or a prior in place of the smoother.",
    });
  }

  *run(): Work<{ posterior: Posterior; residual: Float64Array }> {
    const { problem, ties, bandwidths } = this;
    yield* this.#chooseBandwidths();
    const estimator = yield* this.#estimator(bandwidths, FOR_FIT);
    const { fitted, smoothers, singular } = estimator;
    const rows = this.response.length;
    const edf = singular ? rows : yield* estimator.degreesOfFreedom();
    if (!(edf < rows - 0.5)) {
      fail(
        "bandwidth",
        "The curves take up all that the data say, and leave nothing to estimate the rest from.",
        undefined,
        "Raise h, or remove a term.",
      );
    }
    this.#warnOf(estimator);

    const squares = squaredNorm(fitted.residual);
    const noise = squares / (rows - edf);
    const directions = yield* noiseDirections(estimator);
    const moves = yield* estimator.estimatesFor(directions);
    const factors = exactNormalDraws(directions.length, Math.sqrt(noise));
    const drawsOf = (quantity: (estimates: Estimates) => number, base = 0) => {
      const draws = new Float64Array(factors[0].length).fill(base + quantity(fitted));
      moves.forEach((move, k) => addScaled(draws, 0, factors[k], 0, quantity(move), draws.length));
      return draws;
    };
    const slopes = this.lengths.map((length, i) => drawsOf(({ coefficients }) => coefficients[i] / length));
    this.#warnOfBias(estimator, slopes);
    const centres = ties.map((_, curve) => drawsOf(({ levels }) => levels[curve]));
    // Results move each curve's mean into the intercept, which should gain only the average of them.
    const intercept = drawsOf(({ levels }) => mean(levels) * (1 - levels.length), mean(problem.response));

    const curves = ties.map((own, curve): SmoothDraws => {
      const atSites = (column: Float64Array) => perRow(siteSums(own, column), own);
      const { smoother, kernel } = problem.curves[curve];
      return {
        kind: "smooth",
        choice: { smoother, kernel },
        h: bandwidths[curve].h,
        sites: own.sites,
        counts: own.counts,
        partial: atSites(fitted.partials[curve]),
        directions: directions.map(atSites),
        moves: moves.map(({ partials }) => atSites(partials[curve])),
        factors,
        noise,
        centre: centres[curve],
      };
    });
    const parameters = problem.curves.map(({ label, h }, curve): Parameter => {
      return {
        name: `${label}.h`,
        kind: h === undefined ? "gcv" : "fixed",
        values: Float64Array.of(bandwidths[curve].h),
      };
    });
    const posterior: Posterior = {
      chains: 1,
      draws: intercept.length,
      thin: 1,
      coefficients: [intercept, ...slopes],
      parameters: [{ name: "sigma2", kind: "estimate", values: Float64Array.of(noise) }, ...parameters],
      curves,
      edf: smoothers.map(({ trace }) => trace - 1),
      rmse: Math.sqrt(squares / rows),
      smoothing: { method: problem.method, edf, gcv: squares / rows / (1 - edf / rows) ** 2 },
    };
    return { posterior, residual: fitted.residual };
  }
}

export function* smooth(problem: SmoothingProblem): Work<Estimated> {
  const places = placesBy(problem.curves[0].input);
  const fit = new SmoothingFit(reordered(problem, places));
  const { posterior, residual } = yield* fit.run();
  const rows = checkedRows(places.length);
  const predictors = Float64Array.from(rows, (row) => problem.response[row] - residual[places[row]]);
  const draws = [{ predictors: [predictors], parameters: posterior.parameters[0].values }];
  return { posterior, warnings: fit.warnings, atRows: { rows, draws } };
}
