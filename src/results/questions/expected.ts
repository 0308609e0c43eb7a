import type { ColumnUse } from "../../ir/design.ts";
import type { Fitted } from "../fitted.ts";
import { outcomesOf } from "../predict/outcomes.ts";
import { columnNamed, scenario, shown } from "../scenario.ts";
import { typicalValue, valuesAt } from "../typical.ts";
import { refuse } from "./contrast.ts";
import { continuous, gridAlong } from "./grid.ts";
import { type Held, heldIn } from "./held.ts";
import { levelOf, type QuestionOptions } from "./options.ts";

/** The expected response along a column, or at each of its levels. */
export interface Expected extends Held {
  x: (number | string)[];
  mean: number[];
  lower: number[];
  upper: number[];
}

const TO_SHOW = { fewest: 81, most: 1001, perLandmark: 2 };

/** A prediction's columns, as one column runs through its range or its levels and the others are held. */
export function outcomesAlong(
  fitted: Fitted,
  column: ColumnUse,
  options: QuestionOptions,
  quantiles: readonly number[],
) {
  const { design } = fitted.record;
  const { given = {}, scale } = options;
  const { name, kind, range } = column;
  const levels = range
    ? undefined
    : design.factors.find(({ expression }) => expression.kind === "name" && expression.name === name)?.levels;
  const grid = levels
    ? new Float64Array()
    : kind === "boolean"
      ? Float64Array.of(0, 1)
      : gridAlong(fitted, continuous(design, name), [given], TO_SHOW);
  const x = levels ?? Array.from(grid, (value) => shown(column, value));
  const frame = scenario(design, x.length, { ...given, [name]: levels ?? valuesAt(column, grid) });
  const wanted = { level: levelOf(fitted, options), scale, quantiles };
  const { columns, write } = outcomesOf(fitted, frame, wanted);
  const size = design.trials ?? design.weights;
  const usualSize = size ? typicalValue(design, size) : 1;
  x.forEach((_, row) => {
    // A new observation needs a number of trials, and an expected response is that of one.
    const fault = write(row, design.trials ? (quantiles.length > 0 ? Math.round(usualSize) : 1) : usualSize);
    if (fault) refuse(fault);
  });
  return {
    ...heldIn(design, { frames: [frame], changed: [name], given: Object.keys(given), cancels: false }),
    x,
    columns,
  };
}

export function expected(fitted: Fitted, name: string, options: QuestionOptions): Expected {
  const { columns, ...place } = outcomesAlong(fitted, columnNamed(fitted.record.design, name), options, []);
  return {
    ...place,
    mean: [...columns.mean],
    lower: [...columns.lower],
    upper: [...columns.upper],
  };
}
