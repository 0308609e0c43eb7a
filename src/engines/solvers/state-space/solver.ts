import { fail } from "../../../ir/diagnostics.ts";
import { type Hyperparameters, type MarkovStructure, type Matrix } from "../../../ir/prior.ts";
import { stateCovariance } from "../../../ir/structure.ts";
import { solveLower, solveUpper } from "../../../math/cholesky.ts";
import { PivotedCholesky } from "../../../math/pivoted-cholesky.ts";
import { addScaled, copy, indices } from "../../../math/vectors.ts";
import { Basis } from "../../statistics/basis.ts";
import { ofColumns, onePerSite } from "../../statistics/functions.ts";
import type { Sites } from "../../statistics/sites.ts";
import type { System } from "../../statistics/system.ts";
import {
  type StateSpaceModel,
  filterColumn,
  filterGains,
  forwardVariances,
  GAIN_SIZE,
  ORDER,
  recoverInnovations,
  runForward,
} from "./kalman.ts";
import { chordError, stepThrough } from "./cells.ts";
import { markovKnots } from "./knots.ts";
import { type DenseView, MOST_OMITTED, type Solver, type SolverMaker } from "../solver.ts";

/** The most numbers in a dense view, and the most columns. */
const VIEW_NUMBERS = 4_000_000;
const VIEW_RANK = 600;
/** Chains are kept for this many sites in all, and for no fewer shapes than a posterior usually spans. */
const KEPT_SITES = 1_000_000;
const KEPT_CHAINS = 14;

const remaining = new Float64Array(ORDER);

/** Writes vectors g with Σ g gᵀ = `covariance`, largest first, from vector `first` on. Returns how many. */
function writeLoadings(covariance: Matrix, loadings: Float64Array, first: number): number {
  const order = covariance.length;
  for (let i = 0; i < order; i++) remaining[i] = covariance[i][i];
  for (let count = 0; ; count++) {
    let pivot = -1;
    for (let i = 0; i < order; i++) {
      if (remaining[i] > 1e-14 * covariance[i][i] && (pivot < 0 || remaining[i] > remaining[pivot])) pivot = i;
    }
    if (pivot < 0) return count;
    const root = Math.sqrt(remaining[pivot]);
    for (let i = 0; i < order; i++) {
      let entry = covariance[i][pivot];
      for (let k = first; k < first + count; k++) entry -= loadings[ORDER * k + i] * loadings[ORDER * k + pivot];
      loadings[ORDER * (first + count) + i] = entry / root;
      remaining[i] -= (entry / root) ** 2;
    }
    remaining[pivot] = 0;
  }
}

/** Under `within=`, each label's first state owes nothing to the one before it. `origin` is where they all start. */
function chainOver(
  { coordinates: [inputs], labels, bends }: Sites,
  origin: number,
  order: number,
  structure: MarkovStructure,
  hyper: Hyperparameters,
): StateSpaceModel {
  const sites = inputs.length;
  const transitions = new Float64Array(ORDER * ORDER * sites);
  const loadings = new Float64Array(ORDER * order * sites);
  const firsts = new Int32Array(sites + 1);
  firsts[1] = order;
  let gap = NaN;
  let step!: ReturnType<MarkovStructure["step"]>;
  for (let site = 1; site < sites; site++) {
    if (labels && labels.ofSite[site] !== labels.ofSite[site - 1]) {
      const covariance = stateCovariance(structure, hyper, inputs[site] - origin);
      firsts[site + 1] = firsts[site] + writeLoadings(covariance, loadings, firsts[site]);
      continue;
    }
    if (bends) step = stepThrough(bends, inputs[site - 1], inputs[site], (own) => structure.step(own, hyper));
    else if (inputs[site] - inputs[site - 1] !== gap)
      step = structure.step((gap = inputs[site] - inputs[site - 1]), hyper);
    for (let i = 0; i < order; i++) {
      for (let j = 0; j < order; j++) transitions[ORDER * (ORDER * site + i) + j] = step.transition[i][j];
    }
    firsts[site + 1] = firsts[site] + writeLoadings(step.noise, loadings, firsts[site]);
  }
  return { sites, order, transitions, loadings, firsts };
}

