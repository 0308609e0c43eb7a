import { readerOfNewRows } from "../../compile/design/frame.ts";
import { indices } from "../../math/vectors.ts";
import { residualsOf } from "../diagnostics/residuals.ts";
import type { Fitted } from "../fitted.ts";
import { outcomesOf } from "../predict/outcomes.ts";
import { checkQuantiles } from "../predict/predict.ts";
import type { FittedRows } from "../record.ts";
import { undoing } from "../scales.ts";
import { scenario, shown } from "../scenario.ts";
import { typicalValue, valuesAt } from "../typical.ts";
import { refuse } from "./contrast.ts";
import { continuous, gridAlong } from "./grid.ts";
import { type Held, heldIn } from "./held.ts";
import type { QuestionOptions } from "./options.ts";

/** The options of `centiles`. */
export interface CentileOptions extends Omit<QuestionOptions, "level"> {
  quantiles?: readonly number[];
}

/** Quantiles of a new observation along a column. */
export interface Centiles extends Held {
  x: (number | string)[];
  curves: { quantile: number; values: number[] }[];
  /** Some of the rows, if there are any to hand. */
  observed?: { x: (number | string)[]; y: number[] };
}

const USUAL = [0.03, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97];
const TO_SHOW = { fewest: 81, most: 401, perLandmark: 2 };

export function centiles(all: Fitted, rows: FittedRows | undefined, name: string, options: CentileOptions): Centiles {
  const { design, level } = all.record;
  const { given, scale } = options;
  const [column, quantiles] = [continuous(design, name), checkQuantiles(options.quantiles ?? USUAL)];
  const x = gridAlong(all, column, [{ ...given }], TO_SHOW);
  const frame = scenario(design, x.length, { ...given, [column.name]: valuesAt(column, x) });
  const { columns, write } = outcomesOf(all, frame, { level, scale, quantiles });
  const size = design.trials ?? design.weights;
  const usualSize = size ? typicalValue(design, size) : 1;
  for (const row of indices(x.length)) {
    const fault = write(row, design.trials ? Math.round(usualSize) : usualSize);
    if (fault) refuse(fault);
  }
  const found = {
    ...heldIn(design, { frames: [frame], changed: [name], given: Object.keys(given ?? {}), cancels: false }),
    x: Array.from(x, (value) => shown(column, value)),
    curves: quantiles.map((quantile) => ({ quantile, values: [...columns[`q${quantile}`]] })),
  };
  if (!rows) return found;
  const [sample, { values }] = [residualsOf(all, rows), readerOfNewRows(design, rows.table)(column.name, false)];
  const y = scale === "original" ? sample.observed.map((value) => undoing(all).value(value)) : sample.observed;
  return { ...found, observed: { x: sample.rows.map((row) => shown(column, values[row - 1])), y } };
}
