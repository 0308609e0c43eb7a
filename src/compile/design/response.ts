// The response as numbers, checked against its family.
import { tidyLabel } from "../../data/labels.ts";
import { fail, quote } from "../../ir/diagnostics.ts";
import type { Expression } from "../../ir/model.ts";
import { labelOf } from "../../ir/print.ts";
import { extent, sum } from "../../math/statistics.ts";
import { type FamilyChoice, outcomeOf } from "../resolve/family.ts";
import type { Selection } from "./rows.ts";

/** Counts that were computed, as successes are from a proportion, without their rounding error. */
export function asCounts(values: Float64Array): Float64Array {
  if (values.every(Number.isInteger)) return values;
  return values.map((value) => (Math.abs(value - Math.round(value)) <= 1e-9 * (1 + value) ? Math.round(value) : value));
}

function checkTwoLevels(response: Expression, { event }: FamilyChoice, { scope, rowNumber }: Selection): void {
  if (!event && !scope.evaluate(response).levels) return;
  const { codes, levels } = scope.labels(response);
  const counts = levels.map((_, level) => sum(codes.map((code) => Number(code === level))));
  const [first, second, third] = [...levels.keys()]
    .filter((level) => counts[level] > 0)
    .sort((a, b) => counts[b] - counts[a]);
  if (third !== undefined) {
    const message = `bernoulli needs two outcomes, and row ${rowNumber(codes.indexOf(third))} has ${quote(levels[third])} besides ${quote(levels[first])} and ${quote(levels[second])}.`;
    fail("response", message, response.span, "Correct the row, or empty the cell to leave it out.");
  }
  if (!event) {
    const advice = `Write family = bernoulli(event=${quote(levels[second ?? first])}).`;
    fail("response", `It is not clear which level of ${quote(labelOf(response))} is the event.`, response.span, advice);
  }
}

/** The response as numbers, checked against the family, with each row's trials. */
export function readResponse(written: Expression, choice: FamilyChoice, selection: Selection) {
  const { family, event } = choice;
  const { scope, rowNumber } = selection;
  if (family.name === "bernoulli") checkTwoLevels(written, choice, selection);
  const { values, spelling } = scope.numbers(outcomeOf(written, choice));
  const response = family.discrete ? asCounts(values) : values;
  const trials = choice.trials && asCounts(scope.numbers(choice.trials).values);
  trials?.forEach((count, row) => {
    if (!Number.isInteger(count) || count < 0)
      fail(
        "response",
        `Trials must be a whole number, 0 or more, and row ${rowNumber(row)} has ${count}.`,
        choice.trials?.span,
      );
  });
  for (let row = 0; family.refuses && row < response.length; row++) {
    const wanted = family.refuses(response[row], trials?.[row] ?? 1);
    if (wanted)
      fail(
        "response",
        `Under ${family.name} the response must be ${wanted}, and row ${rowNumber(row)} has ${response[row]}.`,
        written.span,
      );
  }
  const [least, most] = extent(trials ? response.map((y, row) => y / trials[row]) : response);
  if (least === most && (!trials || least === 0 || least === 1)) {
    fail(
      "constant",
      `The response ${quote(labelOf(written))} is the same in every row, so there is nothing to explain.`,
      written.span,
    );
  }
  const isLabel = family.name === "bernoulli";
  return { response, trials, event: isLabel ? (event ? tidyLabel(event.value) : (spelling ?? "1")) : undefined };
}
