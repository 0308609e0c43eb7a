import * as v from "valibot";
import { array, optional, strictObject as object, string } from "valibot";
import { FAMILIES, familyNamed } from "../families/index.ts";
import { COLUMN_KINDS, type Design } from "../ir/design.ts";
import { fail } from "../ir/diagnostics.ts";
import { type Expression, OPERATORS, withoutSpans } from "../ir/model.ts";
import { type CurveDraws, PARAMETER_KINDS, type Posterior } from "../ir/posterior.ts";
import { KERNELS, METHODS, SMOOTHERS } from "../ir/smoothing.ts";
import { sum } from "../math/statistics.ts";
import { decodeNumbers, encodeNumbers } from "./base64.ts";
import type { FitRecord } from "./record.ts";

const FORMAT = "halfline-fit";
const FORMAT_VERSION = 1;

const number = v.pipe(v.number(), v.finite());
const index = v.pipe(v.number(), v.integer(), v.minValue(0));
const numbers = <T extends Float64Array | Float32Array>(type: { new (buffer: ArrayBuffer): T }) =>
  v.pipe(
    string(),
    v.transform((text) => new type(decodeNumbers(text))),
    v.check((values) => Number.isFinite(sum(values))),
  );
const doubles = numbers<Float64Array>(Float64Array);

const expression: v.GenericSchema<Expression> = v.lazy(() =>
  v.variant("kind", [
    object({ kind: v.literal("number"), value: number }),
    object({ kind: v.literal("string"), value: string() }),
    object({ kind: v.literal("name"), name: string() }),
    object({ kind: v.literal("negate"), operand: expression }),
    object({ kind: v.literal("binary"), operator: v.picklist(OPERATORS), left: expression, right: expression }),
    object({
      kind: v.literal("call"),
      name: string(),
      args: v.pipe(array(expression), v.minLength(1)),
      named: array(v.never()),
    }),
  ]),
);

const ranges = array(object({ min: number, max: number }));
const level = optional(object({ factor: index, level: index }));

const design = object({
  response: expression,
  outcome: expression,
  family: v.picklist(FAMILIES.map(({ name }) => name)),
  trials: optional(expression),
  event: optional(string()),
  columns: array(
    object({
      name: string(),
      kind: v.picklist(COLUMN_KINDS),
      reading: string(),
      typical: v.union([number, string()]),
      range: optional(v.tuple([number, number])),
    }),
  ),
  factors: array(object({ label: string(), expression, levels: array(string()) })),
  coefficients: array(
    object({
      name: string(),
      expression: optional(expression),
      indicator: level,
      fixed: optional(number),
      mean: optional(number),
    }),
  ),
  curves: array(
    object({
      label: string(),
      prior: string(),
      args: v.record(string(), v.union([number, string(), v.tuple([number, number])])),
      inputs: v.pipe(array(expression), v.minLength(1)),
      dates: array(v.boolean()),
      domain: ranges,
      range: ranges,
      period: optional(v.pipe(number, v.gtValue(0))),
      multiplier: optional(expression),
      by: level,
      factor: optional(index),
      meanGoesTo: array(object({ coefficient: index, sign: number })),
    }),
  ),
  offsets: array(expression),
  weights: optional(expression),
});

