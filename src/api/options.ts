import type { ReadingOptions } from "../data/reading.ts";
import { parse } from "../dsl/parse.ts";
import { builtInFamilies } from "../families/index.ts";
import { fail } from "../ir/diagnostics.ts";
import { defineFamily, type Family } from "../ir/family.ts";
import type { Library } from "../ir/library.ts";
import { type Assignment, withoutSpans } from "../ir/model.ts";
import { checkOptions, type OptionRules, READING_RULES } from "../ir/options.ts";
import { definePrior, keyOf, type Prior } from "../ir/prior.ts";
import { builtInPriors } from "../priors/index.ts";
import { guarded } from "./guard.ts";
import type { Pacing } from "./pace.ts";

export interface PluginOptions {
  /** Priors of your own, made with `definePrior`. */
  priors?: readonly Prior[];
  /** Families of your own, made with `defineFamily`. */
  families?: readonly Family[];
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

export interface FitOptions extends PluginOptions, SettingOptions, ReadingOptions, Pacing {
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
  families: "any",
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

function withPlugins<Kind>(
  option: string,
  builtIn: readonly Kind[],
  given: readonly Kind[],
  define: (own: never) => Kind,
  nameOf: (own: Kind) => string,
): Kind[] {
  if (!Array.isArray(given as unknown)) fail("plugin", `${option} must be an array of ${option}.`);
  const others = [...new Set(given)].filter((own) => !builtIn.includes(own)).map((own) => define(own as never));
  const all = [
    ...builtIn,
    ...others.map((own) => guarded(own, `the ${option === "priors" ? "prior" : "family"} ${nameOf(own)}`)),
  ];
  const repeated = all.map(nameOf).find((name, i, names) => names.indexOf(name) < i);
  if (repeated) fail("plugin", `Two ${option} are called ${repeated}.`, undefined, "Give yours a name of its own.");
  return all;
}

export function libraryFrom({ priors = [], families = [] }: PluginOptions): Library {
  return {
    priors: withPlugins("priors", builtInPriors, priors, definePrior, keyOf),
    families: withPlugins("families", builtInFamilies, families, defineFamily, ({ name }) => name),
  };
}
