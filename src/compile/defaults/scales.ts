// The sizes that default priors scale with. A few far-out values must not set them.
import { gaussian } from "../../families/index.ts";
import { fail } from "../../ir/diagnostics.ts";
import { type Family, type FamilyParameter, type ResponseScale, scaleOf, typicalParameter } from "../../ir/family.ts";
import type { InputScale } from "../../ir/prior.ts";
import type { Range } from "../../ir/ranges.ts";
import { distinct } from "../../math/distinct.ts";
import { orderBy } from "../../math/ranks.ts";
import {
  extent,
  lastAtMost,
  mean,
  quantileInPlace,
  quantileOfSorted,
  sampleOf,
  sortedDistinct,
  sum,
  variance,
} from "../../math/statistics.ts";
import { concatenate } from "../../math/vectors.ts";

/** Quantiles come from this many values. */
const SAMPLE = 5000;
/** The width of a normal distribution's middle 80%, in sds. */
const NORMAL_BULK = 2.563;
/** A gap this many times those round it lies between clusters. Among evenly random inputs, about one in 10⁵ does. */
const VOID = 50;
/** Clusters matter once they fill less than this share of the spread. */
const CLUSTERED = 0.1;

const bulkOf = (values: Float64Array) => [quantileInPlace(values, 0.1), quantileInPlace(values, 0.9)];

/** The width of the middle 80% of the values, scaled up to what it would be for evenly spread ones. */
function bulkWidth(values: Float64Array): number {
  const [low, high] = bulkOf(values);
  return (high - low) / 0.8;
}

/** The same for sorted distinct values, without any voids between clusters. */
function occupiedWidth(sorted: Float64Array): number {
  const gaps = sorted.subarray(1).map((value, i) => value - sorted[i]);
  const [from, to] = bulkOf(sorted.slice()).map((end) => lastAtMost(sorted, end));
  const usual = quantileInPlace(gaps.slice(), 0.5);
  const isVoid = (at: number) =>
    gaps[at] > VOID * usual && gaps[at] > VOID * quantileInPlace(gaps.slice(Math.max(0, at - 5), at + 6), 0.5);
  return sum(gaps.map((gap, at) => (at < from || at > to || isVoid(at) ? 0 : gap))) / 0.8;
}

/** The gaps between neighbouring distinct values, within any labels, from the least. */
function gapsOf(values: Float64Array, labels: Float64Array | undefined): Float64Array {
  const order = orderBy(labels ? [labels, values] : [values]);
  const gaps = Float64Array.from(order.subarray(1), (row, i) =>
    labels?.[row] === labels?.[order[i]] ? values[row] - values[order[i]] : 0,
  );
  return gaps.filter(Boolean).sort();
}

/** What a default prior may know of the input in a curve's own rows. */
export function inputScale(values: Float64Array, { min, max }: Range, labels?: Float64Array): InputScale {
  const sample = sampleOf(values, SAMPLE);
  const sorted = sortedDistinct(sample);
  const spread = Math.min(max - min, bulkWidth(sample) || bulkWidth(sorted.slice()) || Infinity);
  const occupied = (sorted.length > 2 && occupiedWidth(sorted)) || spread;
  let [known, gaps, withEnds]: (Float64Array | undefined)[] = [];
  // These take a sort of all the rows, which few priors need.
  const all = () => (known ??= distinct(values).values);
  return {
    min,
    max,
    spread,
    occupied: occupied < CLUSTERED * spread ? occupied : spread,
    quantile(probability) {
      const ends = (withEnds ??= sortedDistinct(concatenate([sorted, Float64Array.from(extent(values))])));
      return quantileOfSorted(ends, probability);
    },
    get distinct() {
      return all().length;
    },
    get firstGap() {
      return all()[1] - all()[0];
    },
    get gaps() {
      return (gaps ??= gapsOf(values, labels));
    },
  };
}

/** The root mean square of a curve's multiplier or, if that is less, the size of nine in ten that are not zero. */
export function multiplierSize(multiplier: Float64Array): number {
  const sizes = sampleOf(multiplier, SAMPLE).map(Math.abs).filter(Boolean);
  return Math.min(Math.sqrt(variance(multiplier, 0)), quantileInPlace(sizes, 0.9) || Infinity) || 1;
}

export interface Observed {
  family: Family;
  response: Float64Array;
  /** Each row's trials or weight. */
  sizes?: Float64Array;
  offset?: Float64Array;
}

/** Effects on a log or logit scale are seldom expected to be smaller than this. */
const LEAST_LINK_SD = 0.6;

/** The rows' own predictors, less any offset. A continuous response of 0 has no log, and is left out. */
function linked({ family, response, sizes, offset }: Observed): Float64Array {
  const own = family.link === "identity" ? response : response.map((y, row) => family.start(y, sizes?.[row] ?? 1));
  const net = offset ? own.map((value, row) => value - offset[row]) : own;
  return family.link === "log" && !family.discrete ? net.filter((_, row) => response[row] > 0) : net;
}

function overallLevel({ family, response, sizes, offset }: Observed, average: number): number {
  if (family.link === "log") {
    const exposure = offset ? sum(offset.map(Math.exp)) : response.length;
    return Math.log(sum(response.map((y) => Math.max(0, y))) / exposure);
  }
  if (!family.isBinary && family.size !== "trials") return average;
  return family.start(sum(response), sizes ? sum(sizes) : response.length) - (offset ? mean(offset) : 0);
}

function unchecked(observed: Observed, centred: boolean): ResponseScale {
  const { family, response } = observed;
  const net = linked(observed);
  const average = mean(net);
  const sd = Math.sqrt(variance(net, centred ? average : 0));
  if (family.link !== "identity") return { centre: overallLevel(observed, average), sd: Math.max(LEAST_LINK_SD, sd) };
  if (family === gaussian) return { centre: average, sd: sd || Math.sqrt(variance(response)) };
  const sample = sampleOf(net, SAMPLE);
  const [low, high] = bulkOf(sample);
  const median = quantileInPlace(sample, 0.5);
  const bulk = Math.hypot((high - low) / NORMAL_BULK, centred ? 0 : median);
  return { centre: median, sd: bulk || sd || Math.sqrt(variance(response)) };
}

export function responseScale(observed: Observed, centred: boolean): ResponseScale {
  const { centre, sd } = unchecked(observed, centred);
  if (sd > 1e-60 && sd < 1e60 && Number.isFinite(centre)) return { centre: centred ? centre : 0, sd };
  const advice =
    observed.family.link === "log" ? "An offset is on the log scale: offset(log(exposure))." : "Change its units.";
  fail("limit", "The response, less any offset, is too large or too small to compute with.", undefined, advice);
}

/** What the family's parameters scale with: the response under the family's own link, in a row of the mean weight. */
export function noiseScale({ family, response, sizes }: Observed, ofMean: ResponseScale): ResponseScale {
  const { centre, sd } =
    family.natural && family.parameters.length > 0
      ? responseScale({ family: family.natural, response, sizes }, true)
      : ofMean;
  return { centre, sd: sd * Math.sqrt(sizes && family.size === "weights" ? mean(sizes) : 1) };
}

/** The same for a parameter's own predictor, which is centred where the parameter's default prior is. */
export function parameterScale(parameter: FamilyParameter, noise: ResponseScale, offset?: Float64Array): ResponseScale {
  const level = scaleOf(parameter).coordinateOf(typicalParameter(parameter, noise));
  return { centre: level - (offset ? mean(offset) : 0), sd: parameter.effectSize ?? LEAST_LINK_SD };
}
