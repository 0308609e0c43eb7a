import { Scope } from "../compile/evaluate.ts";
import { buildFrame, readerOfNewRows } from "../compile/frame.ts";
import type { ReadingOptions } from "../data/column.ts";
import { type Data, Table } from "../data/table.ts";
import { count, fail, listOf, type Warning } from "../ir/diagnostics.ts";
import { namesIn } from "../ir/model.ts";
import { printNumber } from "../ir/print.ts";
import { studentQuantile } from "../math/special.ts";
import { mean, variance } from "../math/statistics.ts";
import { Combination, Covariances } from "./combination.ts";
import type { Fitted } from "./fitted.ts";

export interface PredictOptions extends ReadingOptions {
  level?: number;
  /** "draws" takes each interval from the draws' quantiles, and "moments" from their mean and sd, which is far faster. */
  intervals?: "moments" | "draws";
}

export const PREDICTED = ["mean", "sd", "lower", "upper", "new_lower", "new_upper"] as const;

/** One entry for each input row. A row that cannot be predicted has NaN. */
export type Prediction = Record<(typeof PREDICTED)[number], Float64Array> & {
  outside: boolean[];
  /** Not enumerable, so that every key of a prediction is a column. */
  readonly warnings: Warning[];
};

export function checkLevel(level: number): number {
  return level > 0 && level < 1
    ? level
    : fail("value", `level must be between 0 and 1, not ${level}.`, undefined, "For 95% intervals, give 0.95.");
}

/** Half an interval, in sds, for a Student t whose degrees of freedom follow from how well σ² is known. */
function halfWidth(noise: Float64Array, level: number): number {
  const df = Math.min(1e6, 4 + (2 * mean(noise) ** 2) / variance(noise));
  return studentQuantile((1 + level) / 2, df) * Math.sqrt((df - 2) / df);
}

function skippedWarnings({ record: { design }, curves }: Fitted, skipped: Record<string, number[]>): Warning[] {
  const rows = (list: number[]) => `${count(list.length, "row")} (${listOf(list.map(String))})`;
  const warnings: Warning[] = [];
  if (skipped.missing.length > 0) {
    warnings.push({
      code: "rows-skipped",
      message: `No prediction for ${rows(skipped.missing)}: a value is missing or not finite.`,
    });
  }
  if (skipped.unsupported.length > 0) {
    const bounded = design.curves.filter((_, i) => !curves[i].covers([Infinity]));
    const ranges = bounded.map(({ label, args, domain }) => {
      const ends = Array.isArray(args.range) ? (args.range as number[]) : [domain[0].min, domain[0].max];
      return `${label}, [${ends.map((end) => printNumber(end, 8)).join(", ")}]`;
    });
    const message = `No prediction for ${rows(skipped.unsupported)} outside the range of ${listOf(ranges, "or")}.`;
    warnings.push({
      code: "outside-range",
      message,
      suggestion: "Refit with a wider range=[a, b] in the prior, or with gp(se).",
    });
  }
  if (skipped.thin.length > 0) {
    const message = `The smoother's window is empty or holds one value at ${rows(skipped.thin)}. It was widened, or fell back to a mean.`;
    warnings.push({ code: "thin-window", message });
  }
  return warnings;
}

export function predict(fitted: Fitted, data: Data, options: PredictOptions): Prediction {
  const { design, posterior } = fitted.record;
  const level = checkLevel(options.level ?? fitted.record.level);
  const table = new Table(data, options);
  const scope = new Scope(table.rows, readerOfNewRows(design, table));
  const frame = buildFrame(design, scope);
  const weights =
    design.weights && namesIn(design.weights).every(({ name }) => table.has(name))
      ? scope.numbers(design.weights).values
      : undefined;
  const columns = PREDICTED.map(() => new Float64Array(table.rows).fill(NaN));
  const [means, sds, lowers, uppers, newLowers, newUppers] = columns;
  const outside = new Array<boolean>(table.rows).fill(false);
  const skipped = { missing: [] as number[], unsupported: [] as number[], thin: [] as number[] };

  const noise = posterior.parameters.find(({ name }) => name === "sigma2")!.values;
  const half = fitted.residualDf ? studentQuantile((1 + level) / 2, fitted.residualDf) : halfWidth(noise, level);
  const [meanNoise, summarise] = [mean(noise), fitted.summariser(level)];
  const [combination, covariances] = [new Combination(), new Covariances()];
  const draws = new Float64Array(fitted.drawCount);
  for (let row = 0; row < table.rows; row++) {
    outside[row] = fitted.isOutside(frame, row);
    const fault = fitted.combine(frame, row, combination);
    if (fault) {
      skipped[fault].push(row + 1);
      continue;
    }
    if (posterior.smoothing && fitted.curves.some((curve, i) => curve.isThinAt?.(fitted.pointOf(frame, i, row))))
      skipped.thin.push(row + 1);
    const spread = combination.variance(covariances);
    const centre = (means[row] = combination.mean);
    sds[row] = Math.sqrt(spread);
    lowers[row] = centre - half * sds[row];
    uppers[row] = centre + half * sds[row];
    if (options.intervals === "draws")
      ({ lower: lowers[row], upper: uppers[row] } = summarise(combination.writeDraws(draws, fitted.noise())));
    const newHalf = half * Math.sqrt(spread + meanNoise / (weights ? weights[row] : 1));
    newLowers[row] = centre - newHalf;
    newUppers[row] = centre + newHalf;
  }
  const prediction = { ...Object.fromEntries(PREDICTED.map((name, i) => [name, columns[i]])), outside };
  return Object.defineProperty(prediction, "warnings", { value: skippedWarnings(fitted, skipped) }) as Prediction;
}
