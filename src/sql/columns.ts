// A table's columns: their names and types, the labels of those that hold text, and which rows are complete.
import type { Need } from "../compile/evaluate.ts";
import { requireColumn } from "../compile/design/rows.ts";
import { clockReading } from "../data/arrow.ts";
import { numericCodes } from "../data/cells.ts";
import type { Column } from "../data/column.ts";
import { dateOf } from "../data/dates.ts";
import type { ReadingOptions } from "../data/reading.ts";
import { Table } from "../data/table.ts";
import { fail, type Faults, quote } from "../ir/diagnostics.ts";
import { identifier, isAmong } from "./dialects.ts";
import type { Engine, Key, Relation } from "./relation.ts";

export interface SqlColumn extends Key {
  /** Holds where the cell is missing. */
  isMissing: string;
  /** The cell that a file would have for one of its values. */
  cellOf(value: string | number): unknown;
  /** For text, every value that is not missing, and how they read as labels or else as they look. */
  texts?: { all: string[]; read(asLabels: boolean): Column };
}

const TYPES = {
  text: /^(?:varchar|char|enum|uuid)/i,
  boolean: /^boolean/i,
  instant: /^timestamp.*with time zone$/i,
  clock: /^(?:date|timestamp)/i,
  number: /^(?:u?(?:tiny|small|big|huge)?int(?:eger)?$|double|float|real|decimal)/i,
};

/** One row of nulls, which has the table's columns and none of its data. */
const noRows = ({ from }: Engine) => `(VALUES (1)) AS one (one) LEFT JOIN (SELECT * FROM ${from} LIMIT 0) AS t ON TRUE`;

/** A table whose one row has each column's own name in it, however a model spells that. */
export async function namesOf(engine: Engine): Promise<Table> {
  const [row] = await engine.query(`SELECT t.* FROM ${noRows(engine)}`);
  return new Table([Object.fromEntries(Object.keys(row).map((name) => [name, name]))]);
}

function plainColumn(relation: Relation, name: string, sql: string, type: string, options: ReadingOptions): SqlColumn {
  const { dialect } = relation.engine;
  const kind = (Object.keys(TYPES) as (keyof typeof TYPES)[]).find((own) => TYPES[own].test(type));
  if (!kind || type.endsWith("]"))
    fail("bad-cell", `Column ${quote(name)} is of type ${type}.`, undefined, "Cast it to a number, a date or text.");
  const isDate = kind === "instant" || kind === "clock";
  // DuckDB would push a plain cast into its CSV reader, which would then take "no" for a number.
  const ofFlag = `CASE WHEN ${sql} THEN 1 WHEN NOT ${sql} THEN 0 END`;
  const value = isDate ? dialect.days(sql, kind === "instant") : kind === "boolean" ? ofFlag : sql;
  const alias = relation.read(`CAST(${value} AS ${kind === "text" ? "VARCHAR" : "DOUBLE"})`);
  const codes = numericCodes(options.missing);
  const isCode = kind === "number" ? ` OR ${dialect.isNan(alias)} OR ${isAmong(alias, codes)}` : "";
  const cellOf = (own: string | number) => {
    if (kind === "boolean") return Number(own) >= 0.5;
    return kind === "instant" ? dateOf(Number(own)) : kind === "clock" ? clockReading(dateOf(Number(own))) : own;
  };
  return { alias, isText: kind === "text", isMissing: `${alias} IS NULL${isCode}`, cellOf };
}

/** Labels are read by the rules for a file's, so that the same ones merge and the same ones are missing. */
function withTexts(column: SqlColumn, name: string, found: string[], needs: readonly Need[], options: ReadingOptions) {
  const { missing, case: casing } = options;
  const isOwn = (need: Need) => need.column.name === name;
  const readerOf = (texts: string[]) => {
    const table = new Table(Object.fromEntries([[name, texts]]), { missing, case: casing });
    return (asLabels: boolean) => table.column(name, asLabels ? "text" : undefined);
  };
  const readings = needs.filter(isOwn).map(({ asLabels }) => readerOf(found)(asLabels));
  if (readings.some(({ kind }) => kind === "number" || kind === "date")) {
    const advice = "Cast it in the table's query. If it holds labels, wrap it in factor().";
    fail("text", `Column ${quote(name)} holds numbers or dates as text.`, needs.find(isOwn)!.column.span, advice);
  }
  const isBlank = (_: string, i: number) => readings.some(({ values }) => Number.isNaN(values[i]));
  const all = found.filter((text, i) => !isBlank(text, i));
  const isMissing = `${column.isMissing} OR ${isAmong(column.alias, found.filter(isBlank))}`;
  return { ...column, isMissing, texts: { all, read: readerOf(all) } };
}

/** The columns that are needed, by their names in the model. From here on, the relation keeps only complete rows. */
export async function readColumns(
  relation: Relation,
  names: Table,
  needs: readonly Need[],
  options: ReadingOptions,
  faults: Faults,
): Promise<Map<string, SqlColumn>> {
  faults.each(needs, ({ column }) => requireColumn(column, names));
  faults.throwIfAny();
  const used = [...new Set(needs.map(({ column }) => column.name))];
  const quoted = used.map((name) => identifier(names.cells(name)[0] as string));
  const list = quoted.map((sql, i) => `typeof(t.${sql}) AS type${i}`);
  const [types] = await relation.engine.query(`SELECT ${list.join(", ")} FROM ${noRows(relation.engine)}`);
  const columns = new Map(
    used.map((name, i) => [name, plainColumn(relation, name, quoted[i], String(types[`type${i}`]), options)]),
  );
  const texts = [...columns].filter(([, { isText }]) => isText);
  const labels = await relation.group(texts.map(([, key]) => ({ keys: [keyOf(key)], aggregates: [], ofAll: true })));
  texts.forEach(([name, column], i) => {
    const found = [...new Set(labels[i].map(({ keys: [text] }) => text as string))];
    columns.set(name, withTexts(column, name, found, needs, options));
  });
  relation.kept = relation.define(`NOT (${[...columns.values()].map(({ isMissing }) => isMissing).join(" OR ")})`);
  return columns;
}

export const keyOf = ({ alias, isText }: Key): Key => ({ alias, isText });
