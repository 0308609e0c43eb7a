import { FUNCTIONS } from "../compile/functions.ts";
import { argumentsOf } from "../compile/resolve/family.ts";
import { SETTING_NAMES } from "../compile/resolve/settings.ts";
import { OPTIONS } from "../compile/resolve/terms.ts";
import { type Token, tokenize } from "../dsl/highlight.ts";
import { linksOf } from "../families/relink.ts";
import { CONSTRAINTS } from "../ir/constraint.ts";
import { DISTRIBUTIONS } from "../ir/distributions.ts";
import type { Library } from "../ir/library.ts";
import { printName } from "../ir/print.ts";
import { amplitudeNameOf, keyOf } from "../ir/prior.ts";
import { KERNELS, METHODS, SMOOTHERS } from "../ir/smoothing.ts";
import { libraryFrom, type PluginOptions } from "./library.ts";

/** What `complete` offers. */
export interface Completions {
  /** Where the word that they replace starts. */
  from: number;
  /** Where it ends, which is past the offset if that is inside it. */
  to: number;
  options: string[];
}

/** The tokens from the name of the innermost call that is still open. */
function openCall(tokens: Token[]): Token[] {
  let depth = 0;
  const at = tokens.findLastIndex(({ text }) => (depth += Number(text === "(") - Number(text === ")")) > 0);
  return at > 0 ? tokens.slice(at - 1) : [];
}

/** The words that may follow some tokens. There are none where only an operator or a number can. */
function optionsAfter(tokens: Token[], { priors, families }: Library, columns: string[]): readonly string[] {
  const last = tokens.at(-1)?.text ?? "\n";
  const key = tokens.at(-2)?.text ?? "";
  if (tokens.at(-1) && (tokens.at(-1)!.kind !== "operator" || /^[)\]]/.test(last))) return [];
  const call = openCall(tokens);
  const named = priors.filter(({ name }) => name === call[0]?.text);
  const prior = named.find(({ variant }) => variant === call[2]?.text) ?? named[0];
  const family = families.find(({ name }) => name === call[0]?.text && tokens.at(-call.length - 2)?.text === "family");
  const distributions = Object.keys(DISTRIBUTIONS);
  const bar = tokens.findLastIndex(({ text }) => text[0] === "|");
  if (bar > tokens.findLastIndex(({ text }) => text === ")")) return columns;
  // Each item of a list is what could follow its "=".
  const list = tokens.findLastIndex(({ text }) => text === "[" || text === "]");
  if (tokens[list]?.text === "[") return optionsAfter(tokens.slice(0, list), { priors, families }, columns);
  if (last === "=") {
    const words = new Map<string, readonly string[]>([
      ["prior", priors.map(keyOf)],
      ["constraint", CONSTRAINTS],
      ["smoother", SMOOTHERS],
      ["kernel", KERNELS],
      ["method", METHODS],
      ["family", families.map(({ name }) => name)],
      ["link", family ? linksOf(family) : []],
      ["h", ["gcv"]],
    ]);
    const spec = Object.entries(prior?.arguments ?? {}).find(([name]) => name === key)?.[1];
    const takesColumns = ["by", "within", "weights", "trials"].includes(key);
    const values = prior ? ["eb", ...distributions] : takesColumns ? columns : [];
    return words.get(key) ?? (spec ? (spec.type === "choice" ? spec.of : []) : values);
  }
  if (prior?.variant && last === "(") return named.map(({ variant }) => variant ?? "");
  const keys = (names: readonly string[]) => names.map((name) => `${name}=`);
  if (prior)
    return keys([...Object.keys({ ...prior.arguments, ...prior.hyperparameters }), amplitudeNameOf(prior), "sd"]);
  if (family) return keys(argumentsOf(family));
  if (SMOOTHERS.some((name) => name === call[0]?.text)) return keys(["kernel", "h"]);
  if (distributions.includes(call[0]?.text)) return [];
  if (last === ":" || (last === "," && call.length === 0)) return keys(OPTIONS);
  const statements = tokens.filter(({ text }) => text === "~").length;
  const chosen = families.find(({ name }) =>
    tokens.some(({ text }, i) => text === name && tokens[i - 2]?.text === "family"),
  );
  const own = (chosen ?? families[0]).parameters.map(({ name, root }) => root ?? name);
  if (last === "~" && statements > 1) return own.includes(key) ? [...distributions, "f", ...columns] : distributions;
  return /^[\r\n;]/.test(last) && statements > 0
    ? [...SETTING_NAMES, ...own, "coefs", ...columns]
    : [
        ...columns,
        ...(statements > 0 && call[0]?.kind !== "function" ? ["f", "factor", "offset"] : []),
        ...FUNCTIONS.keys(),
      ];
}

/** What could be typed at an offset in a model's text. */
export function complete(
  text: string,
  offset: number,
  options: PluginOptions & { columns?: readonly string[] } = {},
): Completions {
  const tokens = tokenize(text).filter(({ start }) => start < offset);
  const last = tokens.at(-1);
  const touching = last && last.end >= offset ? last : undefined;
  if (touching?.kind === "comment") return { from: offset, to: offset, options: [] };
  const word = touching && /^[\p{L}_`]/u.test(touching.text) ? tokens.pop() : undefined;
  const before = tokens.filter(({ kind }) => kind !== "comment");
  return {
    from: word?.start ?? offset,
    to: word?.end ?? offset,
    options: [...optionsAfter(before, libraryFrom(options), (options.columns ?? []).map(printName))],
  };
}
