import type { ReadingOptions } from "../data/reading.ts";
import { parse } from "../dsl/parse.ts";
import type { FamilyName } from "../families/index.ts";
import { fail } from "../ir/diagnostics.ts";
import { type Assignment, withoutSpans } from "../ir/model.ts";
import { checkOptions, type OptionRules, READING_RULES } from "../ir/options.ts";
import type { PluginOptions } from "./library.ts";
import type { Pacing } from "./pace.ts";

/** Each of these overrides the model's setting of the same name. */
export interface SettingOptions {
  /** As a model writes it, such as "poisson" or "binomial(trials=n)". */
  family?: FamilyName | (string & {});
  /** A column's name. */
  weights?: string;
  method?: "speckman" | "backfit" | "gjs";
  /** An IANA name, such as "Europe/London". */
  timezone?: string;
  chains?: number;
  /** Kept in each chain. */
  draws?: number;
  warmup?: number;
  thin?: number;
  seed?: number;
  level?: number;
}

/** The options of `fit`, `check` and `compare`. */
export interface FitOptions extends PluginOptions, SettingOptions, ReadingOptions, Pacing {
  /** The most threads to use. 1 keeps the fit on the calling thread. */
  workers?: number;
  /** Runs the whole fit on one thread of a pool that fits share, so that the caller's only hands over the columns. */
  offThread?: boolean;
}

const NUMERIC = ["chains", "draws", "warmup", "thin", "seed", "level"] as const;
const RULES: OptionRules = {
  ...Object.fromEntries(NUMERIC.map((name) => [name, "number"])),
  ...READING_RULES,
  family: "string",
  weights: "string",
  method: "string",
  timezone: "string",
  priors: "any",
  families: "any",
  onProgress: "function",
  signal: "object",
  workers: "number",
  offThread: "boolean",
};

export function overridesFrom(options: FitOptions): Assignment[] {
  checkOptions(options, RULES);
  const { workers = 1 } = options;
  if (!Number.isInteger(workers) || workers < 1)
    fail("value", `workers must be a whole number from 1, not ${workers}.`);
  const overrides = NUMERIC.flatMap((name): Assignment[] => {
    const value = options[name];
    if (value === undefined) return [];
    return [{ name, value: { kind: "number", value } }];
  });
  if (options.weights !== undefined) {
    overrides.push({ name: "weights", value: { kind: "name", name: options.weights } });
  }
  if (options.timezone !== undefined)
    overrides.push({ name: "timezone", value: { kind: "string", value: options.timezone } });
  for (const name of ["family", "method"] as const) {
    if (options[name] !== undefined)
      overrides.push(withoutSpans(parse(`${name} = ${options[name]}\ny ~ 1`).settings[0]));
  }
  return overrides;
}
