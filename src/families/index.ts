import type { Family } from "../ir/family.ts";
import { gaussian } from "./gaussian.ts";

export { gaussian };
export const FAMILIES: readonly Family[] = [gaussian];

export function familyNamed(name: string): Family {
  return FAMILIES.find((family) => family.name === name)!;
}
