// P(y ≤ k) = F(cut[k] − predictor). The cut nearest the median is held at 0 and an intercept takes its place, since that
// is drawn with the other terms. The gaps between cuts are the family's parameters.
import { distribution } from "../ir/distributions.ts";
import { defineFamily, type Family, type FamilyValues, type ResponseLevel, scoresOf } from "../ir/family.ts";
import { isLatent, LATENT_LINKS, type LinkName } from "../ir/links.ts";
import { sum } from "../math/statistics.ts";

const gap = { name: "gap", default: () => distribution("half_t", 3, 2.5) };
/** A level's probability is kept from rounding to zero. */
const LEAST_CHANCE = 1e-300;

function forLevels(levels: readonly ResponseLevel[], link: LinkName): Family {
  const { of, inverse, upper, density, bend } = LATENT_LINKS[isLatent(link) ? link : "logit"];
  const last = levels.length - 1;
  const scores = scoresOf(levels);
  const counts = levels.map(({ count }) => count + 0.5);
  const shares = counts.slice(0, last).map((_, k) => sum(counts.slice(0, k + 1)) / sum(counts));
  const distances = shares.map((share) => Math.abs(share - 0.5));
  const anchor = distances.indexOf(Math.min(...distances));

  const cutAt = (k: number, gaps: FamilyValues) => {
    let cut = 0;
    for (let i = anchor; i < k; i++) cut += gaps[i];
    for (let i = k; i < anchor; i++) cut -= gaps[i];
    return cut;
  };
  const cdf = (y: number, predictor: number, gaps: FamilyValues) =>
    y >= last ? 1 : inverse(cutAt(y, gaps) - predictor);
  const chance = (y: number, predictor: number, gaps: FamilyValues) => {
    if (y === 0) return inverse(cutAt(0, gaps) - predictor) + LEAST_CHANCE;
    const low = cutAt(y - 1, gaps) - predictor;
    if (y === last) return upper(low) + LEAST_CHANCE;
    const high = low + gaps[y - 1];
    return (low > 0 ? upper(low) - upper(high) : inverse(high) - inverse(low)) + LEAST_CHANCE;
  };
  /** A function's rise across a level, over the level's probability. */
  const rise = (along: (at: number) => number, y: number, predictor: number, gaps: FamilyValues) =>
    ((y < last ? along(cutAt(y, gaps) - predictor) : 0) - (y > 0 ? along(cutAt(y - 1, gaps) - predictor) : 0)) /
    chance(y, predictor, gaps);
  const slopeOfDensity = (at: number) => density(at) * bend(at) || 0;
  const moment = (power: number, predictor: number, gaps: FamilyValues) =>
    scores.reduce((total, score, y) => total + score ** power * chance(y, predictor, gaps), 0);

  return defineFamily({
    name: "ordinal",
    link,
    discrete: true,
    parameters: levels.slice(2).map((_, k) => ({ ...gap, name: `gap[${k + 1}]` })),
    start: (y) => of((shares[y] ?? 1) - counts[y] / sum(counts) / 2) - of(shares[anchor]),
    logKernel: (y, predictor, _size, gaps) => Math.log(chance(y, predictor, gaps)),
    logConstant: () => 0,
    score: (y, predictor, _size, gaps) => -rise(density, y, predictor, gaps),
    information: (y, predictor, _size, gaps) =>
      Math.max(0, rise(density, y, predictor, gaps) ** 2 - rise(slopeOfDensity, y, predictor, gaps)),
    mean: (predictor, _size, gaps) => moment(1, predictor, gaps),
    variance: (predictor, _size, gaps) => Math.max(0, moment(2, predictor, gaps) - moment(1, predictor, gaps) ** 2),
    cdf: (y, predictor, _size, gaps) => cdf(y, predictor, gaps),
    cuts: (gaps) => shares.map((_, k) => cutAt(k, gaps)),
    forLevels,
  });
}

const THREE_LEVELS = ["1", "2", "3"].map((label) => ({ label, count: 1 }));

/** Until the data are seen, it has one gap to stand for them all. */
export const ordinal = defineFamily({ ...forLevels(THREE_LEVELS, "logit"), parameters: [gap] });
