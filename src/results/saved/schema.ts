import * as v from "valibot";
import { array, optional, strictObject as object, string } from "valibot";
import { isTimezone } from "../../data/clock.ts";
import type { Code } from "../../ir/codes.ts";
import { CONSTRAINTS } from "../../ir/constraint.ts";
import { COLUMN_KINDS, DATE_ORDERS } from "../../ir/design.ts";
import { LINK_NAMES } from "../../ir/links.ts";
import { type Expression, OPERATORS } from "../../ir/model.ts";
import { rowsOfSites, rowsOfWeights } from "../../ir/packed.ts";
import { type CurveDraws, PARAMETER_KINDS } from "../../ir/posterior.ts";
import { KERNELS, METHODS, SMOOTHERS } from "../../ir/smoothing.ts";
import { unpack } from "../../math/packing.ts";
import { sum } from "../../math/statistics.ts";
import { decodeNumbers } from "./base64.ts";

const numberWhere = (holds: (value: number) => boolean) =>
  v.custom<number>((value) => Number.isFinite(value) && holds(value as number));
const number = numberWhere(() => true);
const positive = numberWhere((value) => value > 0);
export const index = numberWhere((value) => Number.isInteger(value) && value >= 0);
export const fromOne = numberWhere((value) => Number.isInteger(value) && value > 0);
const listOf = <Item extends v.GenericSchema>(item: Item, least = 1) =>
  v.pipe(
    array(item),
    v.check((items) => items.length >= least),
  );
const numbers = <T extends Float64Array | Float32Array | Uint8Array>(type: { new (buffer: ArrayBuffer): T }) =>
  v.pipe(
    string(),
    v.transform((text) => new type(decodeNumbers(text))),
    v.check((values) => Number.isFinite(sum(values))),
  );
export const doubles = numbers<Float64Array>(Float64Array);

const expression: v.GenericSchema<Expression> = v.lazy(() =>
  v.variant("kind", [
    object({ kind: v.literal("number"), value: number }),
    object({ kind: v.literal("string"), value: string() }),
    object({ kind: v.literal("name"), name: string() }),
    object({ kind: v.literal("negate"), operand: expression }),
    object({ kind: v.literal("combination"), items: listOf(expression) }),
    object({ kind: v.literal("binary"), operator: v.picklist(OPERATORS), left: expression, right: expression }),
    object({
      kind: v.literal("call"),
      name: string(),
      args: listOf(expression),
      named: array(v.never()),
    }),
  ]),
);

const ranges = array(object({ min: number, max: number }));
const levels = listOf(object({ factor: index, level: index }));
const product = { name: string(), expression: optional(expression), indicators: optional(levels) };
const decimal = optional(v.picklist([".", ","]));
const lowerTerm = { curves: listOf(index), amount: number };

const design = object({
  response: expression,
  outcome: expression,
  family: string(),
  link: optional(v.picklist(LINK_NAMES)),
  levels: optional(listOf(object({ label: string(), count: index }), 2)),
  trials: optional(expression),
  event: optional(string()),
  columns: array(
    object({
      name: string(),
      kind: v.picklist(COLUMN_KINDS),
      reading: string(),
      typical: v.union([number, string()]),
      range: optional(v.tuple([number, number])),
      clock: optional(object({ timezone: optional(v.pipe(string(), v.check(isTimezone))), offset: number })),
      decimal,
      unit: optional(string()),
      dates: optional(v.picklist(DATE_ORDERS)),
      keepsCase: optional(v.boolean()),
    }),
  ),
  factors: array(
    object({ label: string(), expression, levels: array(string()), determines: optional(array(string())) }),
  ),
  coefficients: array(
    object({
      ...product,
      parameter: optional(index),
      fixed: optional(number),
      mean: optional(number),
      overlaps: optional(array(number)),
      lower: optional(array(object({ ...lowerTerm, input: index, shift: number, power: index, mean: number }))),
    }),
  ),
  curves: array(
    object({
      label: string(),
      parameter: optional(index),
      prior: string(),
      args: v.record(string(), v.union([number, string(), v.tuple([number, number])])),
      forms: optional(array(object({ name: string(), weight: number, values: array(number) }))),
      inputs: listOf(expression),
      dates: array(v.boolean()),
      domain: ranges,
      range: ranges,
      period: optional(positive),
      constrained: optional(
        object({
          constraints: array(v.picklist(CONSTRAINTS)),
          knots: v.pipe(
            listOf(number, 2),
            v.check((knots) => knots.every((knot, i) => !(knot <= knots[i - 1]))),
          ),
        }),
      ),
      multiplier: optional(expression),
      lower: optional(array(object(lowerTerm))),
      indicators: optional(levels),
      by: optional(object({ term: string(), levels })),
      factor: optional(index),
      effect: optional(object({ group: string(), column: string(), place: index, width: index })),
      within: optional(index),
      isErrors: optional(v.boolean()),
      meanGoesTo: array(object({ coefficient: index, sign: number })),
    }),
  ),
  emptyCells: optional(array(object({ ...product, indicators: levels }))),
  offsets: array(expression),
  weights: optional(expression),
  missing: optional(array(string())),
  guessed: optional(object({ encoding: optional(string()), decimal })),
});

