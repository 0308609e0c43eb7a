import { dateOf } from "../data/dates.ts";
import { fail, nearest, quote } from "../ir/diagnostics.ts";
import { type Call, childrenOf, type Expression, type Operator } from "../ir/model.ts";
import { printExpression } from "../ir/print.ts";

interface BuiltIn {
  apply(a: number, b: number): number;
  /** Whether it takes two or more arguments, and not one. */
  folds?: boolean;
  takesDate?: boolean;
  keepsDate?: boolean;
}

export const FUNCTIONS = new Map<string, BuiltIn>([
  ["log", { apply: Math.log }],
  ["exp", { apply: Math.exp }],
  ["sqrt", { apply: Math.sqrt }],
  ["abs", { apply: Math.abs }],
  ["sin", { apply: Math.sin }],
  ["cos", { apply: Math.cos }],
  ["floor", { apply: Math.floor, keepsDate: true }],
  ["round", { apply: Math.round, keepsDate: true }],
  ["min", { apply: Math.min, folds: true, keepsDate: true }],
  ["max", { apply: Math.max, folds: true, keepsDate: true }],
  ["year", { apply: (days) => dateOf(days).getUTCFullYear(), takesDate: true }],
  ["month", { apply: (days) => dateOf(days).getUTCMonth() + 1, takesDate: true }],
  ["weekday", { apply: (days) => ((dateOf(days).getUTCDay() + 6) % 7) + 1, takesDate: true }],
]);

/** A missing value stays missing through a comparison, and through x^0. */
const known = (operate: (a: number, b: number) => number | boolean) => (a: number, b: number) =>
  Number.isNaN(a) || Number.isNaN(b) ? NaN : Number(operate(a, b));

export const OPERATIONS: Record<Operator, (a: number, b: number) => number> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "^": known((a, b) => a ** b),
  "==": known((a, b) => a === b),
  "!=": known((a, b) => a !== b),
  "<": known((a, b) => a < b),
  "<=": known((a, b) => a <= b),
  ">": known((a, b) => a > b),
  ">=": known((a, b) => a >= b),
};

/** How functions that R users will reach for are spelt here. */
function spellingFromR({ name, args }: Call): string | undefined {
  const [first = "x", second = "y"] = args.map((argument) => printExpression(argument));
  const all = args.map((argument) => printExpression(argument)).join(", ") || "x";
  if (["s", "te", "ti", "t2", "gp"].includes(name)) return `f(${all})`;
  if (["ns", "bs", "lo", "rcs"].includes(name)) return `f(${first})`;
  if (["as.factor", "C", "relevel", "ordered"].includes(name)) return `factor(${first})`;
  const spellings = new Map([
    ["I", `${args[0] ? printExpression(args[0], 2) : "x^2"}*b, where b names the coefficient`],
    ["poly", `${first} + ${first}^2, or f(${first})`],
    ["ln", `log(${first})`],
    ["log10", `log(${first})/log(10)`],
    ["log2", `log(${first})/log(2)`],
    ["log1p", `log(1 + ${first})`],
    ["pmin", `min(${all})`],
    ["pmax", `max(${all})`],
    ["scale", `${first} as it is, since default priors scale with the data`],
    ["cbind", `${first} ~ …, and on its own line family = binomial(trials=${first} + ${second})`],
  ]);
  return spellings.get(name);
}

function checkCall(call: Call): void {
  const { name, args, named, span } = call;
  const builtIn = FUNCTIONS.get(name);
  if (builtIn) {
    if (named.length > 0 || (builtIn.folds ? args.length < 2 : args.length !== 1)) {
      fail(
        "arguments",
        `${name}() takes ${builtIn.folds ? "two or more arguments" : "one argument"}, without names.`,
        span,
      );
    }
    return;
  }
  if (["f", "factor", "offset"].includes(name)) {
    const advice = name === "f" ? "A curve may only be multiplied by a column: f(x)*d." : "Make it a term of its own.";
    fail("term", `${name}() cannot stand inside an expression.`, span, advice);
  }
  const spelling = spellingFromR(call);
  if (spelling) fail("r-syntax", `There is no ${name}() here.`, span, `Write ${spelling}.`);
  const close = nearest(name, [...FUNCTIONS.keys(), "factor", "offset"]);
  const prior = name === "u" ? "iid" : "gp(se)";
  const advice = close
    ? `Did you mean ${quote(close)}?`
    : `For an unknown function, write ${printExpression(call)} : prior=${prior}.`;
  fail("unknown-function", `There is no function ${quote(name)}.`, span, advice);
}

/** Checks all that can be checked of an expression on columns without the data. */
export function checkExpression(expression: Expression): void {
  if (expression.kind === "call") checkCall(expression);
  if (expression.kind === "list") {
    fail(
      "term",
      "A list of columns needs one coefficient.",
      expression.span,
      `Write ${printExpression(expression)}*beta.`,
    );
  }
  childrenOf(expression).forEach(checkExpression);
}
