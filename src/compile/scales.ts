import type { InputScale, Range } from "../ir/prior.ts";
import { distinct } from "../math/distinct.ts";
import { quantileInPlace, sortedDistinct } from "../math/statistics.ts";

const SAMPLE = 20_000;
const GOLDEN = (Math.sqrt(5) - 1) / 2;

/** The width of the middle 80% of the values, scaled up to what it would be for evenly spread ones. */
function bulkWidth(values: Float64Array): number {
  return (quantileInPlace(values, 0.9) - quantileInPlace(values, 0.1)) / 0.8;
}

/** What a default prior may know of an input. A far-out value changes its range, and not its spread. */
export function inputScale(values: Float64Array, own: Float64Array, { min, max }: Range): InputScale {
  const sample =
    values.length <= SAMPLE
      ? values.slice()
      : new Float64Array(SAMPLE).map((_, i) => values[Math.floor(((i * GOLDEN) % 1) * values.length)]);
  let known: number | undefined;
  return {
    min,
    max,
    spread: Math.min(max - min, bulkWidth(sample) || bulkWidth(sortedDistinct(sample)) || Infinity),
    // Counting takes a sort, which few priors need.
    get distinct() {
      return (known ??= distinct(own).values.length);
    },
  };
}
