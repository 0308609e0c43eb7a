import type { Prior } from "../ir/prior.ts";
import { adaptive } from "./adaptive.ts";
import { ar1 } from "./ar1.ts";
import { fourier } from "./fourier.ts";
import { iid } from "./iid.ts";
import { line } from "./line.ts";
import { materns } from "./matern.ts";
import { periodic } from "./periodic.ts";
import { squaredExponential } from "./squared-exponential.ts";
import { xprior } from "./xprior.ts";

/** Of priors that share a name, the first is what the name alone means. */
export const builtInPriors: readonly Prior[] = Object.freeze([
  squaredExponential,
  adaptive,
  ...materns,
  periodic,
  fourier,
  xprior,
  iid,
  ar1,
  line,
]);
