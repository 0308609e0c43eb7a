// The scales on which an expected response can be given.
import type { Frame } from "../compile/design/frame.ts";
import { gaussian } from "../families/index.ts";
import { predictedParameters } from "../ir/design.ts";
import { fail } from "../ir/diagnostics.ts";
import { meanOf } from "../ir/family.ts";
import type { Call, Expression } from "../ir/model.ts";
import { labelOf } from "../ir/print.ts";
import { addScaled } from "../math/vectors.ts";
import { thinned } from "./combination.ts";
import { FamilyDraws } from "./family-draws.ts";
import type { Fault, Fitted } from "./fitted.ts";
import { interceptDraws } from "./parameters.ts";
import { typicalValue } from "./typical.ts";

export const SCALES = ["response", "link", "original"] as const;
/** The scale of an expected response. */
export type Scale = (typeof SCALES)[number];

export interface Transform {
  /** Takes the draws of a row's linear predictor to what is shown, in place. A row is one trial unless it has a `size`. */
  apply(draws: Float64Array, frame: Frame, row: number, size?: number): Fault | undefined;
  /** Whether it depends on a predictor other than the mean's. */
  readsRow: boolean;
}

export interface Undoing {
  /** A value of the left-hand side, as one of the column. */
  value(response: number): number;
  /** The column's mean, where the left-hand side is normal. */
  mean(mean: number, variance: number): number;
}

/** The number in y + c, if that is the form. */
function shiftOf(inner: Expression): number {
  if (inner.kind !== "binary" || inner.operator !== "+") return 0;
  const number = [inner.left, inner.right].find((side) => side.kind === "number");
  return number?.value ?? 0;
}

const isUndoable = (response: Expression): response is Call =>
  response.kind === "call" && ["log", "sqrt"].includes(response.name);

/** The way back from log(y) or sqrt(y), with any constant that was added to y. */
export function undoing({ record: { design }, family }: Fitted): Undoing {
  const { response } = design;
  if (!isUndoable(response)) {
    const message = `The scale "original" undoes a log or a square root, and the left-hand side is ${labelOf(response)}.`;
    fail("value", message, undefined, "Leave it out, for the response's own scale.");
  }
  if (family !== gaussian) {
    const message = `The mean of ${labelOf(response.args[0])} needs normal errors, and the family is ${family.name}${family.natural ? ` with a ${family.link} link` : ""}.`;
    fail("value", message, undefined, "Undo the ends of an interval yourself: quantiles need no correction.");
  }
  const shift = shiftOf(response.args[0]);
  return response.name === "log"
    ? { value: (log) => Math.exp(log) - shift, mean: (mean, variance) => Math.exp(mean + variance / 2) - shift }
    : { value: (root) => Math.max(0, root) ** 2 - shift, mean: (mean, variance) => mean * mean + variance - shift };
}

function toOriginal(fitted: Fitted): Transform {
  const back = undoing(fitted);
  const { design } = fitted.record;
  const noises = new FamilyDraws(fitted);
  const usualWeight = design.weights ? typicalValue(design, design.weights) : 1;
  return {
    readsRow: noises.predicted.length > 0,
    apply(draws, frame, row, weight = usualWeight) {
      const fault = noises.moveTo(frame, row, true);
      const { errors } = fitted.leftOutOf(frame, row);
      for (let draw = 0; draw < draws.length; draw++)
        draws[draw] = back.mean(draws[draw], noises.at(draw)[0] / weight + errors);
      return fault;
    },
  };
}

function toMean(fitted: Fitted): Transform {
  const mean = meanOf(fitted.family);
  const values = new FamilyDraws(fitted);
  const readsRow = fitted.family.mean !== undefined && values.predicted.length > 0;
  return {
    readsRow,
    apply(draws, frame, row, size = 1) {
      const fault = readsRow ? values.moveTo(frame, row, true) : undefined;
      for (let draw = 0; draw < draws.length; draw++) draws[draw] = mean(draws[draw], size, values.at(draw));
      return fault;
    },
  };
}

/** An ordered response's predictor is shown without the intercept, which its cuts have taken. */
function lessIntercept({ record: { design, posterior }, every }: Fitted): Transform {
  const intercept = thinned(interceptDraws(design, posterior), every);
  return {
    readsRow: false,
    apply: (draws) => void addScaled(draws, 0, intercept, 0, -1, draws.length),
  };
}

/** What takes the linear predictor to the scale that is asked for, if anything is needed. */
export function transformTo(fitted: Fitted, scale: Scale = "response"): Transform | undefined {
  const { link, mean, cuts } = fitted.family;
  if (scale === "original") return toOriginal(fitted);
  if (scale === "link") return cuts && lessIntercept(fitted);
  return link === "identity" && !mean ? undefined : toMean(fitted);
}

/** What a ratio is of. Under a left-hand side of log(y) or sqrt(y), that is the mean of y. */
export function scaleOfRatio({ record: { design } }: Fitted, scale?: Scale): Scale {
  if (scale === "link") fail("value", "A ratio is of expected responses, so it cannot be on the link's scale.");
  return scale ?? (isUndoable(design.response) ? "original" : "response");
}

/** Whether a change in the predictor multiplies every row's expected response by the same amount. */
export function isProportional({ family, record: { design } }: Fitted, scale?: Scale): boolean {
  const { response } = design;
  if (predictedParameters(design).length > 0) return false;
  if (scale !== "original") return family.link === "log";
  return isUndoable(response) && response.name === "log" && shiftOf(response.args[0]) === 0;
}

/** As `transformTo`, for a difference of two rows, in which any intercept cancels. */
export function transformOfChange(fitted: Fitted, scale?: Scale): Transform | undefined {
  return scale === "link" ? undefined : transformTo(fitted, scale);
}
