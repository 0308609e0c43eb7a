import type { ReadingOptions } from "../data/reading.ts";
import { parse } from "../dsl/parse.ts";
import { fail } from "../ir/diagnostics.ts";
import { type Assignment, withoutSpans } from "../ir/model.ts";
import { checkOptions, type OptionRules, READING_RULES } from "../ir/options.ts";
import { definePrior, keyOf, type Prior } from "../ir/prior.ts";
import { builtInPriors } from "../priors/index.ts";
import type { Pacing } from "./pace.ts";

export interface PriorOptions {
  /** Priors of your own, made with `definePrior`. */
  priors?: readonly Prior[];
}

/** Each of these overrides the model's setting of the same name. */
export interface SettingOptions {
  family?: string;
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

export interface FitOptions extends PriorOptions, SettingOptions, ReadingOptions, Pacing {
  /** The most threads to use. 1 keeps the fit on the calling thread. */
  workers?: number;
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
  onProgress: "function",
  signal: "object",
  workers: "number",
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

export function priorsFrom({ priors = [] }: PriorOptions): Prior[] {
  if (!Array.isArray(priors)) fail("plugin", "priors must be an array of priors made with definePrior.");
  const all = [...new Set([...builtInPriors, ...(priors as Prior[]).map((prior) => definePrior(prior as never))])];
  const keys = all.map(keyOf);
  const repeated = keys.find((key, i) => keys.indexOf(key) < i);
  if (repeated) fail("plugin", `Two priors are called ${repeated}.`, undefined, "Give yours a name of its own.");
  return all;
}
