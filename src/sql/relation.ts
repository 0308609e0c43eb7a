// Builds grouped queries over a table, and sends several as one statement.
import { count, fail } from "../ir/diagnostics.ts";
import { indices } from "../math/vectors.ts";
import type { Dialect } from "./dialects.ts";

/** The most groups that a query may bring back. */
const MOST_GROUPS = 1_000_000;

export interface Engine {
  query(sql: string): Promise<Record<string, unknown>[]>;
  /** What follows FROM. */
  from: string;
  dialect: Dialect;
}

/** A defined value that rows are grouped by. */
export interface Key {
  alias: string;
  isText?: boolean;
}

export type KeyValues = (string | number)[];

export interface Grouping {
  keys: readonly Key[];
  aggregates: readonly string[];
  /** Whether it takes the rows that are dropped too. */
  ofAll?: boolean;
  /** It takes only this many rows, whichever come first. */
  first?: number;
}

export interface Group {
  keys: KeyValues;
  values: number[];
}

interface Definition {
  sql: string;
  joins: string;
  /** The table's own columns are in layer 0, and each later one selects from the one before. */
  layer: number;
  uses: string[];
}

export const textOfKeys = (keys: KeyValues) => JSON.stringify(keys);

export function refuseChanged(): never {
  fail("sql", "The table changed while it was being read.", undefined, "Fit a snapshot of it.");
}

export class Relation {
  /** The alias of what a row must meet to be used. */
  kept?: string;
  private readonly definitions = new Map<string, Definition>();
  private readonly aliases = new Map<string, string>();
  private readonly answered = new Map<string, Group[]>();

  constructor(readonly engine: Engine) {}

  #add(definition: Definition): string {
    const text = `${definition.layer} ${definition.sql} ${definition.joins}`;
    const alias = this.aliases.get(text) ?? `v${this.aliases.size}`;
    this.aliases.set(text, alias);
    this.definitions.set(alias, definition);
    return alias;
  }

  /** A label that looks like an alias only brings in a column that is not used. */
  #aliasesIn(sql: string): string[] {
    return [...new Set(sql.match(/\bv\d+\b/g))].filter((alias) => this.definitions.has(alias));
  }

  /** Names a value that is computed from the table's own columns. */
  read(sql: string): string {
    return this.#add({ sql, joins: "", layer: 0, uses: [] });
  }

  /** Names one that is computed from earlier aliases, and from any tables that are joined. */
  define(sql: string, joins = ""): string {
    const uses = this.#aliasesIn(`${sql} ${joins}`);
    const layer = 1 + Math.max(0, ...uses.map((alias) => this.definitions.get(alias)!.layer));
    return this.#add({ sql, joins, layer, uses });
  }

  /** Subqueries, and not a WITH clause, which an engine might hold in memory. */
  #sourceOf(wanted: readonly string[]): string {
    const needed = new Set(wanted);
    for (const alias of needed) for (const used of this.definitions.get(alias)!.uses) needed.add(used);
    const all = [...needed].map((alias) => ({ alias, ...this.definitions.get(alias)! }));
    return indices(1 + Math.max(0, ...all.map(({ layer }) => layer))).reduce((from, layer) => {
      const own = all.filter((definition) => definition.layer === layer);
      const columns = [layer > 0 ? "t.*" : "1 AS one", ...own.map(({ sql, alias }) => `${sql} AS ${alias}`)];
      return `(SELECT ${columns.join(", ")} FROM ${from}${own.map(({ joins }) => joins).join("")}) AS t`;
    }, this.engine.from);
  }

  /** All of a query after its list of columns. */
  #clausesOf({ keys, aggregates, ofAll, first }: Grouping): string {
    const [kept, grouped] = [ofAll ? undefined : this.kept, [...new Set(keys.map(({ alias }) => alias))]];
    const from = this.#sourceOf(this.#aliasesIn([kept, ...grouped, ...aggregates].join()));
    const groups = grouped.length > 0 ? ` GROUP BY ${grouped.join(", ")} LIMIT ${MOST_GROUPS + 1}` : "";
    const rows = `FROM ${from}${kept ? ` WHERE ${kept}` : ""}`;
    return `${first ? `FROM (SELECT * ${rows} LIMIT ${first}) AS t` : rows}${groups}`;
  }

  /** Each query fills the same columns: its number, then its texts, then its numbers. */
  async #send(groupings: readonly Grouping[]): Promise<Group[][]> {
    const columns = groupings.map(({ keys, aggregates }) => ({
      VARCHAR: keys.flatMap(({ alias, isText }) => (isText ? alias : [])),
      DOUBLE: [...keys.flatMap(({ alias, isText }) => (isText ? [] : alias)), ...aggregates],
    }));
    const padded = (i: number, type: "VARCHAR" | "DOUBLE", prefix: string) =>
      indices(Math.max(...columns.map((own) => own[type].length))).map(
        (at) => `CAST(${columns[i][type][at] ?? "NULL"} AS ${type}) AS ${prefix}${at}`,
      );
    const queries = groupings.map((grouping, i) => {
      const list = [`${i} AS part`, ...padded(i, "VARCHAR", "text"), ...padded(i, "DOUBLE", "number")];
      return `SELECT ${list.join(", ")} ${this.#clausesOf(grouping)}`;
    });
    const groups = groupings.map((): Group[] => []);
    for (const row of await this.engine.query(queries.length > 1 ? `(${queries.join(") UNION ALL (")})` : queries[0])) {
      const { keys, aggregates } = groupings[Number(row.part)];
      let [texts, numbers] = [0, 0];
      const number = () => Number(row[`number${numbers++}`] ?? NaN);
      groups[Number(row.part)].push({
        keys: keys.map(({ isText }) => (isText ? ((row[`text${texts++}`] as string | null) ?? "") : number())),
        values: aggregates.map(number),
      });
    }
    if (groups.some(({ length }) => length > MOST_GROUPS)) {
      const message = `A query of this model would bring back more than ${count(MOST_GROUPS, "group")}.`;
      fail("limit", message, undefined, "Merge some labels, or use fewer terms that have many.");
    }
    // Engines give groups in any order, and a seed should repeat a fit.
    const order = ({ keys: a }: Group, { keys: b }: Group) =>
      a.reduce<number>((found, own, i) => found || Number(own > b[i]) - Number(own < b[i]), 0);
    return groups.map((own) => own.sort(order));
  }

  /** The groups of each, in order of their keys. None is asked for twice. */
  async group(groupings: readonly Grouping[]): Promise<Group[][]> {
    const texts = groupings.map((grouping) => JSON.stringify([grouping, grouping.ofAll ? "" : this.kept]));
    const fresh = indices(texts.length).filter((i) => !this.answered.has(texts[i]) && texts.indexOf(texts[i]) === i);
    if (fresh.length > 0)
      (await this.#send(fresh.map((i) => groupings[i]))).forEach((own, i) => this.answered.set(texts[fresh[i]], own));
    return texts.map((text) => this.answered.get(text)!);
  }
}
