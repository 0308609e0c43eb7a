// The scales on which an expected response can be given.
import { fail } from "../ir/diagnostics.ts";
import type { Expression } from "../ir/model.ts";
import { labelOf } from "../ir/print.ts";
import type { Fitted } from "./fitted.ts";
import { typicalValue } from "./typical.ts";

export const SCALES = ["response", "link", "original"] as const;
export type Scale = (typeof SCALES)[number];

/** From a draw's linear predictor to what is shown. `extra` is a variance that the draws leave out of the noise. */
export type Transform = (predictor: number, draw: number, weight?: number, extra?: number) => number;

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

/** The way back from log(y) or sqrt(y), with any constant that was added to y. */
export function undoing({ record: { design }, family }: Fitted): Undoing {
  const { response } = design;
  if (response.kind !== "call" || !["log", "sqrt"].includes(response.name)) {
    const message = `The scale "original" undoes a log or a square root, and the left-hand side is ${labelOf(response)}.`;
    fail("value", message, undefined, "Leave it out, for the response's own scale.");
  }
  if (family.name !== "gaussian") {
    const message = `The mean of ${labelOf(response.args[0])} needs normal errors, and the family is ${family.name}.`;
    fail("value", message, undefined, "Undo the ends of an interval yourself: quantiles need no correction.");
  }
  const shift = shiftOf(response.args[0]);
  return response.name === "log"
    ? { value: (log) => Math.exp(log) - shift, mean: (mean, variance) => Math.exp(mean + variance / 2) - shift }
    : { value: (root) => Math.max(0, root) ** 2 - shift, mean: (mean, variance) => mean * mean + variance - shift };
}

export function toOriginal(fitted: Fitted): Transform {
  const [back, { design }] = [undoing(fitted), fitted.record];
  const noises = Float64Array.from({ length: fitted.drawCount }, (_, draw) => fitted.familyParameters(draw)[0]);
  const usualWeight = design.weights ? typicalValue(design, design.weights) : 1;
  return (predictor, draw, weight = usualWeight, extra = 0) => back.mean(predictor, noises[draw] / weight + extra);
}
