import { isTimezone } from "../../data/clock.ts";
import { gaussian } from "../../families/index.ts";
import { count, fail, type Faults, quote } from "../../ir/diagnostics.ts";
import type { Family } from "../../ir/family.ts";
import { LIMITS } from "../../ir/limits.ts";
import type { Assignment, Expression } from "../../ir/model.ts";
import { printExpression } from "../../ir/print.ts";
import type { Sampling } from "../../ir/problem.ts";
import { type Method, METHODS } from "../../ir/smoothing.ts";
import { type FamilyChoice, resolveFamily } from "./family.ts";
import { checkExpression } from "../functions.ts";
import { choiceFrom, numberFrom } from "./values.ts";

export interface Settings extends Sampling {
  /** The probability inside every interval. */
  level: number;
  weights?: Expression;
  method: Method;
  timezone?: string;
  family: FamilyChoice;
}

const whole = (name: string, min: number, max: number) => (value: Expression) =>
  numberFrom(value, name, { integer: true, min, max });

const READERS: Record<string, (value: Expression, families: readonly Family[]) => unknown> = {
  family: resolveFamily,
  weights(value) {
    checkExpression(value);
    return value.kind === "string" ? { kind: "name", name: value.value, span: value.span } : value;
  },
  method: (value) => choiceFrom(value, "method", METHODS),
  timezone(value) {
    const name = value.kind === "string" ? value.value : printExpression(value);
    const advice = 'Give an IANA name in quotes, such as "Europe/London" or "UTC".';
    return isTimezone(name) ? name : fail("value", `There is no time zone ${quote(name)}.`, value.span, advice);
  },
  chains: whole("chains", 1, LIMITS.chains),
  draws: whole("draws", 10, LIMITS.draws),
  warmup: whole("warmup", 0, LIMITS.draws),
  thin: whole("thin", 1, 1000),
  seed: whole("seed", 0, Number.MAX_SAFE_INTEGER),
  level(value) {
    return numberFrom(value, "level", { min: 0.01, max: 0.9999 }, "For 95% intervals, write 0.95.");
  },
};

export const SETTING_NAMES = Object.keys(READERS);

/** Of two assignments to one name, the later holds. Names that are not settings are passed over. */
export function resolveSettings(
  assignments: readonly Assignment[],
  families: readonly Family[],
  faults: Faults,
): Settings {
  const written = faults.each(
    assignments.filter(({ name }) => SETTING_NAMES.includes(name)),
    ({ name, value }) => [name, READERS[name](value, families)] as const,
  );
  const settings: Settings = {
    chains: 4,
    draws: 1000,
    warmup: 50,
    seed: 1,
    level: 0.95,
    method: "speckman",
    family: { family: gaussian },
    ...Object.fromEntries(written),
  };
  faults.attempt(() => {
    if (settings.chains * settings.draws <= LIMITS.draws) return;
    fail(
      "limit",
      `A fit may have ${count(LIMITS.draws, "draw")} over all its chains.`,
      undefined,
      "Ask for fewer draws or chains.",
    );
  });
  faults.attempt(() => {
    const { family } = settings.family;
    if (!settings.weights || family.size === "weights") return;
    const ofCounts =
      family.link === "log"
        ? "For exposures, write offset(log(exposure))."
        : "For grouped rows, write family = binomial(trials=n).";
    const advice = family.discrete && !family.forLevels ? ofCounts : "If they count rows, repeat each row that often.";
    fail("weights", `Weights divide a noise variance, and ${family.name} takes none.`, settings.weights.span, advice);
  });
  return settings;
}
