import type { Family } from "./family.ts";
import type { Prior } from "./prior.ts";

/** The priors and families that a model can name: the built-in ones, and any plugins. */
export interface Library {
  priors: readonly Prior[];
  families: readonly Family[];
}
