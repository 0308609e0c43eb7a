import type { Frame } from "../compile/frame.ts";
import { familyNamed } from "../families/index.ts";
import type { CurveDesign } from "../ir/design.ts";
import { fail } from "../ir/diagnostics.ts";
import { type Family, INVERSE_LINKS } from "../ir/family.ts";
import type { CurveDraws, Parameter } from "../ir/posterior.ts";
import { keyOf, type Point, type Prior, shapeNamer } from "../ir/prior.ts";
import { Random } from "../math/random.ts";
import { studentQuantile } from "../math/special.ts";
import { addScaled } from "../math/vectors.ts";
import { type Combination, Vector } from "./combination.ts";
import type { Curve } from "./curves/curve.ts";
import { ExpansionCurve } from "./curves/expansion-curve.ts";
import { LabelCurve, MarkovCurve } from "./curves/site-curves.ts";
import { SmoothCurve } from "./curves/smooth-curve.ts";
import { type Estimate, estimateFrom, normalEstimate } from "./estimate.ts";
import type { FitRecord } from "./record.ts";

function curveFrom(design: CurveDesign, draws: CurveDraws, priors: readonly Prior[]): Curve {
  if (draws.kind === "smooth") return new SmoothCurve(draws);
  const prior = priors.findLast((candidate) => keyOf(candidate) === design.prior);
  if (!prior) {
    const advice = "Pass its module with --plugin, or the prior itself in the priors option.";
    fail("missing-plugin", `This fit needs the prior ${design.prior}, which is not built in.`, undefined, advice);
  }
  const structure = prior.structure({ args: design.args, inputs: design.domain });
  const hypers = draws.shapes.map(shapeNamer(prior, design.inputs.length));
  const centre = design.meanGoesTo.length > 0 ? draws.centre : new Float64Array(draws.centre.length);
  if (draws.kind === "sites" && structure.kind === "labels") return new LabelCurve(draws);
  if (draws.kind === "sites" && structure.kind === "markov") return new MarkovCurve(draws, structure, hypers, centre);
  if (draws.kind === "expansion" && (structure.kind === "basis" || structure.kind === "kernel")) {
    return new ExpansionCurve(draws, structure, hypers, centre, design.domain);
  }
  fail("missing-plugin", `The prior ${design.prior} is not the one that this fit was made with.`);
}

/** A fit's draws, arranged to give the linear predictor of any row. */
export class Fitted {
  readonly drawCount: number;
  readonly family: Family;
  /** The coefficients as they are reported, then every other parameter. */
  readonly parameters: Parameter[];
  readonly curves: Curve[];
  private readonly coefficients: Float64Array[];
  private readonly points: number[][];
  private vectors?: Vector[];
  private readonly noises: Float64Array[] = [];

  constructor(
    readonly record: FitRecord,
    priors: readonly Prior[],
  ) {
    const { design, posterior } = record;
    this.drawCount = posterior.chains * posterior.draws;
    this.family = familyNamed(design.family);
    let next = 0;
    this.coefficients = design.coefficients.map(({ fixed }) =>
      fixed === undefined ? posterior.coefficients[next++].slice() : new Float64Array(this.drawCount).fill(fixed),
    );
    design.curves.forEach(({ meanGoesTo }, curve) => {
      for (const { coefficient, sign } of meanGoesTo) {
        addScaled(this.coefficients[coefficient], 0, posterior.curves[curve].centre, 0, sign, this.drawCount);
      }
    });
    const reported = design.coefficients.map(({ name, fixed }, i): Parameter => {
      const values = this.coefficients[i];
      return values.every((value) => value === fixed)
        ? { name, kind: "fixed", values: values.slice(0, 1) }
        : { name, kind: posterior.smoothing ? "estimate" : "sampled", values };
    });
    const all = [...reported, ...posterior.parameters].flatMap((parameter) =>
      parameter.name === "sigma2"
        ? [parameter, { ...parameter, name: "sigma", values: parameter.values.map(Math.sqrt) }]
        : [parameter],
    );
    this.parameters = all.filter(({ name }, i) => all.findIndex((other) => other.name === name) === i);
    this.curves = design.curves.map((curve, i) => curveFrom(curve, posterior.curves[i], priors));
    this.points = design.curves.map(({ inputs }) => inputs.map(() => 0));
  }

  familyParameters(draw: number): number[] {
    const { parameters } = this.record.posterior;
    return this.family.parameters.map((_, i) => parameters[i].values[draw % parameters[i].values.length]);
  }

  /** What takes the linear predictor to the scale that is asked for, if anything is needed. */
  toResponse(scale = "response"): ((predictor: number) => number) | undefined {
    return scale === "link" ? undefined : INVERSE_LINKS[this.family.link];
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

  /** The intercept is taken at the columns' means, or a column far from zero would cost the variance its digits. */
  private centredVectors(): Vector[] {
    const draws = this.coefficients.map((values) => values.slice());
    this.record.design.coefficients.forEach(({ mean }, i) => {
      if (this.hasIntercept && mean) addScaled(draws[0], 0, draws[i], 0, mean, this.drawCount);
    });
    return draws.map((values) => new Vector(values));
  }

  private get hasIntercept(): boolean {
    const [first] = this.record.design.coefficients;
    return first !== undefined && first.mean === undefined;
  }

  /** A curve's input in a row, in an array that the next call reuses. */
  pointOf(frame: Frame, curve: number, row: number): Point {
    const point = this.points[curve];
    const { inputs } = frame.curves[curve];
    for (let i = 0; i < point.length; i++) point[i] = inputs[i][row];
    return point;
  }

  /** What a curve is multiplied by in a row: 0 where it belongs to another level. */
  weightOf(frame: Frame, curve: number, row: number): number {
    const { multiplier, only } = frame.curves[curve];
    return only && only.codes[row] !== only.level ? 0 : multiplier ? multiplier[row] : 1;
  }

  /** Sets `combination` to a row's linear predictor, and says why not if it cannot. */
  combine(frame: Frame, row: number, combination: Combination, exactly = false): "missing" | "unsupported" | undefined {
    const vectors = (this.vectors ??= this.centredVectors());
    const { coefficients } = this.record.design;
    const centred = this.hasIntercept;
    combination.clear().mean = frame.offset ? frame.offset[row] : 0;
    for (let i = 0; i < vectors.length; i++) {
      const column = frame.linear[i];
      combination.add(vectors[i], column ? column[row] - (centred ? coefficients[i].mean! : 0) : 1);
    }
    for (let curve = 0; curve < this.curves.length; curve++) {
      const weight = this.weightOf(frame, curve, row);
      if (weight === 0) continue;
      const point = this.pointOf(frame, curve, row);
      for (let i = 0; i < point.length; i++) if (!Number.isFinite(point[i])) return "missing";
      if (!this.curves[curve].covers(point)) return "unsupported";
      this.curves[curve].addTo(combination, point, weight, exactly);
    }
    return Number.isFinite(combination.mean) ? undefined : "missing";
  }

  /** Whether any curve's input in a row lies beyond the range that was fitted. */
  isOutside(frame: Frame, row: number): boolean {
    const { curves } = this.record.design;
    for (let curve = 0; curve < curves.length; curve++) {
      const { inputs, only } = frame.curves[curve];
      if (only && only.codes[row] !== only.level) continue;
      const { range } = curves[curve];
      for (let i = 0; i < range.length; i++)
        if (inputs[i][row] < range[i].min || inputs[i][row] > range[i].max) return true;
    }
    return false;
  }
}
