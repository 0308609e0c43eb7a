import type { Frame } from "../compile/design/frame.ts";
import { predictedParameters } from "../ir/design.ts";
import { type FamilyValues, scaleOf } from "../ir/family.ts";
import { Combination } from "./combination.ts";
import type { Fault, Fitted } from "./fitted.ts";

/** Remainders of the mean's predictor take the streams of noise before this one. */
const FIRST_STREAM = 2;

/** The draws of a family's own parameters. Those that have predictors are for one row at a time. */
export class FamilyDraws {
  /** For each parameter: its draws, on the scale that a predictor of it has. A fixed one has one. */
  readonly coordinates: Float64Array[];
  readonly scales: ReturnType<typeof scaleOf>[];
  readonly predicted: number[];
  private readonly draws: Float64Array[];
  private readonly values: Float64Array;
  private readonly combination = new Combination();

  constructor(private readonly fitted: Fitted) {
    const { family, record, drawCount, every } = fitted;
    this.predicted = predictedParameters(record.design);
    this.scales = family.parameters.map(scaleOf);
    let next = 0;
    this.draws = family.parameters.map((_, i) =>
      this.predicted.includes(i)
        ? new Float64Array(drawCount)
        : record.posterior.parameters[next++].values.filter((_value, draw) => draw % every === 0),
    );
    this.coordinates = this.draws.map((own, i) => own.map((value) => this.scales[i].coordinateOf(value)));
    this.values = new Float64Array(family.parameters.length);
  }

  moveTo(frame: Frame, row: number, exactly = false): Fault | undefined {
    const { fitted, combination, coordinates, draws, scales } = this;
    for (const i of this.predicted) {
      const fault = fitted.combine(frame, row, combination, exactly, i);
      if (fault) return fault;
      combination.writeDraws(coordinates[i], fitted.noise(FIRST_STREAM + i));
      for (let draw = 0; draw < draws[i].length; draw++) draws[i][draw] = scales[i].valueAt(coordinates[i][draw]);
    }
    return undefined;
  }

  /** A parameter's draws as a model names it, which is by its root if it has one. */
  asNamed(parameter: number): Float64Array {
    const { root } = this.fitted.family.parameters[parameter];
    return this.draws[parameter].map((value) => (root ? Math.sqrt(value) : value));
  }

  /** The next call reuses the array. */
  at(draw: number): FamilyValues {
    const { draws, values } = this;
    for (let i = 0; i < values.length; i++) values[i] = draws[i][draws[i].length > 1 ? draw : 0];
    return values;
  }
}
