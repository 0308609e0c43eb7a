// Where fresh draws fail, the true posterior may lie well to one side of the working one. Pilot runs fit the steps to it.
import type { Step } from "../../ir/plan.ts";
import { Random } from "../../math/random.ts";
import { mean, sum, variance } from "../../math/statistics.ts";
import { addColumnProducts } from "../../math/vectors.ts";
import { CurveSlice, type GridComponent } from "../steps/collapsed-slice.ts";
import type { Place } from "../steps/pseudo-target.ts";
import type { Chain, Sampler } from "../steps/sampler.ts";
import type { Work } from "../work.ts";

const [FIRST_SWEEPS, SECOND_SWEEPS] = [60, 100];
/** A chain leans out of a grid if it spends more than this share of its sweeps on the outskirts. */
const MOST_OUTSKIRTS = 0.15;
/** Below this rank, a curve's deviates mean much the same at neighbouring shapes as they stand. */
const LEAST_COUPLED_RANK = 24;
/** A pilot is short, so a pseudo-target moves only this share of the way to its mean. */
const TRUST = 0.8;
const TILTING_ROUNDS = 8;
/** The family's parameters follow if they have this many times their conditional variance, and that adds under the second figure to the work. */
const [LEAST_VARIANCE_RATIO, MOST_FOLLOWING_WORK] = [2, 0.3];
/** With less acceptance than this, they are too far from normal to follow a path. */
const LEAST_FOLLOWED = 0.5;

type Transport = Extract<Step, { kind: "transport" }>;

const isMain = (step: Step) => (step.kind === "transport" || step.kind === "hamiltonian") && step.chance === 1;
const sliceOf = ({ predictors }: Sampler, { block, curve }: Transport) => predictors[block.predictor].slices[curve];

/** The sampler with other components for one transport's pseudo-target. */
function withComponents(sampler: Sampler, step: Transport, components: readonly GridComponent[]): Sampler {
  const [tuned, slice] = [sampler.predictors[step.block.predictor], sliceOf(sampler, step)];
  const centre = tuned.centre.clone();
  const { solver } = components[slice.indexIn(centre)];
  if (solver !== centre.solvers[step.curve]) {
    const vectors = solver.eigenbasis!.vectors;
    addColumnProducts(centre.curves[step.curve].fill(0), 0, vectors, tuned.centre.curves[step.curve], 0);
    centre.solvers[step.curve] = solver;
  }
  const slices = tuned.slices.with(step.curve, new CurveSlice(slice, components));
  return sampler.with(sampler.steps, sampler.predictors.with(step.block.predictor, { ...tuned, centre, slices }));
}

/** Diagonalises a large curve's solvers, so that a `Coupling` can carry it between its shapes. */
function* coupled(sampler: Sampler, step: Transport): Work<Sampler> {
  const { blocks, centre } = sampler.predictors[step.block.predictor];
  const { components } = sliceOf(sampler, step).pseudoTarget;
  const { rank, basis } = centre.solvers[step.curve];
  const isFocus = blocks.find(({ members }) => members === step.block.curves)!.focus.curves[0] === step.curve;
  if (!isFocus || !basis.columns || rank < LEAST_COUPLED_RANK || components.length < 2 || sampler.approximation)
    return sampler;
  const diagonal: GridComponent[] = [];
  for (const own of components) yield void diagonal.push({ ...own, solver: own.solver.diagonalised!() });
  return withComponents(sampler, step, diagonal);
}

