import type { Prior } from "../ir/prior.ts";
import { fourier } from "./fourier.ts";
import { line } from "./line.ts";
import { squaredExponential } from "./squared-exponential.ts";
import { xprior } from "./xprior.ts";

/** The first is what `f` means when no prior is written. */
export const builtInPriors: readonly Prior[] = [squaredExponential, fourier, xprior, line];
