// What a model must know of the data before its terms can be built: counts, ranges, means and histograms.
import type { RowCount } from "../ir/design.ts";
import { count, fail } from "../ir/diagnostics.ts";
import type { Expression } from "../ir/model.ts";
import { printExpression } from "../ir/print.ts";
import type { Range } from "../ir/ranges.ts";
import { extent, sum } from "../math/statistics.ts";
import { literal } from "./dialects.ts";
import type { Translator } from "./expressions.ts";
import type { Group, Key, Relation } from "./relation.ts";

export interface Extent extends Range {
  mean: number;
  /** Roughly. It is NaN if it was not asked for, or is known to be many. */
  distinct: number;
}

/** Some of an input's values, in rows that have one combination of `keys`. */
export interface Bin extends Range, Pick<Group, "keys"> {
  count: number;
}

/** A histogram has a bin for about this many rows, within these bounds. */
const [ROWS_PER_BIN, FEWEST_BINS, MOST_BINS] = [100, 128, 1024];
/** An input has a bin for each value if those are at most this many, and have the second figure of rows each. */
const [FEW_VALUES, ROWS_PER_VALUE] = [5000, 4];
/** This many distinct values are few in any table. */
const ALWAYS_FEW = 128;
/** Bins with this many times the mean count are split again, if they lie within the second share of the range. */
const [CROWDED, NARROW, MOST_ZOOMS] = [16, 0.25, 4];

async function reasonsOf(relation: Relation, { columns }: Translator): Promise<RowCount["reasons"]> {
  const names = [...columns.keys()];
  const cases = [...columns.values()].map(({ isMissing }, i) => `WHEN ${isMissing} THEN ${i}`);
  const keys = [{ alias: relation.define(`CASE ${cases.join(" ")} ELSE -1 END`) }];
  const [groups] = await relation.group([{ keys, aggregates: ["count(*)"], ofAll: true }]);
  return groups.flatMap(({ keys: [at], values }) =>
    at === -1 ? [] : { reason: `${names[at as number]} is missing`, count: values[0], rows: [] },
  );
}

/** Those of some aliases that a few rows do not already show to have many values. Counting values slows a scan by a third. */
async function withFewAtFirst(relation: Relation, aliases: readonly string[]): Promise<Set<string>> {
  if (aliases.length === 0) return new Set();
  const aggregates = aliases.map((alias) => `count(DISTINCT ${alias})`);
  const [[{ values }]] = await relation.group([{ keys: [], aggregates, first: 4 * FEW_VALUES }]);
  return new Set(aliases.filter((_, i) => values[i] < 2 * FEW_VALUES));
}

/** The rows, and by alias the extent of each expression. Only those that are `counted` have their distinct values. */
export async function profile(
  relation: Relation,
  translator: Translator,
  expressions: readonly Expression[],
  counted: readonly Expression[],
): Promise<{ rows: RowCount; extents: Map<string, Extent> }> {
  const { dialect } = relation.engine;
  const measured = new Map([...expressions, ...counted].map((own) => [translator.number(own), own]));
  const isCounted = await withFewAtFirst(
    relation,
    counted.map((own) => translator.number(own)),
  );
  const risky = [...translator.risky];
  const aggregates = [
    "count(*)",
    ...risky.map(([alias]) => `count(CASE WHEN ${dialect.isFinite(alias)} THEN 1 END)`),
    ...[...measured.keys()].flatMap((alias) => [
      ...["min", "max", "avg"].map((name) => `${name}(${alias})`),
      isCounted.has(alias) ? dialect.distinct(alias) : "NULL",
    ]),
  ];
  const [[ofKept], [ofAll]] = await relation.group([
    { keys: [], aggregates },
    { keys: [], aggregates: ["count(*)"], ofAll: true },
  ]);
  const [used, ...values] = ofKept.values;
  const [total] = ofAll.values;
  values.splice(0, risky.length).forEach((finite, i) => {
    if (finite === used) return;
    const message = `${printExpression(risky[i][1])} is not a finite number in ${count(used - finite, "row")}.`;
    const advice = "Leave those rows out, or change the expression: log(1 + x) and sqrt(x) allow zero.";
    fail("not-finite", message, risky[i][1].span, advice);
  });
  const extents = [...measured].map(([alias, expression]) => {
    const [min, max, mean, distinct] = values.splice(0, 4);
    if (used > 0 && !Number.isFinite(min + max + mean))
      fail("not-finite", `${printExpression(expression)} is infinite in some rows.`, expression.span);
    return [alias, { min, max, mean, distinct }] as const;
  });
  // Later queries then read only the columns that they sum.
  if (used === total) relation.kept = undefined;
  const reasons = used < total ? await reasonsOf(relation, translator) : [];
  return { rows: { used, dropped: total - used, reasons }, extents: new Map(extents) };
}

