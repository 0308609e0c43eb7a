// Binds a model to a table in a SQL engine, as `compile/bind.ts` does to rows in memory.
import type { RemoteData } from "../api/compile.ts";
import { bindRows, checkEnoughRows, needsOfSpec } from "../compile/bind.ts";
import { designOf } from "../compile/design/predictor.ts";
import type { Need } from "../compile/evaluate.ts";
import type { Spec } from "../compile/resolve/spec.ts";
import { compactDates } from "../data/date-column.ts";
import type { REMOTE } from "../data/table.ts";
import { fail, quote, type Span } from "../ir/diagnostics.ts";
import type { Expression } from "../ir/model.ts";
import { labelOf } from "../ir/print.ts";
import { namesOf, readColumns } from "./columns.ts";
import { Translator } from "./expressions.ts";
import { Outline } from "./outline.ts";
import { type Extent, histograms, profile } from "./profile.ts";
import { type Engine, Relation } from "./relation.ts";
import { SqlRows } from "./rows.ts";
import { type Facts, Sketch } from "./sketch.ts";
import { standInFor } from "./stand-in.ts";

function refuseWhatNeedsRows({ isConjugate, settings, predictors: [{ curves }] }: Spec): void {
  const refuse = (message: string, span: Span | undefined, advice: string) => fail("needs-rows", message, span, advice);
  if (!isConjugate) {
    const message =
      "Only a Gaussian model with one sigma and the identity link can be fitted from sums. Any other reads the rows as it samples.";
    refuse(message, undefined, "Fit a sample of the rows, or their totals by group, in memory.");
  }
  if (settings.timezone)
    refuse("The setting timezone is applied row by row.", undefined, "Convert the column in the table's query.");
  for (const { name, smoother, within, span } of curves) {
    if (smoother)
      refuse(`A kernel smoother, such as ${name}, is applied row by row.`, span, "Give it a prior instead.");
    if (within) refuse(`Under within=, ${name} is held at each label's own rows.`, span, "For a few labels, use by=.");
  }
}

/** Refuses numbers that would be read in another way from a file. */
function checkNumbers(needs: readonly Need[], extentOf: (expression: Expression) => Extent): void {
  for (const { column, asLabels } of needs) {
    const { min, max } = extentOf(column);
    const name = quote(column.name);
    if (asLabels && Math.max(-min, max) > Number.MAX_SAFE_INTEGER)
      fail("bad-cell", `The labels of ${name} have too many digits for numbers.`, column.span, "Cast them to text.");
    const isComputed = needs.some((need) => need.column.name === column.name && need.withNumber);
    if (!asLabels && !isComputed && compactDates(Float64Array.of(min, max)))
      fail(
        "not-date",
        `Column ${name} seems to hold dates as numbers, such as ${min}.`,
        column.span,
        "Cast it to a date.",
      );
  }
}

async function factsOf(spec: Spec, relation: Relation, translator: Translator): Promise<Facts> {
  const {
    response,
    settings: { weights },
  } = spec;
  const outline = new Outline(spec.predictors[0], translator);
  const needs = needsOfSpec(spec).filter(({ column }) => !translator.columnOf(column)!.texts);
  const flags = needsOfSpec(spec).filter(
    ({ column, asLabels }) => !asLabels && translator.columnOf(column)!.texts?.read(false).kind === "boolean",
  );
  const wholes = [response, ...(weights ? [weights] : []), ...spec.predictors[0].offsets];
  // An expression's faults are found only once it has been written.
  for (const number of outline.numbers) translator.number(number);
  const { rows, extents } = await profile(
    relation,
    translator,
    [...[...needs, ...flags].map(({ column }) => column), ...wholes],
    [...outline.inputs.map(({ expression }) => expression), ...outline.besideLabels],
  );
  checkEnoughRows(rows);
  const extentOf = (expression: Expression) => extents.get(translator.number(expression))!;
  checkNumbers(needs, extentOf);
  if (weights && !(extentOf(weights).min > 0)) {
    const message = `Weights must be positive, and ${labelOf(weights)} goes down to ${extentOf(weights).min}.`;
    fail("weights", message, weights.span, "Leave those rows out in the table's query.");
  }

  const keysOf = (labels: readonly Expression[]) => labels.map((label) => translator.key(label));
  const crossings = outline.crossings((part) => {
    const { min, max, distinct } = extentOf(part);
    return min === 0 && max === 1 && distinct <= 2;
  });
  const groups = await relation.group(crossings.map((labels) => ({ keys: keysOf(labels), aggregates: ["count(*)"] })));
  const inputs = outline.inputs.map(({ expression, by }) => ({
    alias: translator.number(expression),
    keys: keysOf(by),
    extent: extentOf(expression),
  }));
  const bins = await histograms(relation, inputs, rows.used);
  return {
    rows,
    extents,
    wholes,
    crossings: crossings.map((labels, i) => ({ labels, groups: groups[i] })),
    histograms: outline.inputs.map((input, i) => ({ ...input, bins: bins[i] })),
  };
}

export function binderOf(engine: Engine): RemoteData[typeof REMOTE] {
  return async (resolve, options, faults) => {
    const names = await namesOf(engine);
    const [spec, relation] = [resolve(names), new Relation(engine)];
    refuseWhatNeedsRows(spec);
    const translator = new Translator(relation, await readColumns(relation, names, needsOfSpec(spec), options, faults));
    const facts = await factsOf(spec, relation, translator);
    const sketch = new Sketch(spec, translator, facts, options, faults);
    const source = { spec, relation, translator, sketch, extents: facts.extents };
    const { design } = designOf(spec, spec.predictors[0], sketch.selection, faults);
    if (design.curves.some(({ effect }) => effect && effect.width > 1))
      fail("needs-rows", "Correlated effects are held row by row.", undefined, 'Make them independent with "||".');
    const standIn = await standInFor(source, design, facts.rows.used);
    return {
      spec,
      bound: bindRows(spec, sketch.table, { ...sketch.selection, standIn }, faults),
      remoteOf: (bound) => ({
        rows: facts.rows.used,
        laid: (...asked) => new SqlRows(source, bound.design, ...asked),
      }),
    };
  };
}
