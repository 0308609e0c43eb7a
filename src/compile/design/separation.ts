import type { Design } from "../../ir/design.ts";
import { listOf, type Warning } from "../../ir/diagnostics.ts";
import type { Family } from "../../ir/family.ts";
import { extent, sum } from "../../math/statistics.ts";
import type { Frame } from "./frame.ts";

/** Terms on one side of which the outcome never varies, so that the data put no bound on their coefficients. */
export function separationWarnings(
  { coefficients, factors }: Design,
  frame: Frame,
  family: Family,
  response: Float64Array,
  trials?: Float64Array,
): Warning[] {
  if (!family.discrete && !(family.support && response.includes(0))) return [];
  const [, top] = extent(response);
  const separates = (column: Float64Array) => {
    const [[lowHit, highHit], [lowMiss, highMiss], [low, high]] = [
      column.filter((_, row) => response[row] > 0),
      family.link === "log" ? column : column.filter((_, row) => response[row] < (trials?.[row] ?? top)),
      column,
    ].map(extent);
    return low < high && (highMiss <= lowHit || highHit <= lowMiss);
  };
  const names = coefficients.flatMap(({ name, fixed }, i) =>
    frame.linear[i] && fixed === undefined && separates(frame.linear[i]) ? [name] : [],
  );
  factors.forEach(({ label, levels }, factor) => {
    const others = frame.linear.filter((_, i) => {
      const { expression, indicators } = coefficients[i];
      return !expression && indicators?.length === 1 && indicators[0].factor === factor;
    });
    if (others.length > 1 && separates(response.map((_, row) => sum(others.map((column) => column![row])))))
      names.push(`${label}[${levels[0]}]`);
  });
  if (names.length === 0) return [];
  const message = `The outcome is separated by ${listOf(names)}: the data put no bound on the effect, so the prior decides its size.`;
  return [
    {
      code: "separation",
      message,
      suggestion: "Write a prior that you believe, such as normal(0, 1), or merge the level with another.",
    },
  ];
}
