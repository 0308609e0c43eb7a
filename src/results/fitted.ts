import type { Frame } from "../compile/design/frame.ts";
import { familyFrom } from "../families/index.ts";
import { type CurveDesign, groupOf, interceptOf, predictedParameters } from "../ir/design.ts";
import { fail } from "../ir/diagnostics.ts";
import type { Family } from "../ir/family.ts";
import type { Library } from "../ir/library.ts";
import type { CurveDraws, Parameter, SiteDraws } from "../ir/posterior.ts";
import { keyOf, type Point, type Prior, shapeNamer } from "../ir/prior.ts";
import { asKernel } from "../ir/structure.ts";
import { Random } from "../math/random.ts";
import { toConditioned } from "../math/regression.ts";
import { studentQuantile } from "../math/special.ts";
import { addScaled } from "../math/vectors.ts";
import { type Combination, thinned, Vector } from "./combination.ts";
import { Covariances, LONGEST_RUN, Run } from "./covariances.ts";
import { CoarseCurve } from "./curves/coarse-curve.ts";
import type { Curve } from "./curves/curve.ts";
import { ExpansionCurve } from "./curves/expansion-curve.ts";
import { LabelCurve } from "./curves/label-curve.ts";
import { MarkovCurve } from "./curves/markov-curve.ts";
import { SmoothCurve } from "./curves/smooth-curve.ts";
import { SplineCurve } from "./curves/spline-curve.ts";
import { kernelWithin, markovWithin } from "./curves/within-curve.ts";
import { type Estimate, estimateFrom, normalEstimate } from "./estimate.ts";
import { coefficientsWith, reportedParameters } from "./parameters.ts";
import type { FitRecord } from "./record.ts";

function curveFrom(design: CurveDesign, draws: CurveDraws, priors: readonly Prior[], every: number): Curve {
  if (draws.kind === "smooth") return new SmoothCurve(draws);
  const centre = design.meanGoesTo.length > 0 ? draws.centre : new Float64Array(draws.centre.length);
  if (design.constrained && draws.kind === "expansion")
    return new SplineCurve(draws, design.constrained.knots, centre, every);
  const prior = priors.findLast((candidate) => keyOf(candidate) === design.prior);
  if (!prior) {
    const advice = "Supply it with the priors option.";
    fail("missing-plugin", `This fit needs the prior ${design.prior}, which is not built in.`, undefined, advice);
  }
  const structure = prior.structure({ args: design.args, inputs: design.domain });
  const hypers = draws.shapes.map(shapeNamer(prior, design.inputs.length, design.forms));
  if (draws.kind === "sites" && structure.kind === "labels") return new LabelCurve(draws, every);
  if (draws.kind === "grouped" && (structure.kind === "basis" || structure.kind === "kernel"))
    return kernelWithin(draws, asKernel(structure), hypers, design.domain, every);
  if (draws.kind === "sites" && structure.kind === "markov") {
    if (draws.starts) return markovWithin(draws, structure, hypers, design.domain, every);
    const curveOf = (own: SiteDraws) => new MarkovCurve(own, structure, hypers, thinned(centre, every), every);
    return draws.margins ? new CoarseCurve(draws, draws.margins, curveOf, centre) : curveOf(draws);
  }
  if (draws.kind === "expansion" && (structure.kind === "basis" || structure.kind === "kernel")) {
    return new ExpansionCurve(draws, structure, hypers, centre, design.domain, every);
  }
  fail("missing-plugin", `The prior ${design.prior} is not the one that this fit was made with.`);
}

/** Why a row has no prediction. */
export type Fault = "missing" | "unsupported";

/** Whether a fit's draws start with those of the family's parameters that have no predictor. */
function hasParameters({ design, posterior }: FitRecord, { parameters }: Family): boolean {
  const predicted = predictedParameters(design);
  const own = parameters.filter((_, i) => !predicted.includes(i));
  return predicted.every((i) => parameters[i]) && own.every(({ name }, i) => posterior.parameters[i]?.name === name);
}

/** A time so far off that a series of errors has forgotten its data. */
const DISTANT = 1e50;

const everyOf = (draws: CurveDraws) => ("every" in draws ? draws.every : 1);

