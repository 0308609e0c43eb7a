import { residualsOf } from "../diagnostics/residuals.ts";
import type { Fitted } from "../fitted.ts";
import { checkQuantiles } from "../predict/predict.ts";
import type { FittedRows } from "../record.ts";
import { undoing } from "../scales.ts";
import { outcomesAlong } from "./expected.ts";
import { continuous } from "./grid.ts";
import type { Held } from "./held.ts";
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

export function centiles(all: Fitted, rows: FittedRows | undefined, name: string, options: CentileOptions): Centiles {
  const { design } = all.record;
  const column = continuous(design, name);
  const quantiles = checkQuantiles(options.quantiles ?? USUAL);
  const { columns, ...place } = outcomesAlong(all, column, options, quantiles);
  const found = {
    ...place,
    curves: quantiles.map((quantile) => ({ quantile, values: [...columns[`q${quantile}`]] })),
  };
  if (!rows) return found;
  const sample = residualsOf(all, rows);
  const y = options.scale === "original" ? sample.observed.map((value) => undoing(all).value(value)) : sample.observed;
  return { ...found, observed: { x: sample.columns[column.name], y } };
}
