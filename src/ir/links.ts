import { LOG_TWO_PI, logistic, normalCdf, normalQuantile } from "../math/special.ts";

export interface Link {
  /** From the mean of one trial to the linear predictor, and back. */
  of(mean: number): number;
  inverse(predictor: number): number;
}

/** A link for a probability, whose inverse is the distribution function of a latent variable. */
export interface LatentLink extends Link {
  /** 1 − inverse, without its rounding error. */
  upper(predictor: number): number;
  density(predictor: number): number;
  /** The slope of the density's log. */
  bend(predictor: number): number;
  /** Between these predictors, neither tail rounds to zero. */
  reach: readonly [number, number];
}

export const LATENT_LINKS = {
  logit: {
    of: (mean) => Math.log(mean / (1 - mean)),
    inverse: logistic,
    upper: (at) => logistic(-at),
    density: (at) => logistic(at) * logistic(-at),
    bend: (at) => -Math.tanh(at / 2),
    reach: [-690, 690],
  },
  probit: {
    of: normalQuantile,
    inverse: normalCdf,
    upper: (at) => normalCdf(-at),
    density: (at) => Math.exp(-(at * at + LOG_TWO_PI) / 2),
    bend: (at) => -at,
    reach: [-37, 37],
  },
  cloglog: {
    of: (mean) => Math.log(-Math.log1p(-mean)),
    inverse: (at) => -Math.expm1(-Math.exp(at)),
    upper: (at) => Math.exp(-Math.exp(at)),
    density: (at) => Math.exp(at - Math.exp(at)),
    bend: (at) => -Math.expm1(at),
    reach: [-690, 6.5],
  },
} satisfies Record<string, LatentLink>;

/** The name of a link function. */
export type LinkName = "identity" | "log" | "logit" | "probit" | "cloglog";

export const LINKS: Record<LinkName, Link> = {
  identity: { of: (mean) => mean, inverse: (predictor) => predictor },
  log: { of: Math.log, inverse: Math.exp },
  ...LATENT_LINKS,
};

export const LINK_NAMES = Object.keys(LINKS) as LinkName[];

export const isLatent = (link: LinkName): link is keyof typeof LATENT_LINKS => Object.hasOwn(LATENT_LINKS, link);
