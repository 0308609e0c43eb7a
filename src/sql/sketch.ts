// Made-up rows that have the data's labels, ranges and quantiles. A model's terms are built on these as on any rows.
// Columns are shuffled apart, so nothing that depends on two of them at once may be taken from a sketch.
import { needsOfSpec } from "../compile/bind.ts";
import { type Selection, selectRows } from "../compile/design/rows.ts";
import { Scope } from "../compile/evaluate.ts";
import type { Spec } from "../compile/resolve/spec.ts";
import type { Values } from "../data/column.ts";
import type { ReadingOptions } from "../data/reading.ts";
import { Table } from "../data/table.ts";
import type { RowCount } from "../ir/design.ts";
import type { Faults } from "../ir/diagnostics.ts";
import type { Expression } from "../ir/model.ts";
import { printExpression } from "../ir/print.ts";
import { Random } from "../math/random.ts";
import { sortOrder } from "../math/ranks.ts";
import { indices } from "../math/vectors.ts";
import type { Translator } from "./expressions.ts";
import { isIn } from "./outline.ts";
import { type Bin, type Extent, quantilesOf } from "./profile.ts";
import { type Group, type KeyValues, refuseChanged, textOfKeys } from "./relation.ts";

/** A sketch has about this many rows. Each combination of labels has the second figure, or the third if it has a curve. */
const [ROWS, FEWEST, FEWEST_FOR_CURVE] = [5000, 2, 64];

export interface Facts {
  rows: RowCount;
  /** By alias. */
  extents: ReadonlyMap<string, Extent>;
  /** Numbers that are checked as a whole, such as the response. */
  wholes: readonly Expression[];
  /** The combinations that some labels have, each with its count. */
  crossings: readonly { labels: readonly Expression[]; groups: readonly Group[] }[];
  histograms: readonly { expression: Expression; by: readonly Expression[]; bins: readonly Bin[] }[];
}

function shuffled<Item>(items: readonly Item[], stream: string): Item[] {
  const order = sortOrder(new Random(0, stream).fillNormal(new Float64Array(items.length)));
  return Array.from(order, (at) => items[at]);
}

/** The two ends, and then one value that gives them all the right mean. */
function withMean({ min, max, mean }: Extent, rows: number): number[] {
  const rest = Math.min(max, Math.max(min, mean + (2 * mean - min - max) / (rows - 2)));
  return indices(rows).map((row) => [min, max][row] ?? rest);
}

/** Gives some expressions values of their own, since the sketch's columns would not lead to them. */
class SketchScope extends Scope {
  constructor(
    columns: Scope,
    private readonly drawn: ReadonlyMap<string, KeyValues>,
  ) {
    super(columns.rows, (name, asLabels) => columns.evaluate({ kind: "name", name }, asLabels));
  }

  override evaluate(expression: Expression, asLabels = false): Values {
    const own = super.evaluate(expression, asLabels);
    if (expression.kind === "name") return own;
    const drawn = this.drawn.get(printExpression(expression)) as number[] | undefined;
    const values = drawn ? Float64Array.from(drawn) : own.values.map((value) => (Number.isFinite(value) ? value : 0));
    return { ...own, values, local: undefined };
  }
}

export class Sketch {
  readonly table: Table;
  readonly selection: Selection;
  private readonly rows: number;
  /** By an expression's text, its value in each row, as SQL gives it. */
  private readonly drawn = new Map<string, KeyValues>();

  constructor(spec: Spec, translator: Translator, facts: Facts, options: ReadingOptions, faults: Faults) {
    const { drawn } = this;
    const columns = [...translator.columns];
    const repeated = facts.crossings.map(({ labels, groups }) => {
      const hasCurves = facts.histograms.some(({ by }) => by.some(isIn(labels)));
      const timesOf = ({ values: [rows] }: Group) =>
        Math.max(hasCurves ? FEWEST_FOR_CURVE : FEWEST, Math.round((ROWS * rows) / facts.rows.used));
      return groups.flatMap((group) => indices(timesOf(group)).map(() => group.keys));
    });
    const lists = [...repeated, ...columns.map(([, { texts }]) => texts?.all ?? [])];
    const rows = (this.rows = Math.max(ROWS, ...lists.map(({ length }) => length)));
    const stretched = <Item>(items: readonly Item[]) =>
      indices(rows).map((row) => items[Math.floor((row * items.length) / rows)]);
    facts.crossings.forEach(({ labels }, crossing) => {
      const combinations = shuffled(stretched(repeated[crossing]), `crossing ${crossing}`);
      labels.forEach((label, i) =>
        drawn.set(
          printExpression(label),
          combinations.map((keys) => keys[i]),
        ),
      );
    });
    for (const { expression, by, bins } of facts.histograms)
      drawn.getOrInsertComputed(printExpression(expression), () => this.#quantiles(expression, by, bins));
    const drawnFor = (expression: Expression) =>
      drawn.getOrInsertComputed(printExpression(expression), () => {
        const texts = translator.columnOf(expression)?.texts;
        return texts ? stretched(texts.all) : withMean(facts.extents.get(translator.number(expression))!, rows);
      });
    facts.wholes.forEach(drawnFor);

    const cells = columns.map(([name, column]) => [
      name,
      drawnFor({ kind: "name", name }).map((own) => column.cellOf(own)),
    ]);
    this.table = new Table(Object.fromEntries(cells), { missing: options.missing, case: options.case });
    const selection = selectRows(needsOfSpec(spec), this.table, faults, {});
    const uses = selection.columns.map((use) => {
      const own =
        use.kind === "text" ? undefined : facts.extents.get(translator.number({ kind: "name", name: use.name }));
      return own ? { ...use, typical: own.mean, range: [own.min, own.max] as [number, number] } : use;
    });
    const scope = new SketchScope(selection.scope, drawn);
    this.selection = { ...selection, scope, columns: uses, rows: facts.rows, warnings: [] };
  }

  /** Each combination of some labels, with the rows that have it. */
  combinations(labels: readonly Expression[]): Map<string, { keys: KeyValues; rows: number[] }> {
    const columns = labels.map((label) => this.drawn.get(printExpression(label))!);
    const found = new Map<string, { keys: KeyValues; rows: number[] }>();
    for (let row = 0; row < this.rows; row++) {
      const keys = columns.map((column) => column[row]);
      found.getOrInsertComputed(textOfKeys(keys), () => ({ keys, rows: [] })).rows.push(row);
    }
    return found;
  }

  #quantiles(expression: Expression, by: readonly Expression[], bins: readonly Bin[]): number[] {
    const [values, binsOf] = [indices(this.rows), new Map<string, Bin[]>()];
    for (const bin of bins) binsOf.getOrInsertComputed(textOfKeys(bin.keys), () => []).push(bin);
    for (const [text, { rows }] of this.combinations(by)) {
      const own = quantilesOf(binsOf.get(text) ?? refuseChanged(), rows.length);
      shuffled(own, printExpression(expression)).forEach((value, i) => (values[rows[i]] = value));
    }
    return values;
  }
}
