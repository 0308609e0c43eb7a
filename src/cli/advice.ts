import type { Diagnostic } from "../index.ts";

const PHRASES: [RegExp, string][] = [
  [/the priors option/g, "--plugin"],
  [/the families option/g, "--plugin"],
  [/the option without/g, "--without"],
  [/the everyRow option/g, "--every-row"],
  [/the (data|sheet) option/g, "--$1"],
  [/JSON\.stringify\(result\)/g, "--save"],
  [/\{ decimal: ("[.,]") \}/g, "--decimal $1"],
  [/\{ (dates|case|encoding): "([\w-]+)" \}/g, "--$1 $2"],
];

/** The library's advice names its options. This names the command's flags in their place. */
export function withFlags(diagnostic: Diagnostic): Diagnostic {
  if (diagnostic.suggestion === undefined) return diagnostic;
  const asFlags = (_: string, codes: string) =>
    codes
      .split(", ")
      .map((code) => `--missing=${/^"[\w.-]+"$/.test(code) ? code.slice(1, -1) : `'${code.slice(1, -1)}'`}`)
      .join(" ");
  const suggestion = PHRASES.reduce((text, [phrase, flag]) => text.replace(phrase, flag), diagnostic.suggestion);
  return { ...diagnostic, suggestion: suggestion.replace(/\{ missing: \[(.*?)\] \}/g, asFlags) };
}
