// The ways in which a basis's functions are given at a curve's sites.
import { SHORT_SPAN, type Span } from "../../math/pivoted-cholesky.ts";
import { mean, sum } from "../../math/statistics.ts";
import { addColumnProducts, addCombination, addScaled, concatenate, copy, dot } from "../../math/vectors.ts";
import type { Labels } from "./sites.ts";

export interface Functions {
  size: number;
  /** Their values, if they are few and each may be non-zero at any site. */
  columns?: readonly Float64Array[];
  /** Outside these the columns are 0. They are given only if they are short. */
  spans?: readonly Span[];
  /** target += scale × the functions' products with a vector that has a number for each site */
  project(target: Float64Array, start: number, atSites: Float64Array, from: number, scale: number): void;
  /** Sets `values` to the curve that has these coefficients. */
  combine(coefficients: Float64Array, values: Float64Array): void;
}

export function onePerSite(sites: number): Functions {
  return {
    size: sites,
    project: (target, start, atSites, from, scale) => addScaled(target, start, atSites, from, scale, sites),
    combine: (coefficients, values) => copy(values, 0, coefficients, 0, sites),
  };
}

export function ofColumns(columns: readonly Float64Array[], spans?: readonly Span[]): Functions {
  const areShort = spans && mean(spans.map(([from, to]) => to - from)) < SHORT_SPAN * columns[0]?.length;
  return {
    size: columns.length,
    columns,
    spans: areShort ? [...spans] : undefined,
    project: (target, start, atSites, from, scale) => addColumnProducts(target, start, columns, atSites, from, scale),
    combine: (coefficients, values) => addCombination(values.fill(0), columns, coefficients),
  };
}

/** Each column within each label. The first column's coefficients come first. */
export function withinLabels(columns: readonly Float64Array[], { count, ofSite }: Labels): Functions {
  return {
    size: columns.length * count,
    project(target, start, atSites, from, scale) {
      for (let i = 0, first = start; i < columns.length; i++, first += count) {
        const column = columns[i];
        for (let site = 0; site < ofSite.length; site++)
          target[first + ofSite[site]] += scale * column[site] * atSites[from + site];
      }
    },
    combine(coefficients, values) {
      values.fill(0);
      for (let i = 0, first = 0; i < columns.length; i++, first += count) {
        const column = columns[i];
        for (let site = 0; site < ofSite.length; site++)
          values[site] += column[site] * coefficients[first + ofSite[site]];
      }
    },
  };
}

/** Functions that each lie on one label's run of sites. The first label's coefficients come first. */
export function inRuns(runs: readonly (readonly Float64Array[])[], starts: readonly number[]): Functions {
  const values = concatenate(runs.flat());
  const ranks = runs.map(({ length }) => length);
  return {
    size: sum(ranks),
    project(target, start, atSites, from, scale) {
      for (let run = 0, at = 0, to = start; run < ranks.length; run++) {
        const length = starts[run + 1] - starts[run];
        for (let i = 0; i < ranks[run]; i++, at += length)
          target[to++] += scale * dot(values, at, atSites, from + starts[run], length);
      }
    },
    combine(coefficients, atSites) {
      atSites.fill(0);
      for (let run = 0, at = 0, from = 0; run < ranks.length; run++) {
        const length = starts[run + 1] - starts[run];
        for (let i = 0; i < ranks[run]; i++, at += length)
          addScaled(atSites, starts[run], values, at, coefficients[from++], length);
      }
    },
  };
}
