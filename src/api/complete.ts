import { FUNCTIONS } from "../compile/functions.ts";
import { SETTING_NAMES } from "../compile/resolve/settings.ts";
import { OPTIONS } from "../compile/resolve/terms.ts";
import { type Token, tokenize } from "../dsl/highlight.ts";
import { FAMILIES } from "../families/index.ts";
import { DISTRIBUTIONS } from "../ir/distributions.ts";
import { printName } from "../ir/print.ts";
import { amplitudeNameOf, keyOf, type Prior } from "../ir/prior.ts";
import { KERNELS, METHODS, SMOOTHERS } from "../ir/smoothing.ts";
import { type PriorOptions, priorsFrom } from "./options.ts";

export interface Completions {
  /** Where the word that they replace starts. */
  from: number;
  options: string[];
}

/** The tokens from the name of the innermost call that is still open. */
function openCall(tokens: Token[]): Token[] {
  let depth = 0;
  const at = tokens.findLastIndex(({ text }) => (depth += Number(text === "(") - Number(text === ")")) > 0);
  return at > 0 ? tokens.slice(at - 1) : [];
}

function optionsAfter(tokens: Token[], priors: Prior[], columns: string[]): readonly string[] {
  const [last, key] = [tokens.at(-1)?.text ?? "\n", tokens.at(-2)?.text ?? ""];
  const call = openCall(tokens);
  const named = priors.filter(({ name }) => name === call[0]?.text);
  const prior = named.find(({ variant }) => variant === call[2]?.text) ?? named[0];
  const distributions = Object.keys(DISTRIBUTIONS);
  if (
    last === "|" ||
    last === "||" ||
    (last === ":" &&
      /^[^)]*\|/.test(
        tokens
          .map(({ text }) => text)
          .reverse()
          .join(""),
      ))
  )
    return columns;
  if (last === "=") {
    const words = new Map<string, readonly string[]>([
      ["prior", priors.map(keyOf)],
      ["smoother", SMOOTHERS],
      ["kernel", KERNELS],
      ["method", METHODS],
      ["family", FAMILIES.map(({ name }) => name)],
      ["h", ["gcv"]],
    ]);
    const spec = Object.entries(prior?.arguments ?? {}).find(([name]) => name === key)?.[1];
    return (
      words.get(key) ?? (spec ? (spec.type === "choice" ? spec.of : []) : prior ? ["eb", ...distributions] : columns)
    );
  }
  if (prior?.variant && last === "(") return named.map(({ variant }) => variant ?? "");
  const keys = (names: readonly string[]) => names.map((name) => `${name}=`);
  if (prior)
    return keys([...Object.keys({ ...prior.arguments, ...prior.hyperparameters }), amplitudeNameOf(prior), "sd"]);
  if (SMOOTHERS.some((name) => name === call[0]?.text)) return keys(["kernel", "h"]);
  if (last === ":" || (last === "," && call.length === 0)) return keys(OPTIONS);
  const statements = tokens.filter(({ text }) => text === "~").length;
  if (last === "~" && statements > 1) return distributions;
  return /^[\r\n;]/.test(last) && statements > 0
    ? [...SETTING_NAMES, "sigma", "coefs", ...columns]
    : [...columns, "f", "factor", "offset", ...FUNCTIONS.keys()];
}

/** What could be typed at an offset in a model's text. */
export function complete(
  text: string,
  offset: number,
  options: PriorOptions & { columns?: readonly string[] } = {},
): Completions {
  const tokens = tokenize(text.slice(0, offset));
  const last = tokens.at(-1);
  if (last?.end === offset && last.kind === "comment") return { from: offset, options: [] };
  const word = last?.end === offset && (last.kind === "name" || last.text === "`") ? tokens.pop() : undefined;
  const before = tokens.filter(({ kind }) => kind !== "comment");
  return {
    from: word?.start ?? offset,
    options: [...optionsAfter(before, priorsFrom(options), (options.columns ?? []).map(printName))],
  };
}
