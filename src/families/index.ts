import type { Family } from "../ir/family.ts";
import { bernoulli } from "./bernoulli.ts";
import { binomial } from "./binomial.ts";
import { gaussian } from "./gaussian.ts";
import { negativeBinomial } from "./negative-binomial.ts";
import { poisson } from "./poisson.ts";
import { student } from "./student.ts";

export { gaussian };
export const FAMILIES: readonly Family[] = [gaussian, student, bernoulli, binomial, poisson, negativeBinomial];

export function familyNamed(name: string): Family {
  return FAMILIES.find((family) => family.name === name)!;
}
