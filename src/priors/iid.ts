import { definePrior } from "../ir/prior.ts";

/** A random intercept for each label. */
export const iid = definePrior({ name: "iid", structure: () => ({ kind: "labels" }) });
