import { builtInFamilies } from "../families/index.ts";
import { fail } from "../ir/diagnostics.ts";
import { defineFamily, type Family } from "../ir/family.ts";
import type { Library } from "../ir/library.ts";
import { definePrior, keyOf, type Prior } from "../ir/prior.ts";
import { builtInPriors } from "../priors/index.ts";
import { guarded } from "./guard.ts";

/** Adds to the built-in priors and families. */
export interface PluginOptions {
  /** Priors of your own, made with `definePrior`. */
  priors?: readonly Prior[];
  /** Families of your own, made with `defineFamily`. */
  families?: readonly Family[];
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