/** A fit's draws, arranged to give the linear predictor of any row. It uses those that every term has kept. */
export class Fitted {
  readonly drawCount: number;
  readonly family: Family;
  readonly curves: Curve[];
  readonly covariances = new Covariances();
  private readonly points: number[][];
  private readonly shares: (number[] | undefined)[];
  /** A row's linear columns, as they are conditioned. */
  private readonly conditioned: Float64Array;
  /** What each is measured from. */
  private readonly centres: number[];
  private runs?: Run[];
  private reported?: Parameter[];
  private whole?: Fitted;
  private readonly noises: Float64Array[] = [];

  constructor(
    readonly record: FitRecord,
    readonly library: Library,
    /** It uses one draw in this many. */
    readonly every = Math.max(1, ...record.posterior.curves.map(everyOf)),
  ) {
    const { design, posterior } = record;
    this.drawCount = Math.ceil((posterior.chains * posterior.draws) / every);
    this.family = familyFrom(design, library.families);
    if (!hasParameters(record, this.family))
      fail("missing-plugin", `The family ${design.family} is not the one that this fit was made with.`);
    this.curves = design.curves.map((curve, i) => curveFrom(curve, posterior.curves[i], library.priors, every));
    this.points = design.curves.map(({ inputs, within }) =>
      Array.from({ length: inputs.length + Number(within !== undefined) }, () => 0),
    );
    this.shares = posterior.curves.map((draws) => (draws.kind === "sites" ? draws.shares : undefined));
    this.centres = design.coefficients.map(({ mean = 0, parameter }) =>
      interceptOf(design.coefficients, parameter) < 0 ? 0 : mean,
    );
    this.conditioned = new Float64Array(design.coefficients.length + LONGEST_RUN);
  }

  /** All the draws of the coefficients as they are reported, then of every other parameter. */
  get parameters(): Parameter[] {
    return (this.reported ??= reportedParameters(this.record.design, this.record.posterior, this.family));
  }

  /** The same fit with as many draws as the curves that are `used` allow. */
  using(used: (curve: number) => boolean): Fitted {
    if (this.every === 1 || this.record.posterior.curves.some((draws, i) => everyOf(draws) > 1 && used(i))) return this;
    return (this.whole ??= new Fitted(this.record, this.library, 1));
  }

  /** The same for the curves that apply to any row of some frames. */
  usingFrames(frames: readonly Frame[]): Fitted {
    return this.using((curve) =>
      frames.some(({ curves }) => !curves[curve].isLeftOut && (curves[curve].multiplier?.some(Boolean) ?? true)),
    );
  }

  /** The degrees of freedom of a smoother's estimate of σ². */
  get residualDf(): number | undefined {
    const { posterior, rows } = this.record;
    return posterior.smoothing && rows.used - posterior.smoothing.edf;
  }

  /** How a quantity's draws are summarised: by their quantiles or, for a smoother, by a t interval. It reorders them. */
  summariser(level = this.record.level): (draws: Float64Array) => Estimate {
    if (this.residualDf === undefined) return (draws) => estimateFrom(draws, level);
    const half = studentQuantile((1 + level) / 2, this.residualDf);
    return (draws) => normalEstimate(draws, half);
  }

  /**
   * Standard normal numbers that stand in for a remainder: one for each pair of draws, and the same on every call.
   * A smoother's draws come in opposite pairs, so these are exactly uncorrelated with them.
   */
  noise(stream = 0): Float64Array {
    if (!this.noises[stream]) {
      const normals = new Random(0, `remainder ${stream}`).fillNormal(new Float64Array(this.drawCount));
      const { deviations } = new Vector(normals.map((_, draw) => normals[draw >> 1]));
      const sd = Math.sqrt(deviations.reduce((total, value) => total + value * value, 0) / this.drawCount);
      this.noises[stream] = deviations.map((value) => value / sd);
    }
    return this.noises[stream];
  }

