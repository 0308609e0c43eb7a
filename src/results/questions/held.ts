// A question about one setting holds the other columns at typical values. Its answer says which, where they matter.
import { type Frame, predictorNeeds } from "../../compile/design/frame.ts";
import { type Design, groupOf } from "../../ir/design.ts";
import { fail, listOf, quote, type Warning } from "../../ir/diagnostics.ts";
import { namesIn } from "../../ir/model.ts";
import { columnNamed, shown, termsOf, uses } from "../scenario.ts";

/** What a question's answer took for granted. */
export interface Held {
  /** The columns that were not set and on which the answer depends, with the values that they were held at. */
  held: Record<string, number | string>;
  warnings: Warning[];
}

/** An input this share of its range past an end is taken as at the end. */
const SLIGHTLY = 0.01;

interface Asked {
  frames: readonly Frame[];
  /** The columns that the question changes, and those that it only sets. */
  changed: readonly string[];
  given: readonly string[];
  /** Whether the answer is a difference on the link's scale, in which terms that do not change cancel. */
  cancels: boolean;
}

/** A label has its own value of some columns, as a subject has a sex, and a typical one would describe nobody. */
function refuseMixedLabels(design: Design, { changed, given }: Asked, matters: (name: string) => boolean): void {
  const set = [...changed, ...given];
  const used = predictorNeeds(design).map(({ column }) => column.name);
  for (const { label, expression, determines = [] } of design.factors) {
    const names = namesIn(expression).map(({ name }) => name);
    if (!names.every((name) => set.includes(name))) continue;
    const isChanged = names.some((name) => changed.includes(name));
    const unset = determines.filter(
      (name) => used.includes(name) && !set.includes(name) && (isChanged || matters(name)),
    );
    const message = `Each ${label} has its own ${listOf(unset)}, which the fit does not keep.`;
    if (unset.length > 0) fail("value", message, undefined, `Set ${listOf(unset)} wherever you set ${label}.`);
  }
}

/** Says where a question sets a curve's input beyond all the data, so that its prior decides. */
function beyondWarnings({ curves }: Design, frames: readonly Frame[], set: readonly string[]): Warning[] {
  const beyond = curves.filter(({ inputs, domain, factor, period }, curve) =>
    inputs.some((input, i) => {
      const { min, max } = domain[i];
      if (factor !== undefined || period || !set.some((name) => uses(input, name))) return false;
      const isBeyond = (value: number) => Math.max(min - value, value - max) > SLIGHTLY * (max - min);
      return frames.some(({ curves: { [curve]: own } }) => !own.isLeftOut && own.inputs[i].some(isBeyond));
    }),
  );
  if (beyond.length === 0) return [];
  const message = `This goes beyond the data of ${listOf(beyond.map(({ label }) => label))}, so the answer rests partly on a prior.`;
  return [{ code: "extrapolated", message }];
}

/** It refuses a question whose answer no rows bear on. */
export function heldIn(design: Design, question: Asked): Held {
  const [changed, given] = [question.changed, question.given].map((names) =>
    names.map((name) => columnNamed(design, name).name),
  );
  const { frames, cancels } = question;
  const curves = design.curves.filter((_, i) => !frames.every((frame) => frame.curves[i].isLeftOut));
  const moving = termsOf({ ...design, curves }).filter(
    (term) => !cancels || changed.some((name) => term.some((part) => uses(part, name))),
  );
  const matters = (name: string) => moving.some((term) => term.some((part) => uses(part, name)));
  const isGroup = (name: string) =>
    design.curves.some((curve) => uses(design.factors[groupOf(curve) ?? -1]?.expression, name));
  refuseMixedLabels(design, { ...question, changed, given }, (name) => matters(name) || isGroup(name));
  const held = [...new Set(predictorNeeds(design).map(({ column }) => column.name))]
    .filter((name) => matters(name) && !changed.includes(name) && !given.includes(name))
    .map((name) => {
      const column = columnNamed(design, name);
      return [name, typeof column.typical === "number" ? shown(column, column.typical) : column.typical] as const;
    });
  const isOfCells = design.emptyCells?.some(({ indicators = [] }) =>
    indicators.some(({ factor }) => namesIn(design.factors[factor].expression).some(({ name }) => matters(name))),
  );
  if (isOfCells && frames.some(({ inEmptyCell }) => inEmptyCell?.some((cells) => cells > 0))) {
    const where =
      held.length > 0 ? `, with ${listOf(held.map(([name, value]) => `${name} held at ${quote(String(value))}`))}` : "";
    const message = `This asks about a combination of levels that no fitted row has${where}.`;
    fail("empty-cell", message, undefined, "Set the other columns to levels that were seen together.");
  }
  return { held: Object.fromEntries(held), warnings: beyondWarnings(design, frames, [...changed, ...given]) };
}
