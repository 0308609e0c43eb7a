import { fail } from "./diagnostics.ts";
import { type Distribution, distribution } from "./distributions.ts";
import { printNumber } from "./print.ts";
import type { Range } from "./ranges.ts";

/** One value for each input of a curve. */
export type Point = ArrayLike<number> & Iterable<number>;
/** By rows. */
export type Matrix = readonly (readonly number[])[];

/** One value of a prior's discrete hyperparameter. A saved fit keeps it, so `values` may depend on the data. */
export interface Form {
  /** Forms that share a name are reported together. */
  name: string;
  /** In proportion to its prior probability. */
  weight: number;
  values: readonly number[];
}

/** A prior's hyperparameters by name, other than its amplitude. */
export type Hyperparameters = Readonly<Record<string, number | readonly number[] | Form>>;

// Every structure describes a curve of amplitude 1. The library multiplies its variances by the amplitude.

/** A sum of fixed functions with independent normal weights. */
export interface BasisStructure<H = Hyperparameters> {
  kind: "basis";
  /** `Infinity` for a series whose variances decay, which is then cut where more terms would change nothing. */
  size: number;
  evaluate(x: Point, index: number): number;
  variance(index: number, hyper: H): number;
  /** Where the first input may lie. Rows outside get no prediction. */
  support?: readonly [number, number];
}

/** A Gaussian process. */
export interface KernelStructure<H = Hyperparameters> {
  kind: "kernel";
  covariance(a: Point, b: Point, hyper: H): number;
  /** A quicker way to the same, for work that is done once for some points. What it gives writes their covariances with `a`. */
  covariancesWith?(points: readonly Point[], hyper: H): (a: Point, covariances: Float64Array) => void;
  /** For a curve in one input that repeats. Its cost then does not grow with the number of periods. */
  period?: number;
}

/** A process in one input whose state is the curve's value and up to two derivatives, in that order. */
export interface MarkovStructure<H = Hyperparameters> {
  kind: "markov";
  /** The state's covariance at the smallest input. */
  start(hyper: H, firstGap: number): Matrix;
  /** Whether the start is left alone by the amplitude. */
  absoluteStart?: boolean;
  /** state(x + gap) = transition × state(x) + noise, with `noise` given as a covariance. */
  step(gap: number, hyper: H): { transition: Matrix; noise: Matrix };
  /**
   * For a prior that takes one step per distinct input, whatever the gap. Its curve is straight between inputs and
   * beyond them, and this gives the covariance that it gains at two distances past an end.
   */
  covarianceBeyond?(a: number, b: number, meanGap: number): number;
}

/** An independent effect for each label. */
export interface LabelStructure {
  kind: "labels";
}

/** What a prior is at one setting of its arguments. Its `kind` chooses the solver. */
export type Structure<H = Hyperparameters> =
  BasisStructure<H> | KernelStructure<H> | MarkovStructure<H> | LabelStructure;

/** A constant that a model may give a prior. */
export type ArgumentSpec = { required?: boolean } & (
  | { type: "number" | "integer"; default?: number; min?: number; max?: number; positive?: boolean }
  | { type: "choice"; of: readonly string[]; default?: string }
  | { type: "interval" }
);

export type ArgumentValue = number | string | readonly [number, number];
export type Arguments = Readonly<Record<string, ArgumentValue | undefined>>;

/** What a default prior may know of one input. */
export interface InputScale extends Range {
  /** The range, less any far tails. */
  spread: number;
  /** The spread, less any wide voids between clusters. */
  occupied: number;
  distinct: number;
  /** Between the two smallest values. */
  firstGap: number;
  /** Between neighbouring values, within any labels, from the least. */
  gaps: Float64Array;
  /** Of the distinct values. */
  quantile(probability: number): number;
}

/** What a prior's `structure` is made from. */
export interface PriorContext<A = Arguments, Input = Range> {
  args: A;
  inputs: readonly Input[];
  /** Of a constrained curve's spline. */
  knots?: readonly number[];
}

/** What a default prior may scale with. */
export interface DataScale<A = Arguments> extends PriorContext<A, InputScale> {
  /** The size of a large effect, in the curve's own units. */
  sd: number;
  /** Whether a coefficient, such as the intercept, can hold the curve's level. */
  centred: boolean;
}

/** A quantity that a model can fix, sample or set by empirical Bayes. */
export interface HyperparameterSpec<A = Arguments> {
  /** Whether each input has its own. The structure then gets an array. */
  perInput?: boolean;
  /** Left out, it is positive. */
  range?(data: DataScale<A>): Range;
  default(data: DataScale<A>, input: number): Distribution;
  /** The structure and any prior are for this power of it, with its sign. Both are then reported. */
  power?(args: A): number;
}

type ValueOf<S extends ArgumentSpec> = S extends { type: "choice" }
  ? string
  : S extends { type: "interval" }
    ? readonly [number, number]
    : number;

type ArgumentsOf<S extends Record<string, ArgumentSpec>> = {
  [Name in keyof S]: ValueOf<S[Name]> | (S[Name] extends { default: unknown } | { required: true } ? never : undefined);
};

type HyperparametersOf<S> = {
  [Name in keyof S]: S[Name] extends { perInput: true } ? readonly number[] : number;
} & { form: Form };

