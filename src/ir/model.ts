import type { Span } from "./diagnostics.ts";

export const OPERATORS = ["+", "-", "*", "/", "^", "==", "!=", "<", "<=", ">", ">="] as const;
export type Operator = (typeof OPERATORS)[number];

interface Placed {
  span?: Span;
}

export interface Name extends Placed {
  kind: "name";
  name: string;
}

export interface Call extends Placed {
  kind: "call";
  name: string;
  args: Expression[];
  named: Assignment[];
}

/** Part of a model, as plain JSON. */
export type Expression =
  | Name
  | Call
  | (Placed &
      (
        | { kind: "number"; value: number }
        | { kind: "string"; value: string }
        | { kind: "negate"; operand: Expression }
        | { kind: "binary"; operator: Operator; left: Expression; right: Expression }
        | { kind: "list"; items: Expression[] }
        /** Labels joined, as in a:b. */
        | { kind: "combination"; items: Expression[] }
        /** (columns | groups), or without `correlated` (columns || groups). */
        | { kind: "effects"; columns: Expression; correlated: boolean; groups: Expression }
      ));

/** A name with a value: a named argument, a term's option, a setting or a prior. Its span is the name's. */
export interface Assignment extends Placed {
  name: string;
  value: Expression;
}

export interface Term {
  expression: Expression;
  options: Assignment[];
}

export interface Terms {
  intercept: boolean;
  terms: Term[];
}

/** A model as written, in plain JSON. It says nothing yet of any data. */
export interface Model extends Terms {
  response: Expression;
  /** `name ~ terms`, for any of the family's parameters. */
  predictors?: (Terms & Placed & { name: string })[];
  /** `name ~ distribution` */
  priors: Assignment[];
  /** `name = value` */
  settings: Assignment[];
}

export function childrenOf(expression: Expression): Expression[] {
  switch (expression.kind) {
    case "call":
      return [...expression.args, ...expression.named.map(({ value }) => value)];
    case "negate":
      return [expression.operand];
    case "binary":
      return [expression.left, expression.right];
    case "list":
    case "combination":
      return expression.items;
    case "effects":
      return [expression.columns, expression.groups];
    default:
      return [];
  }
}

export function namesIn(expression: Expression): Name[] {
  return expression.kind === "name" ? [expression] : childrenOf(expression).flatMap(namesIn);
}

export function withoutSpans<T>(ir: T): T {
  return JSON.parse(JSON.stringify(ir, (key, value: unknown) => (key === "span" ? undefined : value))) as T;
}

/** Every name in a model that could be a column, for a reader that should skip the rest. */
export function possibleColumns(model: Model): string[] {
  const { response, predictors = [], settings } = model;
  const terms = [model, ...predictors].flatMap((own) => own.terms);
  const options = terms.flatMap((term) => term.options.filter(({ name }) => name === "by" || name === "within"));
  const values = [...options, ...settings].map(({ value }) => value);
  const names = [response, ...terms.map(({ expression }) => expression), ...values]
    .flatMap(namesIn)
    .map(({ name }) => name);
  return [...new Set([...names, ...values.flatMap((value) => (value.kind === "string" ? [value.value] : []))])];
}

/** The column that an expression reads, if it reads just one. */
export function columnIn(expression: Expression): { column?: string } {
  const [column, other] = new Set(namesIn(expression).map(({ name }) => name));
  return column === undefined || other !== undefined ? {} : { column };
}