/** A Markov prior, solved exactly in time linear in its sites. */
class StateSpaceSolver implements Solver {
  readonly coefficientCount: number;
  readonly innovationCount: number;
  readonly factorSize: number;
  readonly rank = 0;
  readonly omitted = 0;
  readonly unpenalised: number;
  readonly storage = {
    knots: (most: number, ratio: number) => {
      const { system, structure, basis } = this;
      const order = structure.covarianceBeyond ? 1 : this.coefficientCount / basis.size;
      const hyper = system.curves[basis.curve].nameShape(this.shape);
      const sums = system.sums[basis.curve];
      const sites =
        sums.sites.labels || sums.sites.chords
          ? indices(basis.size)
          : markovKnots(sums, structure, hyper, ratio, most / order);
      return { sites, inputs: sums.sites.coordinates[0], order };
    },
  };
  readonly errorPower: number;
  private view?: DenseView;

  constructor(
    private readonly system: System,
    readonly basis: Basis,
    readonly shape: readonly number[],
    private readonly start: Float64Array,
    private readonly structure: MarkovStructure,
    private readonly chain: () => StateSpaceModel,
    private tolerance: number,
  ) {
    const { sites, order, firsts } = chain();
    this.coefficientCount = sites * order;
    this.innovationCount = firsts[sites];
    this.factorSize = GAIN_SIZE * this.innovationCount;
    this.errorPower = Math.min(4, 2 * order - 1);
    this.unpenalised = structure.absoluteStart ? order - 1 : 0;
  }

  sharpen(tolerance: number): boolean {
    if (tolerance >= this.tolerance) return false;
    this.tolerance = tolerance / 2;
    const hadView = this.view !== undefined;
    this.view = undefined;
    return hadView;
  }

  interpolationError(): number {
    const { system, basis, structure, shape } = this;
    return chordError(system.sums[basis.curve], structure, system.curves[basis.curve].nameShape(shape));
  }

  factor(amplitudes: Float64Array, noise: number, gains: Float64Array): number {
    const scale = Math.sqrt(amplitudes[0] / noise);
    const { weights } = this.system.sums[this.basis.curve];
    const startScale = this.structure.absoluteStart ? noise ** -0.5 : scale;
    return filterGains(this.chain(), this.start, startScale, scale, weights, gains);
  }

  whiten(gains: Float64Array, products: Float64Array, start: number, whitened: Float64Array, to: number): void {
    filterColumn(this.chain(), gains, products, start, whitened, to);
  }

  colour(gains: Float64Array, innovations: Float64Array, start: number, coefficients: Float64Array): void {
    runForward(this.chain(), gains, innovations, start, coefficients);
  }

  uncolour(gains: Float64Array, states: Float64Array, innovations: Float64Array, start: number, normal: () => number) {
    recoverInnovations(this.chain(), gains, states, innovations, start, normal);
  }

  variances(gains: Float64Array): Float64Array {
    return forwardVariances(this.chain(), gains);
  }

  labelsOfInnovations(): Int32Array {
    const { firsts } = this.chain();
    const { labels } = this.system.sums[this.basis.curve].sites;
    const owners = new Int32Array(this.innovationCount);
    labels?.ofSite.forEach((label, site) => owners.fill(label, firsts[site], firsts[site + 1]));
    return owners;
  }

