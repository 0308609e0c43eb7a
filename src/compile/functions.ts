import { dateOf, DAY } from "../data/dates.ts";
import { fail, nearest, quote } from "../ir/diagnostics.ts";
import { type Call, childrenOf, type Expression, type Operator } from "../ir/model.ts";
import { printExpression } from "../ir/print.ts";
import { spellingFromR } from "./resolve/r-spellings.ts";

interface BuiltIn {
  apply(a: number, b: number): number;
  /** Whether it takes two or more arguments, and not one. */
  folds?: boolean;
  takesDate?: boolean;
  keepsDate?: boolean;
  /** Whether its value moves in steps. Of a date, it then reads the local clock. */
  steps?: boolean;
}

const ofCalendar = (part: (date: Date) => number): BuiltIn => ({
  apply: (days) => part(dateOf(days)),
  takesDate: true,
  steps: true,
});

export const FUNCTIONS = new Map<string, BuiltIn>([
  ["log", { apply: Math.log }],
  ["exp", { apply: Math.exp }],
  ["sqrt", { apply: Math.sqrt }],
  ["abs", { apply: Math.abs }],
  ["sin", { apply: Math.sin }],
  ["cos", { apply: Math.cos }],
  ["floor", { apply: Math.floor, keepsDate: true, steps: true }],
  ["round", { apply: Math.round, keepsDate: true, steps: true }],
  ["min", { apply: Math.min, folds: true, keepsDate: true }],
  ["max", { apply: Math.max, folds: true, keepsDate: true }],
  ["year", ofCalendar((date) => date.getUTCFullYear())],
  ["month", ofCalendar((date) => date.getUTCMonth() + 1)],
  ["yday", ofCalendar((date) => Math.floor((date.getTime() - Date.UTC(date.getUTCFullYear(), 0)) / DAY) + 1)],
  ["weekday", ofCalendar((date) => ((date.getUTCDay() + 6) % 7) + 1)],
  ["hour", ofCalendar((date) => date.getUTCHours())],
]);

export const isArithmetic = (operator: Operator) => "+-*/^".includes(operator);

/** Whether an expression's own last operation is a comparison, a rounding or a part of a date. */
export function isStep(expression: Expression): boolean {
  if (expression.kind === "binary") return !isArithmetic(expression.operator);
  return expression.kind === "call" && FUNCTIONS.get(expression.name)?.steps === true;
}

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

/** A prior makes any name a curve, so one is offered only where the name can hardly mean a known function. */
function adviceOnUnknown(call: Call): string {
  const { name } = call;
  const known = [...FUNCTIONS.keys(), "factor", "offset"];
  if (/^(?:\p{L}\d*|f_.*|trend|season|cycle|curve|smooth|ar1?)$/u.test(name))
    return `For an unknown function, write ${printExpression(call)} : prior=${name === "u" ? "iid" : /^(?:e|ar1?)$/.test(name) ? "ar1" : "gp(se)"}.`;
  const close = nearest(name, known, 1);
  return close
    ? `Did you mean ${quote(close)}?`
    : `The functions are ${known.join(", ")}. Compute any other as a column. An unknown curve is written f(x).`;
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
  if (spelling) fail("r-syntax", `There is no ${name}() here.`, span, spelling);
  fail("unknown-function", `There is no function ${quote(name)}.`, span, adviceOnUnknown(call));
}

/** Checks all that can be checked of an expression on columns without the data. */
export function checkExpression(expression: Expression): void {
  if (expression.kind === "call") checkCall(expression);
  if (expression.kind === "effects")
    fail(
      "term",
      "Random effects cannot stand inside an expression.",
      expression.span,
      'Join them to the rest with "+".',
    );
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
