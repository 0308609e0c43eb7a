// The response as numbers, checked against its family.
import { folded, tidyLabel } from "../../data/labels.ts";
import { count, fail, failAt, listOf, quote } from "../../ir/diagnostics.ts";
import { refusalOf, type ResponseLevel } from "../../ir/family.ts";
import { LIMITS } from "../../ir/limits.ts";
import { columnIn, type Expression } from "../../ir/model.ts";
import { labelOf } from "../../ir/print.ts";
import { extent, sum } from "../../math/statistics.ts";
import { levelsIn, recode, type Scope } from "../evaluate.ts";
import { type FamilyChoice, outcomeOf } from "../resolve/family.ts";
import type { Selection } from "./rows.ts";

/** Counts that were computed, as successes are from a proportion, without their rounding error. */
export function asCounts(values: Float64Array): Float64Array {
  if (values.every(Number.isInteger)) return values;
  return values.map((value) => (Math.abs(value - Math.round(value)) <= 1e-9 * (1 + value) ? Math.round(value) : value));
}

function checkTwoLevels(response: Expression, { family, event }: FamilyChoice, { scope, rowNumber }: Selection): void {
  if (!event && !scope.evaluate(response).levels) return;
  const { codes, levels } = scope.labels(response);
  const counts = levels.map((_, level) => sum(codes.map((code) => Number(code === level))));
  const [first, second, third] = [...levels.keys()]
    .filter((level) => counts[level] > 0)
    .sort((a, b) => counts[b] - counts[a]);
  if (third !== undefined) {
    const message = `${family.name} needs two outcomes, and row ${rowNumber(codes.indexOf(third))} has ${quote(levels[third])} besides ${quote(levels[first])} and ${quote(levels[second])}.`;
    const place = { row: rowNumber(codes.indexOf(third)), ...columnIn(response) };
    failAt(place, "response", message, response.span, "Correct the row, or empty the cell to leave it out.");
  }
  if (!event) {
    const advice = `Write family = ${family.name}(event=${quote(levels[second ?? first])}).`;
    fail("response", `It is not clear which level of ${quote(labelOf(response))} is the event.`, response.span, advice);
  }
}

/** Each row's place among ordered levels, whatever its case: −1 if it has none. */
export function levelCodes(written: Expression, levels: readonly string[], scope: Scope): Float64Array {
  const { codes, levels: own } = scope.labels(written);
  const spelt = own.map((label) => levels.find((level) => folded(level) === folded(label)) ?? label);
  return recode({ codes, levels: own.map((label, i) => (levels.includes(label) ? label : spelt[i])) }, levels);
}

function readLevels(written: Expression, { family, levels: given }: FamilyChoice, { scope, rowNumber }: Selection) {
  const found = scope.labels(written);
  const labels = given ?? levelsIn(found);
  if (labels.length > LIMITS.responseLevels) {
    const message = `Under ${family.name} the response may have ${count(LIMITS.responseLevels, "level")}, and it has ${labels.length}.`;
    fail("limit", message, written.span, "Merge levels, or use a family for numbers.");
  }
  if (!given && labels.length > 1 && labels.some((label) => Number.isNaN(Number(label)))) {
    const advice = `Write family = ${family.name}(levels=[…]), with ${listOf(labels.map(quote))} put in order from the lowest.`;
    fail("response", `The order of the levels of ${quote(labelOf(written))} is not known.`, written.span, advice);
  }
  const values = levelCodes(written, labels, scope);
  const row = values.indexOf(-1);
  if (row >= 0) {
    const message = `Row ${rowNumber(row)} has ${quote(found.levels[found.codes[row]])}, and the levels are ${listOf(labels.map(quote))}.`;
    failAt(
      { row: rowNumber(row), ...columnIn(written) },
      "response",
      message,
      written.span,
      "Add it to levels, or correct the row.",
    );
  }
  const levels: ResponseLevel[] = labels.map((label) => ({ label, count: 0 }));
  for (const code of values) levels[code].count++;
  return { values, levels, spelling: undefined };
}

/** The response as numbers, checked against the family, with each row's trials. */
export function readResponse(written: Expression, choice: FamilyChoice, selection: Selection) {
  const { family, event } = choice;
  const { scope, rowNumber } = selection;
  if (family.isBinary) checkTwoLevels(written, choice, selection);
  const { values, spelling, levels } = family.forLevels
    ? readLevels(written, choice, selection)
    : { ...scope.numbers(outcomeOf(written, choice)), levels: undefined };
  const response = family.discrete ? asCounts(values) : values;
  const trials = choice.trials && asCounts(scope.numbers(choice.trials).values);
  trials?.forEach((own, row) => {
    if (!Number.isInteger(own) || own < 0)
      failAt(
        { row: rowNumber(row), ...columnIn(choice.trials!) },
        "response",
        `Trials must be a whole number, 0 or more, and row ${rowNumber(row)} has ${own}.`,
        choice.trials?.span,
      );
  });
  for (let row = 0; (family.discrete || family.support || family.refuses) && row < response.length; row++) {
    const wanted = refusalOf(family, response[row], trials?.[row] ?? 1);
    if (wanted)
      failAt(
        { row: rowNumber(row), ...columnIn(written) },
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
  const label = event ? tidyLabel(event.value) : (spelling ?? "1");
  return { response, trials, levels, event: family.isBinary ? label : undefined };
}