  dense(): DenseView {
    return (this.view ??= this.#asKernel());
  }

  /** The prior's covariance in low rank, after columns for a start that the amplitude leaves alone. */
  #asKernel(): DenseView {
    const { sites, order } = this.chain();
    const { curve } = this.basis;
    const absolute = this.structure.absoluteStart ? order : 0;
    const gains = new Float64Array(this.factorSize);
    const innovations = new Float64Array(this.innovationCount);
    const states = new Float64Array(this.coefficientCount);
    const masses = new Float64Array(sites);
    filterGains(this.chain(), this.start, +!absolute, 1, masses, gains);
    const variances = this.variances(gains);
    filterGains(this.chain(), this.start, 1, 1, masses, gains);

    /** The states' covariance with Σ mass × value over the pivots, plus the start's own columns. */
    const combine = (
      pivots: number[],
      atPivots: ArrayLike<number>,
      atStart: ArrayLike<number>,
      target: Float64Array,
    ) => {
      masses.fill(0);
      pivots.forEach((pivot, i) => (masses[pivot] = atPivots[i]));
      this.whiten(gains, masses, 0, innovations, 0);
      for (let i = 0; i < absolute; i++) innovations[i] = atStart[i] ?? 0;
      this.colour(gains, innovations, 0, target);
      return target;
    };
    const factor = new PivotedCholesky(variances, this.system.sums[curve].weights, (pivot) =>
      combine([pivot], [1], [], states).slice(0, sites),
    );
    factor.extend(Infinity, 0);
    const { tolerance } = this;
    factor.extend(Math.min(tolerance, MOST_OMITTED * factor.omitted), Math.min(VIEW_RANK, VIEW_NUMBERS / sites));
    const startColumns = Array.from({ length: absolute }, (_, i) =>
      combine([], [], [0, 0, 0].with(i, 1), states).slice(0, sites),
    );
    const triangle = factor.triangle();
    const rank = factor.pivots.length;
    return {
      basis: new Basis(this.system, curve, ofColumns([...startColumns, ...factor.columns])),
      absolute,
      complete: factor.omitted <= tolerance,
      remainderCount: innovations.length - absolute,
      expand: (weights, start, coefficients, sd, remainder) => {
        // Matheron's rule: a draw from the prior, corrected to pass through the pivots' values.
        for (let i = 0; i < innovations.length; i++) innovations[i] = i < absolute ? 0 : sd * remainder[i - absolute];
        this.colour(gains, innovations, 0, states);
        const atPivots = Float64Array.from(factor.pivots, (pivot) => -states[pivot]);
        solveLower(triangle, rank, atPivots);
        addScaled(atPivots, 0, weights, start + absolute, 1, rank);
        solveUpper(triangle, rank, atPivots);
        combine(factor.pivots, atPivots, weights.subarray(start), coefficients);
        addScaled(coefficients, 0, states, 0, 1, states.length);
      },
      restrict: (coefficients, weights, start, normal) => {
        if (absolute > 0) this.uncolour(gains, coefficients, innovations, 0, normal);
        const atPivots = Float64Array.from(factor.pivots, (pivot) =>
          startColumns.reduce((left, column, i) => left - innovations[i] * column[pivot], coefficients[pivot]),
        );
        solveLower(triangle, rank, atPivots);
        copy(weights, start, innovations, 0, absolute);
        weights.set(atPivots, start + absolute);
      },
    };
  }
}

export function stateSpaceSolvers(system: System, curve: number, structure: MarkovStructure): SolverMaker {
  const { sites } = system.sums[curve];
  const problem = system.curves[curve];
  const [inputs] = sites.coordinates;
  const [{ min, max }] = problem.scales;
  const basis = new Basis(system, curve, onePerSite(inputs.length));
  const meanGap = (max - min) / (inputs.length - 1);
  const [first, second] = sites.bends ?? inputs;
  const slots = new Map<string, { chain?: StateSpaceModel }>();
  const filled: { chain?: StateSpaceModel }[] = [];

  return (shape, tolerance) => {
    const hyper = problem.nameShape(shape);
    const covariance = sites.labels
      ? stateCovariance(structure, hyper, inputs[0] - min)
      : structure.start(hyper, second - first);
    if (!(covariance.length >= 1 && covariance.length <= ORDER)) {
      fail("prior", `The prior of ${problem.label} must have a Markov state of 1 to ${ORDER} numbers.`);
    }
    const start = new Float64Array(ORDER * ORDER);
    writeLoadings(covariance, start, 0);

    // Shapes that change only the start share one chain.
    const steps = JSON.stringify(
      sites.labels ? shape : [1e-3, 1, 1e3].map((gaps) => structure.step(gaps * meanGap, hyper)),
    );
    const slot = slots.get(steps) ?? {};
    slots.set(steps, slot);
    const chain = () => {
      if (slot.chain) return slot.chain;
      if (filled.push(slot) > Math.max(KEPT_CHAINS, KEPT_SITES / inputs.length)) filled.shift()!.chain = undefined;
      return (slot.chain = chainOver(sites, min, covariance.length, structure, hyper));
    };
    return new StateSpaceSolver(system, basis, shape, start, structure, chain, tolerance);
  };
}