/** Moves a pseudo-target towards the mean of some places: its coordinates by a shift, and its grid by an exponential tilt. */
function tilted({ pseudoTarget: { components }, space }: CurveSlice, places: readonly Place[]): GridComponent[] {
  let weights = components.map(({ weight }) => weight);
  const meanOf = (values: number[]) => sum(values.map((value, i) => value * weights[i])) / sum(weights);
  const axes = space.shape.map((_, axis) => {
    const along = components.map(({ position }) => position[axis]);
    return { along, wanted: TRUST * mean(places.map(({ index }) => along[index])) + (1 - TRUST) * meanOf(along) };
  });
  for (let round = 0; round < TILTING_ROUNDS; round++) {
    for (const { along, wanted } of axes) {
      const centre = meanOf(along);
      const spread = meanOf(along.map((at) => (at - centre) ** 2));
      // A Newton step, which is kept short where the mean has far to go.
      const slope = (wanted - centre) / (spread + (wanted - centre) ** 2) || 0;
      weights = weights.map((weight, i) => weight * Math.exp(slope * (along[i] - centre)));
    }
  }
  const shifts = components[0].at.map((_, i) => mean(places.map(({ index, at }) => at[i] - components[index].at[i])));
  return components.map((own, k) => ({
    ...own,
    weight: weights[k],
    at: own.at.map((at, i) => at + TRUST * shifts[i]),
  }));
}

/** What some sweeps of a chain show. */
function* pilot(sampler: Sampler, chain: Chain, transports: readonly Transport[], sweeps: number) {
  const seen = { places: transports.map((): Place[] => []), parameters: [] as number[][], accepted: [] as number[] };
  for (let sweep = 0; sweep < sweeps; sweep++) {
    const chances = chain.sweep();
    transports.forEach((step, i) =>
      seen.places[i].push(sliceOf(sampler, step).placeIn(chain.states[step.block.predictor])),
    );
    seen.parameters.push(sampler.family!.likelihood.coordinates.read(chain.parameters!));
    sampler.steps.forEach(
      (step, i) => step.kind === "hamiltonian" && isMain(step) && seen.accepted.push(chances[i] as number),
    );
    yield;
  }
  return seen;
}

/** Steps in turn are slow where the predictors nearly decide the family's first parameter, as short detail decides a dispersion. */
function followedIfWorthwhile(sampler: Sampler, parameters: readonly number[][]): Sampler {
  const { conditional, lean } = sampler.family!;
  const isDecided = variance(parameters.map(([first]) => first)) > LEAST_VARIANCE_RATIO * conditional.sd[0] ** 2;
  if (!isDecided || lean || sampler.predictors.length > 1) return sampler;
  const steps = sampler.steps.map((step) => (isMain(step) ? { ...step, isFollowed: true } : step));
  if (sampler.with(steps).work > (1 + MOST_FOLLOWING_WORK) * sampler.work) return sampler;
  // A path changes |z|² only as far as fresh momenta do, and with the parameters following it has further to go.
  return sampler.with([...steps.filter((step) => step.kind === "hamiltonian" && isMain(step)), ...steps]);
}

/** It gives nothing if the posterior leans out of a grid that `mayDeepen`. */
export function* tuneTransports(first: Sampler, mayDeepen: boolean): Work<Sampler | undefined> {
  const transports = first.steps.filter((step): step is Transport => step.kind === "transport" && isMain(step));
  if (transports.length === 0) return first;
  let sampler = first;
  for (const step of transports) sampler = yield* coupled(sampler, step);
  const random = new Random(0, "outskirts");
  const chain = sampler.start(random);
  const early = yield* pilot(sampler, chain, transports, FIRST_SWEEPS);
  const leansOut = (step: Transport, i: number) =>
    early.places[i].filter((place) => sliceOf(sampler, step).isOnOutskirts(place)).length >
    MOST_OUTSKIRTS * FIRST_SWEEPS;
  if (mayDeepen && transports.some(leansOut)) return undefined;

  const followed = followedIfWorthwhile(sampler, early.parameters);
  const isCoupled = ({ block, curve }: Transport) => chain.states[block.predictor].solvers[curve].eigenbasis;
  if (followed === sampler && !transports.some(isCoupled)) return sampler;
  const continued = followed.continueFrom(chain.states, random, chain.parameters);
  const late = yield* pilot(followed, continued, transports, SECOND_SWEEPS);
  return transports.reduce(
    (own, step, i) =>
      isCoupled(step)
        ? withComponents(own, step, tilted(sliceOf(own, step), [...early.places[i], ...late.places[i]]))
        : own,
    mean(late.accepted) >= LEAST_FOLLOWED ? followed : sampler,
  );
}
