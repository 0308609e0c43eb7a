// Writes a model's expressions in SQL. Dates are days there, and true and false are 1 and 0, as they are in a `Scope`.
import { Scope } from "../compile/evaluate.ts";
import { FUNCTIONS, isArithmetic } from "../compile/functions.ts";
import { bare } from "../compile/resolve/products.ts";
import { DAY } from "../data/dates.ts";
import { fail } from "../ir/diagnostics.ts";
import { type Call, type Expression, namesIn } from "../ir/model.ts";
import { printExpression } from "../ir/print.ts";
import { keyOf, type SqlColumn } from "./columns.ts";
import { isAmong, literal } from "./dialects.ts";
import type { Key, Relation } from "./relation.ts";

/** The expressions whose values together make a label. */
export function partsOfLabel(expression: Expression): Expression[] {
  return expression.kind === "combination" ? expression.items.flatMap(partsOfLabel) : [bare(expression)];
}

export class Translator {
  /** By alias, those that may not be finite though their parts are. */
  readonly risky = new Map<string, Expression>();

  constructor(
    private readonly relation: Relation,
    readonly columns: ReadonlyMap<string, SqlColumn>,
  ) {}

  columnOf(expression: Expression): SqlColumn | undefined {
    return expression.kind === "name" ? this.columns.get(expression.name) : undefined;
  }

  /** Groups rows by the value of one part of a label. */
  key(expression: Expression): Key {
    return keyOf(this.columnOf(expression) ?? { alias: this.number(expression) });
  }

  /** The alias of an expression's value. */
  number(expression: Expression): string {
    const { relation } = this;
    const column = this.columnOf(expression);
    if (column) return column.texts ? this.#fromLabels(expression, column) : column.alias;
    if (namesIn(expression).length === 0) {
      const scope = new Scope(
        1,
        () => fail("term", "A constant has no columns."),
        () => 1,
      );
      return relation.define(literal(scope.numbers(expression).values[0]));
    }
    const define = (sql: string, isRisky: boolean) => {
      const alias = relation.define(sql);
      if (isRisky) this.risky.set(alias, expression);
      return alias;
    };
    if (expression.kind === "negate") return relation.define(`-${this.number(expression.operand)}`);
    if (expression.kind === "call")
      return define(this.#call(expression), ["log", "sqrt", "exp"].includes(expression.name));
    if (expression.kind !== "binary") fail("term", `${printExpression(expression)} has no value.`, expression.span);
    const { operator, left, right } = expression;
    const labels = [left, right].flatMap((side) => (this.columnOf(side)?.texts ? this.columnOf(side)! : []));
    if ((operator === "==" || operator === "!=") && labels.length > 0) return this.#fromLabels(expression, labels[0]);
    const [a, b] = [this.number(left), this.number(right)];
    if (operator === "^") return define(`power(${a}, ${b})`, true);
    if (isArithmetic(operator)) return define(`${a} ${operator} ${b}`, operator === "/");
    return relation.define(`CAST(${a} ${operator === "==" ? "=" : operator} ${b} AS DOUBLE)`);
  }

  /** A test of one column of text is made here on each of its labels, and SQL is told which pass. */
  #fromLabels(expression: Expression, { alias, texts }: SqlColumn): string {
    if (new Set(namesIn(expression).map(({ name }) => name)).size > 1) {
      const message = "In SQL, a column of text can be compared only with a label.";
      fail("needs-rows", message, expression.span, "Make the comparison a column of the table's query.");
    }
    const { values } = new Scope(
      texts!.all.length,
      (_, asLabels) => texts!.read(asLabels),
      () => 1,
    ).numbers(expression);
    const passing = texts!.all.filter((_, i) => values[i] === 1);
    return this.relation.define(`CAST(${isAmong(alias, passing)} AS DOUBLE)`);
  }

  #call({ name, args }: Call): string {
    const { dialect } = this.relation.engine;
    const all = args.map((argument) => this.number(argument));
    const [first] = all;
    if (FUNCTIONS.get(name)!.takesDate) {
      const field = name === "yday" ? "DOY" : name === "weekday" ? dialect.weekday : name.toUpperCase();
      return `CAST(extract(${field} FROM ${dialect.timestamp(`round(${first} * ${literal(DAY)})`)}) AS DOUBLE)`;
    }
    // Outside its domain a function gives null, where an engine might stop with an error of its own.
    const special: Record<string, string> = {
      log: `CASE WHEN ${first} > 0 THEN ln(${first}) END`,
      sqrt: `CASE WHEN ${first} >= 0 THEN sqrt(${first}) END`,
      round: `floor(${first} + 5e-1)`,
      min: `least(${all.join(", ")})`,
      max: `greatest(${all.join(", ")})`,
    };
    return special[name] ?? `${name}(${first})`;
  }
}
