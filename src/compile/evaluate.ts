import type { Values } from "../data/column.ts";
import { offsetOf, parseDate, printDate } from "../data/dates.ts";
import { loosely, sortLevels, tidyLabel } from "../data/labels.ts";
import { fail, failAt, listOf, quote, suggest } from "../ir/diagnostics.ts";
import { LIMITS } from "../ir/limits.ts";
import { type Call, childrenOf, columnIn, type Expression, type Name, namesIn, type Operator } from "../ir/model.ts";
import { labelOf, printExpression } from "../ir/print.ts";
import { FUNCTIONS, isArithmetic, OPERATIONS } from "./functions.ts";
import { isFactorCall } from "./resolve/products.ts";

type Binary = Extract<Expression, { kind: "binary" }>;

export interface Labels {
  codes: Float64Array;
  levels: string[];
  keepsCase?: boolean;
}

/** A column that an expression reads, and whether as labels. */
export interface Need {
  column: Name;
  asLabels: boolean;
  /** Whether it is compared with a number, or has one in its arithmetic. */
  withNumber?: boolean;
}

const isEquality = (operator: Operator) => operator === "==" || operator === "!=";
const localOf = ({ values, local }: Values) => local ?? values;
const isLocalDate = (expression: Expression) =>
  expression.kind === "string" && Number.isNaN(offsetOf(expression.value));

/** A column that is tested against a word holds labels, even if they look like numbers or yes and no. */
function testsWord({ operator }: Binary, other: Expression): boolean {
  return isEquality(operator) && other.kind === "string" && Number.isNaN(parseDate(other.value));
}

export function needsOf(expression: Expression, asLabels = false): Need[] {
  if (expression.kind === "name") return [{ column: expression, asLabels }];
  if (expression.kind === "combination" || isFactorCall(expression))
    return (expression.kind === "call" ? expression.args : expression.items).flatMap((item) => needsOf(item, true));
  if (expression.kind !== "binary") return childrenOf(expression).flatMap((child) => needsOf(child));
  const { left, right } = expression;
  const beside = (own: Expression, other: Expression) =>
    needsOf(own, testsWord(expression, other)).map((need) =>
      own.kind === "name" && other.kind === "number" ? { ...need, withNumber: true } : need,
    );
  return [...beside(left, right), ...beside(right, left)];
}

function combine(a: Float64Array, b: Float64Array, operate: (a: number, b: number) => number): Float64Array {
  const result = new Float64Array(a.length);
  for (let row = 0; row < a.length; row++) result[row] = operate(a[row], b[row]);
  return result;
}

/** Evaluates expressions on a set of rows. Nothing in a model is ever run as code. */
export class Scope {
  private readonly known = new Map<string, Values>();

  constructor(
    readonly rows: number,
    private readonly column: (name: string, asLabels: boolean) => Values,
    /** While fitting, this gives each row's number in the data, and a result that is not finite is an error. */
    private readonly rowNumber?: (row: number) => number,
  ) {}

  evaluate(expression: Expression, asLabels = false): Values {
    if (expression.kind === "name") return this.column(expression.name, asLabels);
    const key = printExpression(expression);
    if (!this.known.has(key)) {
      if (this.known.size * this.rows > LIMITS.numbers) {
        fail(
          "limit",
          "The model's expressions need more memory than a fit may use.",
          expression.span,
          "Compute some of them as columns of the data.",
        );
      }
      this.known.set(key, this.#checked(expression, this.#compute(expression)));
    }
    return this.known.get(key)!;
  }

  #compute(expression: Exclude<Expression, Name>): Values {
    const constant = (value: number) => new Float64Array(this.rows).fill(value);
    switch (expression.kind) {
      case "number":
        return { kind: "number", values: constant(expression.value) };
      case "string": {
        const days = parseDate(expression.value);
        if (/^\d{4}-/.test(expression.value) && !Number.isNaN(days)) return { kind: "date", values: constant(days) };
        return { kind: "text", values: constant(0), levels: [tidyLabel(expression.value)] };
      }
      case "negate":
        return { kind: "number", values: this.numbers(expression.operand).values.map((value) => -value) };
      case "binary":
        return this.#operate(expression);
      case "call":
        return this.#call(expression);
      case "combination":
        return combined(expression.items.map((item) => this.labels(item)));
      case "list":
      case "effects":
        return fail("term", `${printExpression(expression)} has no value.`, expression.span);
    }
  }

