import type { Prior } from "../ir/prior.ts";
import { ar1 } from "./ar1.ts";
import { fourier } from "./fourier.ts";
import { iid } from "./iid.ts";
import { line } from "./line.ts";
import { materns } from "./matern.ts";
import { periodic } from "./periodic.ts";
import { squaredExponential } from "./squared-exponential.ts";
import { xprior } from "./xprior.ts";

/** The first is what `f` means when no prior is written. */
export const builtInPriors: readonly Prior[] = Object.freeze([
  squaredExponential,
  ...materns,
  periodic,
  fourier,
  xprior,
  iid,
  ar1,
  line,
]);
