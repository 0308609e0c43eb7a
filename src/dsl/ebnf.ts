import { ModelParser } from "./parser.ts";

interface Production {
  type: string;
  name?: string;
  label?: string;
  separator?: Production;
  definition?: Production[];
}

function sequence({ definition = [] }: Production): string {
  return definition.map(print).join(", ");
}

function print(production: Production): string {
  const inner = sequence(production);
  const separated = () => `${inner}, { ${production.separator?.label}, ${inner} }`;
  switch (production.type) {
    case "Terminal":
      return production.label ?? "";
    case "NonTerminal":
      return production.name ?? "";
    case "Alternative":
      return inner;
    case "Option":
      return `[ ${inner} ]`;
    case "Repetition":
      return `{ ${inner} }`;
    case "RepetitionWithSeparator":
      return `[ ${separated()} ]`;
    case "RepetitionMandatoryWithSeparator":
      return separated();
    case "Alternation":
      return `( ${production.definition?.map(print).join(" | ")} )`;
    default:
      throw new Error(`No EBNF for ${production.type}`);
  }
}

const HEADER = `(* Made from src/dsl/parser.ts by "npm run grammar".
   A model is a list of statements. A new line or ";" ends one, except inside brackets, after an operator or comma,
   or where the next line starts with "+", "-" or ":". "#" starts a comment.
   NAME is letters of any script, digits, "." and "_", not starting with a number; or any text in backticks.
   STRING is text in single or double quotes. Inside any quotes, a doubled quote stands for itself.
   COMPARISON is one of == != < <= > >= *)`;

/** The grammar as the parser itself records it. Chevrotain's checks for ambiguity run here, and not at start-up. */
export function ebnf(): string {
  const rules = new ModelParser(false).getSerializedGastProductions() as Production[];
  return `${HEADER}\n\n${rules.map((rule) => `${rule.name?.padEnd(10)} = ${sequence(rule)} ;\n`).join("")}`;
}