/** What `definePrior` takes. */
export interface PriorDefinition<A, H, ArgumentSpecs, HyperparameterSpecs> {
  name: string;
  /** The first argument, for priors that share a name: the `se` of `gp(se)`. */
  variant?: string;
  /** Whether the curve may have more than one input. */
  severalInputs?: boolean;
  /** Whether it stands for correlated errors, which are not centred and which questions leave out. */
  isErrors?: boolean;
  arguments?: ArgumentSpecs;
  /** Arguments that scale with the data, for a model that writes none of them and no hyperparameter. */
  defaultArguments?(data: DataScale<A>): Partial<A>;
  /** Says what is wrong with a combination of arguments, if anything. */
  check?(args: A): string | undefined;
  /** What the amplitude is called (`variance` otherwise), and a default prior for its square root. */
  amplitude?: { name?: string; defaultSd?(data: DataScale<A>): Distribution };
  hyperparameters?: HyperparameterSpecs;
  /** The values of a discrete hyperparameter, `form`, which the posterior averages over. The plainest comes first. */
  forms?(data: DataScale<A>): Form[];
  structure(context: PriorContext<A>): Structure<H>;
  /** The prior that takes its place where the data have more detail than a basis can hold. */
  finer?: Prior;
}

/** A prior on curves, as `definePrior` makes it. */
export type Prior = PriorDefinition<
  Arguments,
  Hyperparameters,
  Record<string, ArgumentSpec>,
  Record<string, HyperparameterSpec>
>;

/** How a model names the prior, and how a saved fit finds it again. */
export function keyOf({ name, variant }: Prior): string {
  return variant ? `${name}(${variant})` : name;
}

export function amplitudeNameOf(prior: Prior): string {
  return prior.amplitude?.name ?? "variance";
}

/** Checks that a prior has all its parts, for the option `priors`. Its `structure` is typed by the arguments and hyperparameters that it declares. */
export function definePrior<
  const ArgumentSpecs extends Record<string, ArgumentSpec>,
  const HyperparameterSpecs extends Record<string, HyperparameterSpec>,
>(
  definition: PriorDefinition<
    ArgumentsOf<ArgumentSpecs>,
    HyperparametersOf<HyperparameterSpecs>,
    ArgumentSpecs,
    HyperparameterSpecs
  >,
): Prior {
  const prior = definition as unknown as Prior;
  if (typeof prior?.name !== "string" || !/^[a-z]\w*$/i.test(prior.name)) {
    fail("plugin", "A prior needs a name made of letters, digits and underscores.");
  }
  const refuse = (fault: string) => fail("plugin", `The prior ${keyOf(prior)} ${fault}.`);
  if (typeof prior.structure !== "function") refuse("needs a structure() function");
  if (prior.forms && typeof prior.forms !== "function") refuse("must give its forms by a function, forms(data)");
  for (const [name, spec] of Object.entries(prior.arguments ?? {})) {
    if (!["number", "integer", "choice", "interval"].includes(spec?.type)) {
      refuse(`must give its argument ${name} a type: number, integer, choice or interval`);
    }
  }
  for (const [name, spec] of Object.entries(prior.hyperparameters ?? {})) {
    if (typeof spec?.default !== "function") refuse(`needs a default() for its hyperparameter ${name}`);
  }
  const names = [amplitudeNameOf(prior), "sd", ...Object.keys(prior.arguments ?? {})];
  names.push(...Object.keys(prior.hyperparameters ?? {}), ...(prior.forms ? ["form"] : []));
  const repeated = names.find((name, i) => names.indexOf(name) < i);
  if (repeated) refuse(`cannot take ${repeated} twice. The library supplies the amplitude and its sd`);
  return prior;
}

/** A lengthscale for each input. The default is wide, and keeps the scale within any clusters in reach. */
export const lengthscale = {
  perInput: true,
  default({ inputs }, input) {
    const { spread, occupied } = inputs[input];
    return distribution("lognormal", Math.log(0.3 * spread), Math.max(1, Math.log(spread / occupied) / 3));
  },
} as const satisfies HyperparameterSpec;

/** The squared distance between two points, in lengthscales. */
export function squaredDistance(a: Point, b: Point, lengthscales: readonly number[]): number {
  let total = 0;
  for (let i = 0; i < lengthscales.length; i++) {
    const distance = (a[i] - b[i]) / lengthscales[i];
    total += distance * distance;
  }
  return total;
}

/** Turns a flat list of a prior's hyperparameters, other than its amplitude, into what its structure takes. Any form's index is last. */
export function shapeNamer(
  { hyperparameters = {} }: Prior,
  inputs: number,
  forms?: readonly Form[],
): (values: readonly number[]) => Hyperparameters {
  const specs = Object.entries(hyperparameters);
  return (values) => {
    const named: Record<string, Hyperparameters[string]> = {};
    let at = 0;
    for (const [name, { perInput }] of specs) named[name] = perInput ? values.slice(at, (at += inputs)) : values[at++];
    if (forms) named.form = forms[values[at]];
    return named;
  };
}

/** Adds up the shares of the forms that have each name. */
export function sharesByName(forms: readonly Form[], shareOf: (index: number) => number): Record<string, number> {
  const shares = new Map<string, number>();
  forms.forEach(({ name }, index) => shares.set(name, (shares.get(name) ?? 0) + shareOf(index)));
  return Object.fromEntries(shares);
}

/** The name under which a power of a hyperparameter is sampled. */
export const nameOfPower = (name: string, power = 1) => (power === 1 ? name : `${name}^${printNumber(power)}`);