export const hasFewValues = ({ distinct }: Extent, rows: number) =>
  distinct <= Math.max(ALWAYS_FEW, Math.min(FEW_VALUES, rows / ROWS_PER_VALUE));

/** The narrow range that holds a histogram's crowded bins, if there is one. */
function crowdOf(bins: readonly Bin[], within: Range, mostCount: number): Range | undefined {
  const crowded = bins.filter(({ min, max, count: rows }) => rows > mostCount && min < max);
  const [min, max] = extent(crowded.flatMap((bin) => [bin.min, bin.max]));
  return crowded.length > 0 && max - min < NARROW * (within.max - within.min) ? { min, max } : undefined;
}

/** For each input, its bins within each combination of some keys. Even bins are split again where a skewed input crowds. */
export async function histograms(
  relation: Relation,
  inputs: readonly { alias: string; keys: readonly Key[]; extent: Extent }[],
  rows: number,
): Promise<Bin[][]> {
  const bins = Math.max(FEWEST_BINS, Math.min(MOST_BINS, Math.round(rows / ROWS_PER_BIN)));
  const binOf = (alias: string, zooms: readonly Range[]) =>
    zooms.reduce((outer, { min, max }, depth) => {
      const own = `floor((${alias} - ${literal(min)}) * ${literal(bins / (max - min))}) + ${2 * depth * bins}`;
      return outer
        ? `CASE WHEN ${alias} BETWEEN ${literal(min)} AND ${literal(max)} THEN ${own} ELSE ${outer} END`
        : own;
    }, "");
  const zooms = inputs.map(({ extent: own }): Range[] => (hasFewValues(own, rows) ? [] : [own]));
  for (let round = 0; ; round++) {
    const groups = await relation.group(
      inputs.map(({ alias, keys }, i) => ({
        keys: [...keys, { alias: zooms[i].length > 0 ? relation.define(binOf(alias, zooms[i])) : alias }],
        aggregates: ["count(*)", `min(${alias})`, `max(${alias})`],
      })),
    );
    const found = groups.map((own) =>
      own.map(({ keys, values }) => ({ keys: keys.slice(0, -1), count: values[0], min: values[1], max: values[2] })),
    );
    const crowds = found.map(
      (own, i) => zooms[i].length > 0 && crowdOf(own, zooms[i].at(-1)!, (CROWDED * rows) / bins),
    );
    if (round === MOST_ZOOMS || !crowds.some(Boolean)) return found;
    crowds.forEach((crowd, i) => crowd && zooms[i].push(crowd));
  }
}

/** Evenly spaced quantiles of a histogram, from its least value to its greatest. Values are even within a bin. */
export function quantilesOf(bins: readonly Bin[], wanted: number): number[] {
  const [sorted, total] = [bins.toSorted((a, b) => a.min - b.min), sum(bins.map((bin) => bin.count))];
  let [at, before] = [0, 0];
  return Array.from({ length: wanted }, (_, i) => {
    const rank = Math.round((i * (total - 1)) / (wanted - 1));
    while (before + sorted[at].count <= rank) before += sorted[at++].count;
    const { min, max, count: rows } = sorted[at];
    const place = rank - before;
    return place === rows - 1 ? max : min + ((max - min) * place) / (rows - 1);
  });
}
