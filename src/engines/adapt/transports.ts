// Where fresh draws fail, the true posterior may be wider than the working one and to one side. Pilots fit the transport steps to it.
import { LIMITS } from "../../ir/limits.ts";
import type { Step } from "../../ir/plan.ts";
import { Random } from "../../math/random.ts";
import { sum } from "../../math/statistics.ts";
import { addColumnProducts } from "../../math/vectors.ts";
import { CurveSlice, type GridComponent } from "../steps/collapsed-slice.ts";
import type { Place } from "../steps/pseudo-target.ts";
import type { Chain, Sampler } from "../steps/sampler.ts";
import { SpreadAxis } from "../steps/spread-axis.ts";
import type { Work } from "../work.ts";
import { extended, tilted } from "./refitting.ts";

const FIRST_SWEEPS = 60;
const SECOND_SWEEPS = 100;
/** A chain leans out of a grid if it spends more than this share of its sweeps on the outskirts. */
const MOST_OUTSKIRTS = 0.15;
/** Below this rank, a curve's deviates mean much the same at neighbouring shapes as they stand. */
const LEAST_COUPLED_RANK = 24;
/** Diagonalising copies each basis, and may take this many numbers. */
const MOST_COPIED = LIMITS.numbers / 4;
/** A spread moves with the curves if the rows' information goes with at least this power of it. */
const LEAST_POWER = 0.1;

type Transport = Extract<Step, { kind: "transport" }>;

const sliceOf = ({ predictors }: Sampler, { block, curve }: Transport) => predictors[block.predictor].slices[curve];

/** The sampler with another slice for one transport. Its centre takes that slice's solver. */
function withSlice(sampler: Sampler, { block: { predictor }, curve }: Transport, slice: CurveSlice): Sampler {
  const tuned = sampler.predictors[predictor];
  const centre = tuned.centre.clone();
  const { solver } = slice.pseudoTarget.components[tuned.slices[curve].indexIn(centre)];
  const weights = centre.curves[curve].slice();
  if (solver !== centre.solvers[curve])
    addColumnProducts(centre.curves[curve].fill(0), 0, solver.eigenbasis!.vectors, weights, 0);
  centre.solvers[curve] = solver;
  return sampler.with(
    sampler.steps,
    sampler.predictors.with(predictor, { ...tuned, centre, slices: tuned.slices.with(curve, slice) }),
  );
}

/** Diagonalises a large curve's solvers, so that a `Coupling` can carry it between its shapes. */
function* coupled(sampler: Sampler, step: Transport): Work<Sampler> {
  const { centre, system } = sampler.predictors[step.block.predictor];
  const slice = sliceOf(sampler, step);
  const { components } = slice.pseudoTarget;
  const { rank, basis } = centre.solvers[step.curve];
  const isFocus = sampler.blockOf(step.block).focus.curves[0] === step.curve;
  const numbers = sum(components.map(({ solver }) => solver.rank * system.sums[step.curve].sites.count));
  const pays = isFocus && rank >= LEAST_COUPLED_RANK && components.length > 1;
  if (!pays || !basis.columns || numbers > MOST_COPIED || sampler.approximation) return sampler;
  const diagonal: GridComponent[] = [];
  for (const own of components) yield void diagonal.push({ ...own, solver: own.solver.diagonalised!() });
  return withSlice(sampler, step, new CurveSlice(slice, diagonal));
}

/** The axis of the family's spread, which trades against the curves as a Gaussian's σ² does. */
function spreadOf({ family, predictors }: Sampler, { rows }: Chain): SpreadAxis | undefined {
  const { likelihood, pseudoTarget, centre, lean } = family!;
  const {
    axes: [axis],
    places: [place],
  } = likelihood.coordinates;
  const [sd] = pseudoTarget.components[0].sd;
  // The intercept's lean and a constrained curve's moves take the working likelihood as fixed.
  if (!likelihood.problem.family.parameters[place]?.isSpread || lean || predictors[0].constrained.length > 0)
    return undefined;
  const reference = axis.coordinateOf(centre[place]);
  const [above, below] = [sd, -sd].map((move) => {
    const parameters = centre.with(place, axis.valueAt(reference + move));
    return sum(likelihood.information({ predictors: rows!.predictors, parameters }, 0).positive);
  });
  const slope = Math.log(below / above) / (2 * sd);
  return Math.abs(slope) > LEAST_POWER ? new SpreadAxis(axis.hyper, place, reference, slope) : undefined;
}

/** It gives nothing if the posterior leans out of a grid that `mayDeepen`. */
export function* tuneTransports(first: Sampler, mayDeepen: boolean): Work<Sampler | undefined> {
  const transports = first.steps.filter((step): step is Transport => step.kind === "transport" && step.chance === 1);
  if (transports.length === 0) return first;
  let base = first;
  for (const step of transports) base = yield* coupled(base, step);
  const slices = transports.map((step) => sliceOf(base, step));
  const places = slices.map((): Place[] => []);
  const spreads: number[] = [];
  function* watch(chain: Chain, sweeps: number): Work<void> {
    for (let sweep = 0; sweep < sweeps; sweep++) {
      yield void chain.sweep();
      transports.forEach(({ block }, i) => places[i].push(slices[i].placeIn(chain.states[block.predictor])));
      spreads.push(base.family!.likelihood.coordinates.read(chain.parameters!)[0]);
    }
  }

  const random = new Random(0, "outskirts");
  const chain = base.start(random);
  yield* watch(chain, FIRST_SWEEPS);
  const outside = slices.map((slice, i) => places[i].filter((place) => slice.isOnOutskirts(place)).length);
  if (mayDeepen && Math.max(...outside) > MOST_OUTSKIRTS * FIRST_SWEEPS) return undefined;

  const spread = spreadOf(base, chain);
  const isCoupled = slices.map(({ pseudoTarget }) => pseudoTarget.components[0].solver.eigenbasis !== undefined);
  if (!spread && !isCoupled.includes(true)) return base;
  // A narrow block's marginal likelihood leaves out a term in σ².
  const carriers: Step[] = transports.filter(({ block }) => spread && block.predictor === 0 && !block.isNarrow);
  const steps = base.steps.map((step) => (carriers.includes(step) ? { ...step, spread: spread!.hyper.name } : step));
  const refitted = () =>
    transports.reduce(
      (sampler, step, i) => {
        const slice = isCoupled[i] ? tilted(slices[i], places[i]) : slices[i];
        return withSlice(sampler, step, carriers.includes(step) ? extended(slice, spread!, places[i], spreads) : slice);
      },
      base.with(steps, base.predictors, { ...base.family!, spread }),
    );
  yield* watch(refitted().continueFrom(chain.states, random, chain.parameters), SECOND_SWEEPS);
  return refitted();
}