const drawn = { shapes: array(array(number)), shape: doubles, amplitude: doubles, centre: doubles };
const posterior = object({
  chains: v.pipe(index, v.minValue(1)),
  draws: v.pipe(index, v.minValue(1)),
  thin: index,
  coefficients: array(doubles),
  parameters: array(object({ name: string(), kind: v.picklist(PARAMETER_KINDS), values: doubles })),
  curves: array(
    v.variant("kind", [
      object({
        ...drawn,
        kind: v.literal("expansion"),
        expansions: array(object({ rank: index, pivots: array(array(number)), triangle: doubles })),
        weights: doubles,
      }),
      object({
        ...drawn,
        kind: v.literal("sites"),
        sites: doubles,
        mean: doubles,
        variance: doubles,
        knots: doubles,
        deviations: numbers<Float32Array>(Float32Array),
      }),
      object({
        kind: v.literal("smooth"),
        choice: object({ smoother: v.picklist(SMOOTHERS), kernel: v.picklist(KERNELS) }),
        h: v.pipe(number, v.gtValue(0)),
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
  ),
  edf: array(number),
  rmse: number,
  smoothing: optional(object({ method: v.picklist(METHODS), edf: number, gcv: number })),
});

const saved = v.object({
  model: string(),
  design,
  plan: object({
    priors: array(object({ name: string(), prior: string(), default: v.boolean() })),
    blocks: array(
      object({
        step: v.picklist(["conjugate", "slice", "empirical-bayes", "metropolis", "smoother"]),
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
  seed: index,
  level: v.pipe(number, v.gtValue(0), v.ltValue(1)),
  posterior,
  warnings: array(
    object({
      code: string(),
      message: string(),
      suggestion: optional(string()),
      span: optional(object({ start: index, end: index, line: index, column: index })),
    }),
  ),
});

const isIndexOf = (list: ArrayLike<unknown>) => (at: number) => Number.isInteger(at) && at >= 0 && at < list.length;

function curveIsWhole(curve: CurveDraws, total: number): boolean {
  if (curve.kind === "smooth") {
    const { sites, counts, partial, directions, moves, factors, centre } = curve;
    return (
      [counts, partial, ...directions, ...moves].every(({ length }) => length === sites.length && length > 1) &&
      [centre, ...factors].every(({ length }) => length === total) &&
      [directions, moves].every(({ length }) => length === factors.length)
    );
  }
  const { shapes, shape, amplitude, centre } = curve;
  if (![shape, amplitude, centre].every(({ length }) => length === total) || !shape.every(isIndexOf(shapes)))
    return false;
  if (curve.kind === "expansion") {
    const { expansions, weights } = curve;
    const whole = expansions.every(
      ({ rank, pivots, triangle }) => triangle.length === pivots.length ** 2 && [0, rank].includes(pivots.length),
    );
    return (
      whole && expansions.length === shapes.length && weights.length === sum(shape.map((at) => expansions[at].rank))
    );
  }
  const { sites, mean, variance, knots, deviations } = curve;
  const order = mean.length / sites.length;
  return (
    [1, 2, 3].includes(order) &&
    variance.length === sites.length &&
    knots.every(isIndexOf(sites)) &&
    deviations.length === total * order * knots.length
  );
}

/** Whether the parts fit each other, which a schema cannot say. */
function isWhole({ family, coefficients, curves, factors }: Design, draws: Posterior): boolean {
  const total = draws.chains * draws.draws;
  const levels = [...coefficients.map(({ indicator }) => indicator), ...curves.map(({ by }) => by)];
  return (
    draws.coefficients.length === coefficients.filter(({ fixed }) => fixed === undefined).length &&
    draws.coefficients.every(({ length }) => length === total) &&
    draws.parameters.every(({ kind, values }) => values.length === (kind === "sampled" ? total : 1)) &&
    familyNamed(family).parameters.every(({ name }, i) => draws.parameters[i]?.name === name) &&
    levels.every((used) => !used || used.level < factors[used.factor]?.levels.length) &&
    [draws.curves, draws.edf].every(({ length }) => length === curves.length) &&
    draws.curves.every((curve) => curveIsWhole(curve, total)) &&
    curves.every(
      ({ inputs, dates, domain, range, factor, meanGoesTo }) =>
        [dates, domain, range].every(({ length }) => length === inputs.length) &&
        (factor === undefined || factors[factor]?.levels.length === range[0].max + 1) &&
        meanGoesTo.every(({ coefficient }) => coefficient < coefficients.length),
    )
  );
}

function encode(value: unknown): unknown {
  if (value instanceof Float64Array || value instanceof Float32Array) return encodeNumbers(value);
  if (Array.isArray(value)) return value.map(encode);
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, encode(inner)]));
}

/** `plugins` names the priors that must be supplied to open the fit again. */
export function toSaved(record: FitRecord, plugins: string[]): object {
  return {
    format: FORMAT,
    version: FORMAT_VERSION,
    plugins,
    ...record,
    design: withoutSpans(record.design),
    posterior: encode(record.posterior),
  };
}

function damaged(fault: string): never {
  fail("damaged-fit", `This saved fit is damaged: ${fault}.`, undefined, "Fit the model again with --save.");
}

export function fromSaved(input: unknown): FitRecord {
  let parsed = input;
  try {
    if (typeof input === "string") parsed = JSON.parse(input.replace(/^\ufeff/, ""));
  } catch {
    if ((input as string).slice(0, 100).includes(FORMAT)) damaged("it is cut short, or is not valid JSON");
  }
  if (!v.is(v.object({ format: v.literal(FORMAT), version: v.pipe(index, v.minValue(1)) }), parsed)) {
    fail(
      "not-a-fit",
      "This is not a saved fit.",
      undefined,
      "Make one with --save, or JSON.stringify(result). What --json prints is only a summary.",
    );
  }
  if (parsed.version > FORMAT_VERSION) {
    const message = `This fit is in format ${parsed.version}, and this halfline reads formats up to ${FORMAT_VERSION}.`;
    fail("newer-format", message, undefined, "Upgrade to a newer version of halfline.");
  }
  let result: v.SafeParseResult<typeof saved>;
  try {
    result = v.safeParse(saved, parsed, { abortEarly: true });
  } catch {
    damaged("its draws or expressions cannot be decoded");
  }
  if (!result.success) damaged(`${v.getDotPath(result.issues[0])} is missing or wrong`);
  if (!isWhole(result.output.design, result.output.posterior)) damaged("its parts do not match each other");
  return result.output;
}
