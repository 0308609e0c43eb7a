// The family that a model names, and what it asks of the response.
import { tidyLabel } from "../data/labels.ts";
import { FAMILIES } from "../families/index.ts";
import type { Design } from "../ir/design.ts";
import { fail, listOf, quote, suggest, type Warning } from "../ir/diagnostics.ts";
import type { Family } from "../ir/family.ts";
import type { Expression } from "../ir/model.ts";
import { labelOf } from "../ir/print.ts";
import { extent, mean, sum, variance } from "../math/statistics.ts";
import type { Frame } from "./frame.ts";
import { checkExpression } from "./functions.ts";
import type { Selection } from "./rows.ts";
import { byName, callFrom } from "./values.ts";

export interface FamilyChoice {
  family: Family;
  trials?: Expression;
  /** The label that counts as 1. */
  event?: Expression & { kind: "string" };
}

const ELSEWHERE = new Map([
  ["normal", "gaussian"],
  ["student", "student_t"],
  ["t", "student_t"],
  ["scat", "student_t"],
  ["nb", "negative_binomial"],
  ["negbinomial", "negative_binomial"],
  ["quasipoisson", "negative_binomial"],
  ["logit", "bernoulli"],
  ["logistic", "bernoulli"],
]);

export function resolveFamily(written: Expression): FamilyChoice {
  const call = callFrom(
    written.kind === "string" ? { kind: "name", name: written.value, span: written.span } : written,
    "a family",
    "poisson",
  );
  const family = FAMILIES.find(({ name }) => name === call.name);
  const names = FAMILIES.map(({ name }) => name);
  if (!family)
    fail(
      "unknown-family",
      `There is no family ${quote(call.name)}.`,
      call.span,
      suggest(ELSEWHERE.get(call.name) ?? call.name, names, "families"),
    );
  for (const { name, span } of call.named) {
    if (name === "link")
      fail("arguments", `The link of ${family.name} is always ${family.link}.`, span, "Remove link.");
    if (family.parameters.some((parameter) => parameter.name === name)) {
      fail(
        "arguments",
        `${name} is a parameter, not an argument.`,
        span,
        `On a line of its own, write ${name} = a number, or ${name} ~ a distribution.`,
      );
    }
  }
  const given = byName(
    call.named,
    family.size === "trials" ? ["trials"] : family.name === "bernoulli" ? ["event"] : [],
    family.name,
  );
  const [trials, event] = [given.get("trials"), given.get("event")];
  if (family.size === "trials" && !trials) {
    fail(
      "arguments",
      "binomial needs the number of trials.",
      call.span,
      "Write binomial(trials=n), or bernoulli for a yes/no response.",
    );
  }
  if (call.args.length > 0) fail("arguments", `The arguments of ${family.name} need names.`, call.args[0].span);
  if (trials) checkExpression(trials);
  return {
    family,
    trials,
    event: event && { kind: "string", value: event.kind === "string" ? event.value : labelOf(event), span: event.span },
  };
}

/** The expression whose values the family sees. */
export function outcomeOf(response: Expression, { event }: Pick<FamilyChoice, "event">): Expression {
  return event ? { kind: "binary", operator: "==", left: response, right: event } : response;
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
  const { values: response, spelling } = scope.numbers(outcomeOf(written, choice));
  const trials = choice.trials && scope.numbers(choice.trials).values;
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

/** Where the response lies, and how far it usually is from there, on the scale of the linear predictor. */
export interface ResponseScale {
  centre: number;
  sd: number;
}

/** Effects on a log or logit scale are seldom expected to be smaller than this. */
const LEAST_LINK_SD = 0.6;

export function responseScale(
  family: Family,
  response: Float64Array,
  trials: Float64Array | undefined,
  offset: Float64Array | undefined,
  centred: boolean,
): ResponseScale {
  const linked = family.discrete ? response.map((y, row) => family.start(y, trials?.[row] ?? 1)) : response;
  const net = offset ? linked.map((value, row) => value - offset[row]) : linked;
  const exposure =
    family.link === "log"
      ? offset
        ? sum(offset.map(Math.exp))
        : response.length
      : trials
        ? sum(trials)
        : response.length;
  const overall =
    family.link === "log"
      ? Math.log(sum(response) / exposure)
      : family.link === "logit"
        ? family.start(sum(response), exposure) - (offset ? mean(offset) : 0)
        : mean(net);
  const sd = Math.sqrt(variance(net, centred ? undefined : 0));
  const scale = {
    centre: centred ? overall : 0,
    sd: family.discrete ? Math.max(LEAST_LINK_SD, sd) : sd || Math.sqrt(variance(response)),
  };
  if (scale.sd > 1e-60 && scale.sd < 1e60 && Number.isFinite(overall)) return scale;
  const advice = family.link === "log" ? "An offset is on the log scale: offset(log(exposure))." : "Change its units.";
  fail("limit", "The response, less any offset, is too large or too small to compute with.", undefined, advice);
}

/** Terms on one side of which the outcome never varies, so that the data put no bound on their coefficients. */
export function separationWarnings(
  { coefficients, factors }: Design,
  frame: Frame,
  family: Family,
  response: Float64Array,
  trials?: Float64Array,
): Warning[] {
  if (!family.discrete) return [];
  const separates = (column: Float64Array) => {
    const [[lowHit, highHit], [lowMiss, highMiss], [low, high]] = [
      column.filter((_, row) => response[row] > 0),
      family.link === "log" ? column : column.filter((_, row) => response[row] < (trials?.[row] ?? 1)),
      column,
    ].map(extent);
    return low < high && (highMiss <= lowHit || highHit <= lowMiss);
  };
  const names = coefficients.flatMap(({ name, fixed }, i) =>
    frame.linear[i] && fixed === undefined && separates(frame.linear[i]) ? [name] : [],
  );
  factors.forEach(({ label, levels }, factor) => {
    const others = frame.linear.filter((_, i) => coefficients[i].indicator?.factor === factor);
    if (others.length > 1 && separates(response.map((_, row) => sum(others.map((column) => column![row])))))
      names.push(`${label}[${levels[0]}]`);
  });
  if (names.length === 0) return [];
  const message = `The outcome is separated by ${listOf(names)}: the data put no bound on the effect, so the prior decides its size.`;
  return [
    {
      code: "separation",
      message,
      suggestion: "Write a prior that you believe, such as normal(0, 1), or merge the level with another.",
    },
  ];
}
