// The order in which a curve's draws are packed.
import type { Row } from "../math/packing.ts";
import { indices } from "../math/vectors.ts";
import type { ExpansionDraws, SiteDraws } from "./posterior.ts";

/** Each function of each shape is a quantity. */
export function rowsOfWeights({ expansions, shape }: Pick<ExpansionDraws, "expansions" | "shape">): Row[] {
  let end = 0;
  const rows = expansions.map(({ rank }) => ({ first: (end += rank) - rank, places: indices(rank) }));
  return Array.from(shape, (own) => rows[own]);
}

/** The whole state at one site comes before the next site's. */
export function rowsOfSites({
  sites,
  mean,
  shape,
  every,
}: Pick<SiteDraws, "sites" | "mean" | "shape" | "every">): Row[] {
  const order = mean.length / sites.length;
  const places = new Int32Array(mean.length).map((_, i) => (i % order) * sites.length + Math.floor(i / order));
  return indices(Math.ceil(shape.length / every)).map(() => ({ first: 0, places }));
}
