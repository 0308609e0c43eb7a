// Rewrites a fit from an earlier format as one in the next, with the same meaning.
import * as v from "valibot";
import { indices } from "../../math/vectors.ts";
import { encodeNumbers } from "./base64.ts";
import { doubles, index, lowerOf } from "./schema.ts";

const level = v.optional(v.object({ factor: index, level: index }));
const formatOne = v.looseObject({
  design: v.looseObject({
    columns: v.array(v.looseObject({ kind: v.string() })),
    factors: v.array(v.looseObject({ levels: v.array(v.string()) })),
    coefficients: v.array(v.looseObject({ indicator: level })),
    curves: v.array(v.looseObject({ label: v.string(), by: level })),
  }),
  posterior: v.looseObject({ curves: v.array(v.looseObject({ kind: v.string() })) }),
});
const siteDraws = v.looseObject({ sites: doubles, mean: doubles, variance: doubles, knots: doubles });

/** Format 1 held every input as a site, and draws at only those that were `knots`. */
function sitesFromKnots(curve: unknown): object {
  const { sites, mean, variance, knots, ...rest } = v.parse(siteDraws, curve);
  const { length } = sites;
  const states = indices(mean.length / length).flatMap((derivative) =>
    Array.from(knots, (knot) => mean[derivative * length + knot]),
  );
  const margins = {
    sites: encodeNumbers(sites),
    mean: encodeNumbers(mean.subarray(0, length)),
    variance: encodeNumbers(variance),
  };
  return {
    ...rest,
    sites: encodeNumbers(knots.map((knot) => sites[knot])),
    meanGap: (sites[length - 1] - sites[0]) / (length - 1),
    mean: encodeNumbers(Float64Array.from(states)),
    every: 1,
    margins: knots.length < length ? margins : undefined,
  };
}

function withLowerTriangles(curve: unknown): object {
  const { expansions, ...rest } = v.parse(
    v.looseObject({ expansions: v.array(v.looseObject({ triangle: doubles })) }),
    curve,
  );
  return { ...rest, expansions: expansions.map((own) => ({ ...own, triangle: encodeNumbers(lowerOf(own.triangle)) })) };
}

/** Its dates have no clock, so they stay in UTC, and its comparisons of labels stay exact. */
function fromFormatOne(saved: unknown): unknown {
  const { design, posterior, ...rest } = v.parse(formatOne, saved);
  const columns = design.columns.map((column) => (column.kind === "text" ? { ...column, keepsCase: true } : column));
  const curves = posterior.curves.map((curve) =>
    curve.kind === "sites" ? sitesFromKnots(curve) : curve.kind === "expansion" ? withLowerTriangles(curve) : curve,
  );
  const coefficients = design.coefficients.map(({ indicator, ...own }) => ({
    ...own,
    indicators: indicator && [indicator],
  }));
  const terms = design.curves.map(({ by, ...own }) => {
    const suffix = by ? `[${design.factors[by.factor].levels[by.level]}]` : "";
    return { ...own, by: by && { term: own.label.slice(0, -suffix.length), levels: [by] } };
  });
  return { ...rest, design: { ...design, columns, coefficients, curves: terms }, posterior: { ...posterior, curves } };
}

/** The first takes format 1 to format 2. Each throws if the fit is damaged. */
export const MIGRATIONS = [fromFormatOne];
