import type { Design } from "../../ir/design.ts";
import { listOf, type Warning } from "../../ir/diagnostics.ts";
import { extent } from "../../math/statistics.ts";
import { addScaled } from "../../math/vectors.ts";
import type { Observed } from "../defaults/scales.ts";
import type { Frame } from "./frame.ts";

/** A term on one side of which the outcome never varies, and the coefficients that the data then put no bound on. */
export interface Separation {
  name: string;
  unbounded: number[];
}

export function separationsOf(
  { coefficients, factors }: Design,
  frame: Frame,
  { family, response, sizes }: Observed,
): Separation[] {
  if (!family.discrete && !(family.support && response.includes(0))) return [];
  const [, top] = extent(response);
  const trials = family.size === "trials" ? sizes : undefined;
  const separates = (column: Float64Array) => {
    const [[lowHit, highHit], [lowMiss, highMiss], [low, high]] = [
      column.filter((_, row) => response[row] > 0),
      family.link === "log" ? column : column.filter((_, row) => response[row] < (trials?.[row] ?? top)),
      column,
    ].map(extent);
    return low < high && (highMiss <= lowHit || highHit <= lowMiss);
  };
  const found = coefficients.flatMap(({ name, fixed }, i) =>
    frame.linear[i] && fixed === undefined && separates(frame.linear[i]) ? { name, unbounded: [i] } : [],
  );
  factors.forEach(({ label, levels }, factor) => {
    const others = coefficients.flatMap(({ expression, indicators }, i) =>
      !expression && indicators?.length === 1 && indicators[0].factor === factor ? i : [],
    );
    if (others.length < 2) return;
    const isOther = new Float64Array(response.length);
    for (const i of others) addScaled(isOther, 0, frame.linear[i]!, 0, 1, isOther.length);
    if (separates(isOther)) found.push({ name: `${label}[${levels[0]}]`, unbounded: others });
  });
  return found;
}

export function separationWarnings(separations: readonly Separation[]): Warning[] {
  if (separations.length === 0) return [];
  const names = separations.map(({ name }) => name);
  const message = `The outcome is separated by ${listOf(names)}: the data put no bound on the effect, so the prior decides its size.`;
  return [
    {
      code: "separation",
      message,
      suggestion: "Write a prior that you believe, such as normal(0, 1), or merge the level with another.",
    },
  ];
}
