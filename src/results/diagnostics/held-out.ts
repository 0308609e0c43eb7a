import type { Frame } from "../../compile/design/frame.ts";
import type { Work } from "../../engines/work.ts";
import { Combination } from "../combination.ts";
import { FamilyDraws } from "../family-draws.ts";
import type { Fitted } from "../fitted.ts";
import { type HeldOut, heldOut } from "./pareto.ts";

/** Rows × draws. Past it, fewer draws are used, which many rows can afford since no one of them matters much. */
const MOST_WORK = 2e8;
const FEWEST_DRAWS = 400;

/** Each row's held-out density, by importance sampling from the fit's own draws. */
export function* heldOutFromDraws(
  fitted: Fitted,
  frame: Frame,
  response: Float64Array,
  sizes: Float64Array | undefined,
): Work<HeldOut[]> {
  const draws = new Float64Array(
    Math.min(fitted.drawCount, Math.max(FEWEST_DRAWS, Math.floor(MOST_WORK / frame.rows))),
  );
  const combination = new Combination();
  const results: HeldOut[] = [];
  const { family } = fitted;
  const parameters = new FamilyDraws(fitted);
  for (let row = 0; row < frame.rows; row++) {
    fitted.combine(frame, row, combination);
    combination.writeDraws(draws, fitted.noise());
    parameters.moveTo(frame, row);
    const [y, size] = [response[row], sizes?.[row] ?? 1];
    const shared = family.parameters.length === 0 ? family.logConstant(y, size, []) : undefined;
    for (let draw = 0; draw < draws.length; draw++) {
      const values = parameters.at(draw);
      draws[draw] = family.logKernel(y, draws[draw], size, values) + (shared ?? family.logConstant(y, size, values));
    }
    results.push(heldOut(draws));
    yield;
  }
  return results;
}