  /** The coefficients of the conditioned columns. Those of columns far from zero would cost the variance its digits. */
  #conditionedRuns(): Run[] {
    const { design, posterior } = this.record;
    const draws = coefficientsWith(design, posterior, ({ centre }) => centre);
    design.coefficients.forEach(({ mean, parameter }, i) => {
      const intercept = draws[interceptOf(design.coefficients, parameter)];
      if (intercept && mean) addScaled(intercept, 0, draws[i], 0, mean, intercept.length);
    });
    toConditioned(
      draws,
      design.coefficients.map(({ overlaps }) => overlaps),
    );
    const vectors = draws.map((values) => new Vector(thinned(values, this.every)));
    return vectors.flatMap((_, i) => (i % LONGEST_RUN === 0 ? new Run(vectors.slice(i, i + LONGEST_RUN)) : []));
  }

  /** A curve's inputs in a row, and then any label that it is within, in an array that the next call reuses. */
  pointOf(frame: Frame, curve: number, row: number): Point {
    const point = this.points[curve];
    const { inputs, within } = frame.curves[curve];
    for (let i = 0; i < inputs.length; i++) point[i] = inputs[i][row];
    if (within) point[inputs.length] = within[row];
    return point;
  }

  /** What a curve is multiplied by in a row of a predictor: 0 where it belongs to another level or predictor. */
  weightOf(frame: Frame, curve: number, row: number, parameter?: number): number {
    const applies = !frame.curves[curve].isLeftOut && this.record.design.curves[curve].parameter === parameter;
    return applies ? this.#multiplierOf(frame, curve, row) : 0;
  }

  /** The variances in a row of the groups' terms and of the errors that are left out, for a label and a time that are new. */
  leftOutOf(frame: Frame, row: number, parameter?: number): { groups: number; errors: number } {
    const variances = { groups: 0, errors: 0 };
    this.record.design.curves.forEach((design, curve) => {
      if (!frame.curves[curve].isLeftOut || design.parameter !== parameter) return;
      const point = groupOf(design) === undefined ? [DISTANT] : this.pointOf(frame, curve, row);
      const own = this.#multiplierOf(frame, curve, row) ** 2 * this.curves[curve].remainder(point, point);
      variances[design.isErrors ? "errors" : "groups"] += own;
    });
    return variances;
  }

  #multiplierOf(frame: Frame, curve: number, row: number): number {
    const { inputs, multiplier, only } = frame.curves[curve];
    const own = only && only.codes[row] !== only.level ? 0 : multiplier ? multiplier[row] : 1;
    const shares = this.shares[curve];
    if (!shares || !(inputs[0][row] < 0)) return own;
    return shares.reduce((total, share, i) => total + share * frame.curves[curve + 1 + i].multiplier![row], own);
  }

  /** Sets `combination` to a row's linear predictor, or to a parameter's, and says why not if it cannot. */
  combine(frame: Frame, row: number, combination: Combination, exactly = false, parameter?: number): Fault | undefined {
    const runs = (this.runs ??= this.#conditionedRuns());
    const { coefficients } = this.record.design;
    combination.clear().mean = frame.offset && parameter === undefined ? frame.offset[row] : 0;
    for (let i = 0; i < coefficients.length; i++) {
      const column = frame.linear[i];
      const { overlaps, parameter: own } = coefficients[i];
      let value = own !== parameter ? 0 : column ? column[row] - this.centres[i] : 1;
      if (overlaps && own === parameter) for (let k = 0; k < i; k++) value -= overlaps[k] * this.conditioned[k];
      this.conditioned[i] = value;
    }
    for (let i = 0; i < runs.length; i++) combination.addRun(runs[i], this.conditioned, 1, LONGEST_RUN * i);
    for (let curve = 0; curve < this.curves.length; curve++) {
      const weight = this.weightOf(frame, curve, row, parameter);
      if (weight === 0) continue;
      const point = this.pointOf(frame, curve, row);
      for (let i = 0; i < point.length; i++) if (!Number.isFinite(point[i])) return "missing";
      if (!this.curves[curve].covers(point)) return "unsupported";
      this.curves[curve].addTo(combination, point, weight, exactly);
    }
    return Number.isFinite(combination.mean) ? undefined : "missing";
  }

  /** Whether a row has a combination of levels, a label or a curve's input beyond those that were fitted. */
  isOutside(frame: Frame, row: number): boolean {
    const { curves } = this.record.design;
    if (frame.inEmptyCell && frame.inEmptyCell[row] > 0) return true;
    for (let curve = 0; curve < curves.length; curve++) {
      const { inputs, only, within, isLeftOut } = frame.curves[curve];
      if (isLeftOut || (only && only.codes[row] !== only.level)) continue;
      if (within && within[row] < 0) return true;
      const { range } = curves[curve];
      for (let i = 0; i < range.length; i++)
        if (inputs[i][row] < range[i].min || inputs[i][row] > range[i].max) return true;
    }
    return false;
  }
}
