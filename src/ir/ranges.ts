import { logistic } from "../math/special.ts";

/** The ends of an interval. */
export interface Range {
  min: number;
  max: number;
}

export const POSITIVE: Range = { min: 0, max: Infinity };

/** A one-to-one map from the whole line into a range. */
export interface Unbounding {
  valueAt(coordinate: number): number;
  coordinateOf(value: number): number;
  /** log |d value / d coordinate| */
  logSlope(coordinate: number): number;
}

/** A value at an end of its range is taken to lie this share inside it. */
const EDGE = 1e-15;

/** The identity, a log or a logit, for a range with no ends, a lower end or two. */
export function unbounding({ min, max }: Range): Unbounding {
  if (min === -Infinity) return { valueAt: (at) => at, coordinateOf: (value) => value, logSlope: () => 0 };
  if (max === Infinity)
    return {
      valueAt: (at) => min + Math.exp(at),
      coordinateOf: (value) => Math.log(value - min),
      logSlope: (at) => at,
    };
  return {
    valueAt: (at) => min + (max - min) * logistic(at),
    coordinateOf(value) {
      const share = Math.min(1 - EDGE, Math.max(EDGE, (value - min) / (max - min)));
      return Math.log(share / (1 - share));
    },
    logSlope: (at) => Math.log((max - min) * logistic(at) * logistic(-at)),
  };
}