  #checked(expression: Expression, result: Values): Values {
    if (!this.rowNumber) return result;
    const { values } = result;
    let row = 0;
    while (row < values.length && Number.isFinite(values[row])) row++;
    if (row === values.length) return result;
    const names = [...new Set(namesIn(expression).map(({ name }) => name))];
    const given = names.map((name) => `${name} is ${this.column(name, false).values[row]}`);
    const message = `${printExpression(expression)} is not a finite number in row ${this.rowNumber(row)}`;
    const advice = "Correct the row, or change the expression: log(1 + x) and sqrt(x) allow zero.";
    const place = { row: this.rowNumber(row), ...columnIn(expression) };
    failAt(
      place,
      "not-finite",
      `${message}${given.length > 0 ? `, where ${listOf(given)}` : ""}.`,
      expression.span,
      advice,
    );
  }

  /** The expression's values, which must not be text. */
  numbers(expression: Expression): Values {
    const result = this.evaluate(expression);
    if (!result.levels) return result;
    if (expression.kind === "string") {
      fail(
        "text",
        `${quote(expression.value)} is text, not a column.`,
        expression.span,
        "A column's name goes in backticks.",
      );
    }
    const example = `(${printExpression(expression)} == ${quote(result.levels[0])})`;
    const message = `${quote(labelOf(expression))} holds text, such as ${quote(result.levels[0])}, where numbers are needed.`;
    fail("text", message, expression.span, `To compute with one of its groups, write ${example}.`);
  }

  #operate(expression: Binary): Values {
    const { operator, left, right } = expression;
    if (isEquality(operator)) {
      const a = this.evaluate(left, testsWord(expression, right));
      const b = this.evaluate(right, testsWord(expression, left));
      if (a.levels || b.levels) return this.#compareLabels(expression, labelsOf(a), labelsOf(b));
    }
    const a = this.numbers(left);
    const b = this.numbers(right);
    const dates = Number(a.kind === "date") + Number(b.kind === "date");
    if (dates === 1 && !isArithmetic(operator)) {
      fail(
        "not-date",
        "This compares a date with a number.",
        expression.span,
        'Write, say, (date >= "2021-01-01") or (year(date) >= 2021).',
      );
    }
    const shiftsDate = dates === 1 && (operator === "+" || (operator === "-" && a.kind === "date"));
    const kind = isArithmetic(operator) ? (shiftsDate ? "date" : "number") : "boolean";
    const operate = OPERATIONS[operator];
    if (kind === "boolean") {
      const [first, second] = [a, b].map((side) =>
        isLocalDate(left) || isLocalDate(right) ? localOf(side) : side.values,
      );
      return { kind, values: combine(first, second, operate), spelling: "true" };
    }
    const local = shiftsDate && (a.local ?? b.local) ? combine(localOf(a), localOf(b), operate) : undefined;
    return { kind, values: combine(a.values, b.values, operate), local };
  }

  /** Labels match as a factor's do: whatever their case, unless the fitted ones differed only in that. */
  #compareLabels({ operator, left, right }: Binary, a: Labels, b: Labels): Values {
    const spell = a.keepsCase || b.keepsCase ? (label: string) => label : loosely;
    const [word, other] = right.kind === "string" ? [right, a] : [left, b];
    if (this.rowNumber && word.kind === "string" && !other.levels.map(spell).includes(spell(tidyLabel(word.value)))) {
      fail(
        "unknown-level",
        `No row has the level ${quote(word.value)}.`,
        word.span,
        suggest(word.value, other.levels, "levels"),
      );
    }
    const spellings = [...a.levels, ...b.levels].map(spell);
    const [first, second] = [a, b].map(({ codes, levels }) => recode({ codes, levels: levels.map(spell) }, spellings));
    return { kind: "boolean", values: combine(first, second, OPERATIONS[operator]) };
  }

  #call({ name, args, span }: Call): Values {
    const builtIn = FUNCTIONS.get(name) ?? fail("unknown-function", `There is no function ${quote(name)}.`, span);
    const [first, ...rest] = args.map((argument) => this.numbers(argument));
    if (builtIn.takesDate && first.kind !== "date") {
      const message = `${name}() needs a date, and ${quote(labelOf(args[0]))} holds numbers.`;
      fail("not-date", message, span, "Write dates as 2024-02-27.");
    }
    const apply = (valuesOf: (argument: Values) => Float64Array) =>
      builtIn.folds
        ? rest.reduce((result, next) => combine(result, valuesOf(next), builtIn.apply), valuesOf(first))
        : combine(valuesOf(first), valuesOf(first), builtIn.apply);
    const kind = builtIn.keepsDate && first.kind === "date" ? "date" : "number";
    if (builtIn.steps) return { kind, values: apply(localOf) };
    return { kind, values: apply(({ values }) => values), local: kind === "date" ? apply(localOf) : undefined };
  }

  /** A curve's input. One that repeats follows the local clock. */
  input(expression: Expression, repeats: boolean): Float64Array {
    const values = this.numbers(expression);
    return repeats ? localOf(values) : values.values;
  }

  labels(expression: Expression): Labels {
    return labelsOf(this.evaluate(expression, true));
  }
}

function labelsOf({ kind, values, levels, keepsCase }: Values): Labels {
  if (levels) return { codes: values, levels, keepsCase };
  const codes = new Map<number, number>();
  const coded = values.map((value) => (Number.isNaN(value) ? NaN : codes.getOrInsert(value, codes.size)));
  const print = kind === "date" ? printDate : kind === "boolean" ? (value: number) => String(value === 1) : String;
  return { codes: coded, levels: [...codes.keys()].map((value) => print(value)) };
}

/** Labels joined by colons. One that holds a colon is quoted, so that no two combinations read alike. */
function combined(parts: readonly Labels[]): Values {
  const texts = parts.map(({ levels }) => levels.map((level) => (/[:"]/.test(level) ? JSON.stringify(level) : level)));
  const known = new Map<string, number>();
  const values = parts[0].codes.map((_, row) => {
    if (parts.some(({ codes }) => Number.isNaN(codes[row]))) return NaN;
    const label = parts.map(({ codes }, i) => texts[i][codes[row]]).join(":");
    return known.getOrInsert(label, known.size);
  });
  return { kind: "text", values, levels: [...known.keys()] };
}

/** Each row's index among other `levels`, or −1 if it is not there. */
export function recode({ codes, levels: own }: Labels, levels: readonly string[]): Float64Array {
  const index = new Map(levels.map((level, i) => [level, i]));
  const translated = own.map((level) => index.get(level) ?? -1);
  return codes.map((code) => translated[code] ?? NaN);
}

/** The levels that occur, in order. */
export function levelsIn({ codes, levels }: Labels): string[] {
  const seen = new Uint8Array(levels.length);
  for (let row = 0; row < codes.length; row++) seen[codes[row]] = 1;
  return sortLevels(levels.filter((_, code) => seen[code]));
}
