// A family under another link is the same family at h(η), so its derivatives follow by the chain rule.
import { type Family, meanOf, type OfRow } from "../ir/family.ts";
import { isLatent, LATENT_LINKS, type LatentLink, type LinkName, LINKS } from "../ir/links.ts";

/** h, with its first and second derivatives. */
type Change = Record<"value" | "slope" | "curvature", (predictor: number) => number>;

function toLogit({ inverse, upper, density, bend, reach: [least, most] }: LatentLink): Change {
  const within = (of: (at: number) => number) => (at: number) => of(Math.max(least, Math.min(most, at)));
  const slope = (at: number) => density(at) / (inverse(at) * upper(at));
  return {
    value: within((at) => Math.log(inverse(at) / upper(at))),
    slope: within(slope),
    curvature: within((at) => slope(at) * (bend(at) - (upper(at) - inverse(at)) * slope(at))),
  };
}

/** The links that a family can take, its own first. Others would let a mean leave its range. */
export function linksOf({ link }: Family): LinkName[] {
  return link === "logit" ? [link, "probit", "cloglog"] : link === "identity" ? [link, "log"] : [link];
}

/** A response that a log link cannot reach starts from this mean. */
const LEAST_MEAN = 1e-100;

export function relink(natural: Family, link: LinkName): Family {
  if (link === natural.link) return natural;
  const { value, slope, curvature } = isLatent(link)
    ? toLogit(LATENT_LINKS[link])
    : { value: Math.exp, slope: Math.exp, curvature: Math.exp };
  const moved =
    (of: OfRow): OfRow =>
    (y, at, size, values) =>
      of(y, value(at), size, values);
  const [score, own, positive] = [
    natural.score,
    natural.information,
    natural.positiveInformation ?? natural.information,
  ].map(moved);
  const information: OfRow = (y, at, size, values) =>
    own(y, at, size, values) * slope(at) ** 2 - score(y, at, size, values) * curvature(at);
  const mean = meanOf(natural);
  return {
    ...natural,
    natural,
    link,
    isLocation: false,
    sumKernel: undefined,
    start: (y, size) => LINKS[link].of(Math.max(LEAST_MEAN, LINKS[natural.link].inverse(natural.start(y, size)))),
    logKernel: moved(natural.logKernel),
    score: (y, at, size, values) => score(y, at, size, values) * slope(at),
    information,
    positiveInformation: (y, at, size, values) =>
      Math.max(positive(y, at, size, values) * slope(at) ** 2, information(y, at, size, values)),
    mean: natural.mean && ((at, size, values) => mean(value(at), size, values)),
    variance: (at, size, values) => natural.variance(value(at), size, values),
    cdf: moved(natural.cdf),
  };
}
