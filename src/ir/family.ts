import { fail, listOf, quote, suggest } from "./diagnostics.ts";
import { type Distribution, typicalOf } from "./distributions.ts";
import { LINK_NAMES, type LinkName, LINKS } from "./links.ts";
import { POSITIVE, type Range, unbounding, type Unbounding } from "./ranges.ts";

/** Values of a family's own parameters, in the order that it lists them. */
export type FamilyValues = ArrayLike<number> & Iterable<number>;

/** A function of one row: its response, linear predictor, and number of trials or weight. */
export type OfRow = (y: number, predictor: number, size: number, values: FamilyValues) => number;

/** Where the response lies, and how far it usually is from there, on the scale of the linear predictor. */
export interface ResponseScale {
  centre: number;
  sd: number;
}

/** One of a family's own parameters. */
export interface FamilyParameter {
  name: string;
  /** The name of its square root, which its default prior and any predictor are then for. */
  root?: string;
  /** Left out, it is positive. */
  range?: Range;
  default(scale: ResponseScale): Distribution;
  /** Whether it sets the noise's size, so that it is the one to model where that is uneven. */
  isSpread?: boolean;
  /** A usual size for an effect in a predictor of its own, which the default priors there scale with. */
  effectSize?: number;
}

/** One of an ordered response's levels, and how many fitted rows have it. */
export interface ResponseLevel {
  label: string;
  count: number;
}

/** How a response is distributed about its linear predictor. */
export interface Family {
  name: string;
  link: LinkName;
  /** Whether the response is a whole number from 0. */
  discrete: boolean;
  /** Where a continuous response lies. Left out, it is anywhere. `cdf` may have a jump at the lower end. */
  support?: Range;
  /** Whether the response is an event, which two labels may stand for. */
  isBinary?: boolean;
  /** Whether the density depends on y only through y − predictor, so that `logConstant` is free of it. */
  isLocation?: boolean;
  /** Where a row's size comes from. Otherwise it is 1. */
  size?: "trials" | "weights";
  parameters: readonly FamilyParameter[];
  /** What a response must be, if this one is not. Left out, it must be a count, or lie strictly inside `support`. */
  refuses?(y: number, size: number): string | undefined;
  /** The predictor that best suits a response alone, kept finite. */
  start(y: number, size: number): number;
  /** The terms of the log density that depend on the predictor. */
  logKernel: OfRow;
  /** Their sum over the rows, if there is a faster way than one by one. */
  sumKernel?(y: Float64Array, predictors: Float64Array): number;
  /** The other terms. */
  logConstant(y: number, size: number, values: FamilyValues): number;
  /** The log density's slope in the predictor, and minus its second derivative. */
  score: OfRow;
  information: OfRow;
  /** Something positive in its place, where the information can be negative. */
  positiveInformation?: OfRow;
  /** The expected response, where that is not the link's inverse times any trials. */
  mean?(predictor: number, size: number, values: FamilyValues): number;
  /** A response's variance, or something of that size where it has none. */
  variance(predictor: number, size: number, values: FamilyValues): number;
  /** P(Y ≤ y). With the density it is all that a censored row's likelihood needs. */
  cdf: OfRow;
  /** For a response of ordered levels: the family under a link, once they are known. Its y counts them from 0. */
  forLevels?(levels: readonly ResponseLevel[], link: LinkName): Family;
  /** Such a family's thresholds on the predictor, which are reported in place of its parameters and the intercept. */
  cuts?(values: FamilyValues): number[];
  /** For a family that was given another link, the one that was written. */
  natural?: Family;
}

const FUNCTIONS = ["start", "logKernel", "logConstant", "score", "information", "variance", "cdf"] as const;
const FIELDS = [
  ...FUNCTIONS,
  ..."name link discrete support isBinary isLocation size parameters refuses sumKernel positiveInformation mean forLevels cuts natural".split(
    " ",
  ),
];

/** Checks that a family has all its parts, for the option `families`. */
export function defineFamily(family: Family): Family {
  if (typeof family?.name !== "string" || !/^[a-z]\w*$/i.test(family.name))
    fail("plugin", "A family needs a name made of letters, digits and underscores.");
  const refuse = (fault: string) => fail("plugin", `The family ${family.name} ${fault}.`);
  if (!LINK_NAMES.includes(family.link)) refuse(`needs a link: ${listOf(LINK_NAMES, "or")}`);
  if (typeof family.discrete !== "boolean") refuse("must say whether it is discrete");
  const unknown = Object.keys(family).find((field) => !FIELDS.includes(field));
  if (unknown)
    fail("plugin", `A family has no field ${quote(unknown)}.`, undefined, suggest(unknown, FIELDS, "fields"));
  if (family.support && !(family.support.min < family.support.max))
    refuse("needs a min and a max in its support, either of which may be infinite");
  const missing = FUNCTIONS.filter((name) => typeof family[name] !== "function");
  if (missing.length > 0) refuse(`needs ${listOf(missing.map((name) => `${name}()`))}`);
  if (!Array.isArray(family.parameters as unknown)) refuse("needs a list of parameters, which may be empty");
  if (!family.parameters.every((own) => typeof own?.name === "string" && typeof own.default === "function"))
    refuse("needs a name and a default() for each parameter");
  return family;
}

/** What a response must be, if this one is not. */
export function refusalOf({ refuses, discrete, support }: Family, y: number, size: number): string | undefined {
  if (refuses) return refuses(y, size);
  if (discrete) return Number.isInteger(y) && y >= 0 ? undefined : "a count: a whole number, 0 or more";
  if (!support || (y > support.min && y < support.max)) return undefined;
  return support.max < Infinity ? `strictly between ${support.min} and ${support.max}` : `above ${support.min}`;
}

/** Between a parameter and a predictor of its own, which is on the log or logit scale of it or of its root. */
export function scaleOf({ root, range = POSITIVE }: FamilyParameter): Omit<Unbounding, "logSlope"> {
  const map = unbounding(range);
  if (!root) return map;
  const valueAt = (at: number) => {
    const own = map.valueAt(at);
    return own * own;
  };
  return { valueAt, coordinateOf: (value) => map.coordinateOf(Math.sqrt(value)) };
}

/** A parameter at the centre of its default prior. */
export function typicalParameter(parameter: FamilyParameter, scale: ResponseScale): number {
  return typicalOf(parameter.default(scale), parameter.range) ** (parameter.root ? 2 : 1);
}

/** From a row's predictor to its expected response. */
export function meanOf({ mean, link, size }: Family): NonNullable<Family["mean"]> {
  const { inverse } = LINKS[link];
  return mean ?? (size === "trials" ? (predictor, trials) => trials * inverse(predictor) : inverse);
}

/** P(Y ≤ y), but for a value with a probability of its own a random place within its step, which makes it uniform. */
export function placeOf({ discrete, support }: Family, cdf: (y: number) => number, y: number, uniform: () => number) {
  const upTo = cdf(y);
  if (!discrete && y !== support?.min) return upTo;
  const below = y > 0 && discrete ? cdf(y - 1) : 0;
  return below + uniform() * (upTo - below);
}

/** What each ordered level counts as in a mean: its own number if all have one, and otherwise its rank from 1. */
export function scoresOf(levels: readonly ResponseLevel[]): number[] {
  const numbers = levels.map(({ label }) => Number(label));
  return numbers.every((value, i) => value > (numbers[i - 1] ?? -Infinity)) ? numbers : levels.map((_, i) => i + 1);
}
