import { fail } from "../ir/diagnostics.ts";
import { type Family, meanOf, refusalOf, scaleOf, typicalParameter } from "../ir/family.ts";
import { printNumber } from "../ir/print.ts";
import { unbounding } from "../ir/ranges.ts";
import { invertCdf } from "../math/special.ts";
import { sum } from "../math/statistics.ts";
import { indices } from "../math/vectors.ts";
import { libraryFrom } from "./library.ts";

/** What `checkFamily` found. */
export interface FamilyReport {
  /** How many settings of the predictor and the parameters were tried. */
  settings: number;
  /** The largest relative error in each function. */
  errors: Record<string, number>;
}

/** Each setting moves the predictor, and each parameter's log or logit in turn, this far from typical. */
const MOVES = [0, -0.7, 0.9];
const PROBABILITIES = [0.02, 0.3, 0.6, 0.97];
/** Sums and integrals leave out this much at each end. */
const FAR = 1e-9;
const STEP = 1e-3;
const PANELS = 4000;
const TOLERANCE = 1e-3;
const LEVELS = [5, 1, 12, 7].map((count, i) => ({ label: String(i + 1), count }));

interface Setting {
  predictor: number;
  size: number;
  values: number[];
}

function settingsOf({ parameters, size }: Family): Setting[] {
  const usual = parameters.map((own) => scaleOf(own).coordinateOf(typicalParameter(own, { centre: 0, sd: 1 })));
  return MOVES.flatMap((predictor, turn) =>
    indices(Math.max(1, parameters.length)).map((moved) => ({
      predictor,
      size: size && turn > 0 ? 3 : 1,
      values: parameters.map((own, i) => scaleOf(own).valueAt(usual[i] + (i === moved ? MOVES.at(-turn)! / 2 : 0))),
    })),
  );
}

/** A function's value beside what the density says that it should be, and the size that a difference is judged by. */
type Comparison = [name: string, y: number | undefined, got: number, wanted: number, size: number];

function compareAt(family: Family, { predictor, size, values }: Setting): Comparison[] {
  const { discrete, support = { min: -Infinity, max: Infinity } } = family;
  const map = unbounding(support);
  const cdf = (y: number) => (discrete && y < 0 ? 0 : family.cdf(y, predictor, size, values));
  const kernel = (y: number, move = 0) => family.logKernel(y, predictor + move, size, values);
  const density = (y: number) => Math.exp(kernel(y) + family.logConstant(y, size, values));
  const atom = !discrete && support.min > -Infinity && !refusalOf(family, support.min, size) ? density(support.min) : 0;
  // Under sinh, even steps reach far into heavy tails and stay close in the middle.
  const valueAt = (at: number) => map.valueAt(Math.sinh(at));
  const placeOf = (share: number) =>
    discrete
      ? invertCdf(cdf, share, 1, 1, 1)
      : invertCdf((at) => cdf(valueAt(at)), atom + (1 - atom) * share, 0, 1, 1e-9);
  /** The sum or the integral of `of` times the density, up to a place. */
  const expectation = (of: (y: number) => number, end: number) => {
    if (discrete) return sum(indices(Math.min(end, 1e6) + 1).map((y) => of(y) * density(y)));
    const start = placeOf(FAR);
    const width = (end - start) / PANELS;
    const heights = indices(PANELS).map((i) => {
      const at = start + (i + 0.5) * width;
      return of(valueAt(at)) * density(valueAt(at)) * Math.exp(map.logSlope(Math.sinh(at))) * Math.cosh(at);
    });
    return width * sum(heights) + (atom && atom * of(support.min));
  };
  const atQuantiles = PROBABILITIES.map(placeOf).flatMap((place): Comparison[] => {
    const y = discrete ? place : valueAt(place);
    const [below, here, above] = [-STEP, 0, STEP].map((move) => kernel(y, move));
    const score = (above - below) / (2 * STEP);
    const information = (2 * here - above - below) / STEP ** 2;
    const positive = (family.positiveInformation ?? family.information)(y, predictor, size, values);
    return [
      ["cdf", y, cdf(y), expectation(() => 1, place), 1],
      ["score", y, family.score(y, predictor, size, values), score, 1 + Math.abs(score)],
      ["information", y, family.information(y, predictor, size, values), information, 1 + Math.abs(information)],
      ["positiveInformation", y, positive, Math.max(0, positive), 1],
    ];
  });
  const end = placeOf(1 - FAR);
  const mean = expectation((y) => y + (family.cuts ? 1 : 0), end);
  return [...atQuantiles, ["mean", undefined, meanOf(family)(predictor, size, values), mean, 1 + Math.abs(mean)]];
}

/**
 * Tests a family against its own density: the score and information against its differences, and the distribution
 * function and mean against its sum or integral. It throws a `HalflineError` that says what failed.
 */
export function checkFamily(definition: Family): FamilyReport {
  libraryFrom({ families: [definition] });
  const family = definition.forLevels?.(LEVELS, definition.link) ?? definition;
  const [settings, errors] = [settingsOf(family), {} as Record<string, number>];
  for (const setting of settings) {
    for (const [name, y, got, wanted, size] of compareAt(family, setting)) {
      errors[name] = Math.max(errors[name] ?? 0, Math.abs(got - wanted) / size);
      if (errors[name] < TOLERANCE) continue;
      const place = [
        ...(y === undefined ? [] : [`y = ${printNumber(y)}`]),
        `predictor = ${setting.predictor}`,
        ...family.parameters.map((own, i) => `${own.name} = ${printNumber(setting.values[i])}`),
      ];
      const fault =
        name === "positiveInformation"
          ? `the information is ${printNumber(got)}, so it needs a positiveInformation() that is never negative`
          : `${name} gives ${printNumber(got, 6)}, and the density implies ${printNumber(wanted, 6)}`;
      fail("plugin-check", `The family ${family.name} fails its check: at ${place.join(", ")}, ${fault}.`);
    }
  }
  return { settings: settings.length, errors };
}
