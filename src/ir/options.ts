import { DATE_ORDERS } from "./design.ts";
import { fail, listOf, quote, suggest } from "./diagnostics.ts";

/** What an option may be: of one type, one of some words, or anything, where its value is checked later. */
export type OptionRules = Readonly<
  Record<string, "number" | "boolean" | "string" | "function" | "object" | "any" | readonly string[]>
>;

export const READING_RULES: OptionRules = {
  decimal: [".", ","],
  dates: DATE_ORDERS,
  case: ["fold", "keep"],
  missing: "any",
};

/** Types do not reach callers in plain JavaScript, and a misspelt option must not pass unnoticed. */
export function checkOptions<Options>(options: Options, rules: OptionRules): Options {
  if (typeof options !== "object" || options === null) fail("value", "The options must be an object.");
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(rules, name))
      fail(
        "unknown-option",
        `There is no option ${quote(name)}.`,
        undefined,
        suggest(name, Object.keys(rules), "options"),
      );
    const rule = rules[name];
    if (value === undefined || rule === "any") continue;
    if (typeof rule === "string" ? typeof value === rule && value !== null : rule.includes(value as string)) continue;
    fail(
      "value",
      `The option ${name} must be ${typeof rule === "string" ? `${rule === "object" ? "an" : "a"} ${rule}` : listOf(rule.map(quote), "or")}.`,
    );
  }
  return options;
}