/** A triangular factor is saved without the zeros above its diagonal. */
export const lowerOf = (square: Float64Array, size = Math.sqrt(square.length)) =>
  square.filter((_, at) => at % size <= at / size);

function squareOf(lower: Float64Array): Float64Array {
  const size = (Math.sqrt(1 + 8 * lower.length) - 1) / 2;
  const square = new Float64Array(size * size);
  for (let row = 0, from = 0; row < size; row++) square.set(lower.subarray(from, (from += row + 1)), row * size);
  return square;
}

const drawn = {
  shapes: array(array(number)),
  shape: doubles,
  amplitude: doubles,
  centre: doubles,
  overall: optional(doubles),
  packed: optional(object({ steps: doubles, slopes: doubles, codes: numbers<Uint8Array>(Uint8Array) })),
};
const expansions = array(
  object({ rank: index, pivots: array(array(number)), triangle: v.pipe(doubles, v.transform(squareOf)) }),
);
const singles = numbers<Float32Array>(Float32Array);
const posterior = object({
  chains: fromOne,
  draws: fromOne,
  thin: index,
  coefficients: array(doubles),
  parameters: array(object({ name: string(), kind: v.picklist(PARAMETER_KINDS), values: doubles })),
  curves: array(
    v.pipe(
      v.variant("kind", [
        object({
          ...drawn,
          kind: v.literal("expansion"),
          expansions,
          weights: optional(doubles),
        }),
        object({
          ...drawn,
          kind: v.literal("grouped"),
          expansions: array(expansions),
          weights: singles,
          every: fromOne,
        }),
        object({
          ...drawn,
          kind: v.literal("sites"),
          sites: doubles,
          meanGap: number,
          bends: optional(doubles),
          mean: doubles,
          every: fromOne,
          margins: optional(object({ sites: doubles, mean: doubles, variance: doubles })),
          deviations: optional(singles),
          starts: optional(doubles),
          shares: optional(array(number)),
        }),
        object({
          kind: v.literal("smooth"),
          choice: object({ smoother: v.picklist(SMOOTHERS), kernel: v.picklist(KERNELS) }),
          h: positive,
          sites: doubles,
          counts: doubles,
          partial: doubles,
          directions: array(doubles),
          moves: array(doubles),
          factors: array(doubles),
          noise: number,
          centre: doubles,
        }),
      ]),
      v.transform((curve): CurveDraws => {
        if (curve.kind === "expansion")
          return { ...curve, weights: curve.weights ?? unpack(curve.packed!, rowsOfWeights(curve), Float64Array) };
        if (curve.kind !== "sites") return curve;
        return { ...curve, deviations: curve.deviations ?? unpack(curve.packed!, rowsOfSites(curve), Float32Array) };
      }),
    ),
  ),
  edf: array(number),
  rmse: number,
  smoothing: optional(object({ method: v.picklist(METHODS), edf: number, gcv: number })),
});

export const saved = v.object({
  model: string(),
  design,
  plan: object({
    approximations: optional(array(string())),
    priors: array(object({ name: string(), prior: string(), default: v.boolean() })),
    blocks: array(
      object({
        step: v.picklist(["conjugate", "slice", "empirical-bayes", "metropolis", "hamiltonian", "smoother"]),
        parameters: array(string()),
        method: string(),
      }),
    ),
  }),
  rows: object({
    used: index,
    dropped: index,
    reasons: array(object({ reason: string(), count: index, rows: array(index) })),
  }),
  probes: optional(v.record(string(), array(v.nullable(number)))),
  seed: index,
  level: numberWhere((level) => level > 0 && level < 1),
  posterior,
  warnings: array(
    object({
      code: v.custom<Code>((code) => typeof code === "string"),
      message: string(),
      suggestion: optional(string()),
      span: optional(object({ start: index, end: index, line: index, column: index })),
    }),
  ),
});
