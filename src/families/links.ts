import type { Link } from "../ir/family.ts";
import { logistic } from "../math/special.ts";

/** From the linear predictor to the mean of one trial. The identity needs nothing. */
export const INVERSE_LINKS: Record<Link, ((predictor: number) => number) | undefined> = {
  identity: undefined,
  logit: logistic,
  log: Math.exp,
};
