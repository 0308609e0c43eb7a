import { fail } from "../ir/diagnostics.ts";
import type { FamilyUse } from "../ir/design.ts";
import type { Family } from "../ir/family.ts";
import { bernoulli } from "./bernoulli.ts";
import { beta } from "./beta.ts";
import { binomial } from "./binomial.ts";
import { gamma } from "./gamma.ts";
import { gaussian } from "./gaussian.ts";
import { negativeBinomial } from "./negative-binomial.ts";
import { ordinal } from "./ordinal.ts";
import { poisson } from "./poisson.ts";
import { relink } from "./relink.ts";
import { sinhArcsinh } from "./sinh-arcsinh.ts";
import { student } from "./student.ts";
import { tweedie } from "./tweedie.ts";
import { zeroInflated } from "./zero-inflated.ts";

export { gaussian };

/** The built-in families' names. */
export type FamilyName =
  | "gaussian"
  | "student_t"
  | "sinh_arcsinh"
  | "gamma"
  | "tweedie"
  | "beta"
  | "bernoulli"
  | "binomial"
  | "ordinal"
  | "poisson"
  | "negative_binomial"
  | "zero_inflated_poisson"
  | "zero_inflated_negative_binomial";

/** The families that every model may name. */
export const builtInFamilies: readonly Family[] = [
  gaussian,
  student,
  sinhArcsinh,
  gamma,
  tweedie,
  beta,
  bernoulli,
  binomial,
  ordinal,
  poisson,
  negativeBinomial,
  zeroInflated(poisson),
  zeroInflated(negativeBinomial),
];

/** A family under its link, and for its levels. */
export function familyFrom({ family: name, link, levels }: FamilyUse, known: readonly Family[]): Family {
  const family = known.find((own) => own.name === name);
  if (!family) {
    const advice = "Supply it with the families option.";
    fail("missing-plugin", `This fit needs the family ${name}, which is not built in.`, undefined, advice);
  }
  return levels && family.forLevels
    ? family.forLevels(levels, link ?? family.link)
    : relink(family, link ?? family.link);
}
