import type { Link } from "../ir/family.ts";
import { logistic } from "../math/special.ts";

export const identity: Link = { name: "identity", slopeAt: () => 1 };
export const log: Link = { name: "log", inverse: Math.exp, slopeAt: (mean) => mean };
export const logit: Link = { name: "logit", inverse: logistic, slopeAt: (mean) => mean * (1 - mean) };
