import { LIMITS } from "../../ir/limits.ts";
import { allowForSkew, findMode, type Mode, type Spread, type Start } from "../../math/mode.ts";
import { extent, logSumExp } from "../../math/statistics.ts";
import type { Block } from "../blocks/block.ts";
import type { State } from "../blocks/state.ts";
import type { Solver } from "../solvers/solver.ts";
import type { Work } from "../work.ts";
import type { Space } from "./space.ts";

/** One point of the grid over a curve's shape, with σ² and the amplitude at their best there. */
export interface GridPoint {
  position: number[];
  /** It may be let go once the point is out of the posterior. */
  solver?: Solver;
  /** Its solver's. */
  rank: number;
  logPrior: number;
  mode: Mode;
  /** The normal distribution that covers the density best, which is off the mode if that is skewed. */
  spread: Spread;
  /** The log of the posterior mass here or, for empirical Bayes, of the height. */
  score: number;
  /** `Space.highRatio` here. */
  ratio: number;
}

export type LiveGridPoint = Required<GridPoint>;

export interface Precision {
  /** How many degrees of freedom a basis may leave out. */
  omission: number;
  /** The least gain in log density that is worth a step. */
  gain: number;
  /** Points whose score is this far behind the best are left out of the posterior. */
  depth: number;
  maximising: boolean;
}

/** Logs of amplitudes to try, from the prior's centre. An exact solver can be trusted with the second list too. */
const AMPLITUDE_SHIFTS = [-12, -8, -4, 0, 4, 8, 12, 17];
const VAST_SHIFTS = [22, 28, 35, 43];
/** No search starts further below the centre than this, as it would from an amplitude of 0. */
const LOWEST_START = 65;

export const FOR_SAMPLING: Precision = { omission: 0.05, gain: 0.01, depth: 8, maximising: false };

/**
 * By the number of free axes: the first spacing, the most that the score may bend over one step, and the share of the depth.
 * The points multiply with each axis, so the last is as sparse as keeps a normal posterior's sds within 5%.
 */
const LATTICES = [
  { spacing: 0.5, bend: 1.2, depth: 1 },
  { spacing: 0.5, bend: 1.2, depth: 1 },
  { spacing: 1, bend: 2.3, depth: 1 },
  { spacing: 1.5, bend: 3.5, depth: 5 / 8 },
];

/** No shape is tried further than this from its prior's centre, in natural logs. */
export const FARTHEST = 24;
/** The steps in which a form that is behind must be set to reach the posterior. */
const CATCH_UP = 2;
/** A posterior has moved if, at this many points, a score or a mode has by `MOVED`, in logs or in sds. */
const PROBES = 8;
const MOVED = 0.7;
/** A step may gain this much more than it did at a neighbour. */
const TWIST = 0.5;
const FINEST = 2 ** -9;
const MOST_VISITS = 5000;
/** A solver with more functions than this is costly to make and to keep, so the grid is sparing with them. */
export const LARGE_RANK = 64;
/** At the edge of the posterior, a large basis may leave out e to this power, less one, times as much as at its top. */
const TAIL_SLACK = 4;
/** A basis starts with a tolerance this many times too loose, since it can grow and cannot shrink. */
const FIRST_SLACK = 100;

/** Whether the limit on rank leaves out much that the data could see. */
export function isCutShort({ solver, rank, ratio }: LiveGridPoint): boolean {
  return rank >= LIMITS.rank && solver.omitted * ratio > 20;
}

/** Maps one curve's hyperparameters on a grid, with the block's coefficients integrated out. */
export class HyperGrid {
  readonly visits = new Map<string, GridPoint>();
  spacing: number[];
  best!: LiveGridPoint;
  readonly freeAxes: number[];
  readonly precision: Precision;
  private readonly lattice: (typeof LATTICES)[number];
  private readonly made = new Set<GridPoint>();
  readonly start: Start;
  private readonly hasForms: boolean;
  private readonly bestOfForm: GridPoint[] = [];
  private knownLevel?: number;

  constructor(
    readonly space: Space,
    private readonly block: Block,
    private readonly state: State,
    private readonly rows: number,
    precision = FOR_SAMPLING,
  ) {
    this.freeAxes = space.shape.flatMap((axis, i) => (axis.free ? [i] : []));
    const { spacing, depth } = (this.lattice = LATTICES[Math.min(this.freeAxes.length, LATTICES.length - 1)]);
    this.precision = { ...precision, depth: depth * precision.depth };
    this.hasForms = space.forms.length > 1 && !precision.maximising;
    this.spacing = space.shape.map(() => spacing);
    const { coordinates, noise } = space;
    this.start = {
      at: space.changed(coordinates.read(state.variances), (axis, at) =>
        axis === noise ? at : Math.max(at, axis.centre - LOWEST_START),
      ),
      sd: coordinates.axes.map((axis) => (axis === noise ? Math.sqrt(2 / rows) : 1)),
      bendsFrom: space.bendsFrom,
    };
    block.condition(state, true);
  }

  /** What depths are measured from: the best score or, where many forms share the posterior, the sum of their best. */
  get #level(): number {
    return this.hasForms ? (this.knownLevel ??= logSumExp(this.tops().map(({ score }) => score))) : this.best.score;
  }

  /** The least score of a point in the posterior. */
  get floor(): number {
    return this.#level - this.precision.depth;
  }

  /** Whether a basis is large, or one of very many, so that the grid should be sparing with it. */
  #isCostly(rank: number): boolean {
    return rank > LARGE_RANK || this.hasForms;
  }

  #logDensity(solver: Solver, at: readonly number[]): number {
    return this.space.move(this.state, solver, at) + this.block.logMarginal(this.state);
  }

  /** Tries amplitudes far apart, each with the σ² that suits it, since the density is flat where the curve vanishes. */
  #bestStart(solver: Solver, near: Start): Start {
    const { space, state } = this;
    const shifts = [...AMPLITUDE_SHIFTS, ...(solver.rank > 0 ? [] : VAST_SHIFTS)];
    const far = (space.amplitudes.some(({ free }) => free) ? shifts : []).map((shift) =>
      space.changed(near.at, (axis, at) => (axis === space.noise ? at : axis.centre + shift)),
    );
    let best = near.at;
    let height = -Infinity;
    for (let at of [near.at, ...far]) {
      for (let pass = 0; pass < (space.noise?.free ? 2 : 1); pass++) {
        const density = this.#logDensity(solver, at);
        if (density > height) [best, height] = [at, density];
        const scale = this.block.marginalTerms(state).quadratic / this.rows;
        at = space.changed(at, (axis, own) => axis.coordinateOf(scale * axis.valueAt(own)));
      }
    }
    return best === near.at ? near : { ...near, at: best, slopes: undefined };
  }

  #ratioAt(start: Start): number {
    return this.space.highRatio(start, this.state);
  }

  /** What a large basis may leave out grows as its point's weight falls, though more slowly. */
  #slackAt(score: number, rank: number): number {
    if (!this.#isCostly(rank) || !this.best || this.precision.maximising) return 1;
    return Math.min(
      FIRST_SLACK,
      Math.max(1, Math.exp((TAIL_SLACK * (this.#level - score)) / this.precision.depth - 1)),
    );
  }

  visit(position: number[], near = this.start, searchWidely = false, slack = FIRST_SLACK): GridPoint {
    const key = position.join();
    const known = this.visits.get(key);
    if (known) return known;

    const { space, precision } = this;
    const isNew = !space.hasSolverAt(position);
    const solver = space.solverAt(position, (slack * precision.omission) / this.#ratioAt(near));
    const logDensity = (at: readonly number[]) => this.#logDensity(solver, at);
    const fit = (from: Start) => findMode(logDensity, from, precision.gain);
    let mode = fit(searchWidely ? this.#bestStart(solver, near) : near);
    if (mode.height === -Infinity && !searchWidely) mode = fit(this.#bestStart(solver, near));
    // A fixed shape cannot move to suit the data, which may then lie largely in what a basis leaves out.
    const omission = precision.omission * (this.freeAxes.length === 0 && solver.rank > 0 ? 0.01 : 1);
    const logPrior = space.logPriorAt(position);
    const scoreOf = ({ sd }: Spread) =>
      logPrior + mode.height + (precision.maximising ? 0 : Math.log(sd.reduce((volume, own) => volume * own, 1)));
    const tolerance = () => (omission * this.#slackAt(scoreOf(mode), solver.rank)) / this.#ratioAt(mode);
    for (let round = 0; round < 12 && solver.sharpen(tolerance()); round++) mode = fit(mode);

    const spread = precision.maximising ? mode : allowForSkew(logDensity, mode);
    const score = scoreOf(spread);
    const { rank } = solver;
    const visit = { position, solver, rank, logPrior, mode, spread, score, ratio: this.#ratioAt(mode) };
    this.visits.set(key, visit);
    if (!this.best || score > this.best.score) this.best = visit;
    const form = position[space.shape.length] ?? 0;
    if (!(this.bestOfForm[form]?.score >= score)) [this.bestOfForm[form], this.knownLevel] = [visit, undefined];
    if (isNew && rank > 0 && solver.basis.size > LARGE_RANK) this.made.add(visit);
    this.#releaseHopeless();
    return visit;
  }

  /** Frees the large solvers that this grid made and will never use. */
  #releaseHopeless(): void {
    for (const visit of this.made) {
      if (visit.score >= this.floor) continue;
      this.space.release(visit.position);
      this.made.delete(visit);
      this.visits.set(visit.position.join(), { ...visit, solver: undefined });
    }
  }

  neighbour(of: GridPoint, axis: number, step: number): GridPoint {
    // A large basis aims a little past what its neighbour needed, so that it is seldom made twice.
    const slack = this.#isCostly(of.rank) ? this.#slackAt(of.score, of.rank) / 1.5 : FIRST_SLACK;
    return this.visit(of.position.with(axis, of.position[axis] + step), of.mode, false, slack);
  }

  /** Climbs at the grid's own spacing, as far as a basis of `mostRank` functions. */
  *ascend(from: GridPoint, mostRank = Infinity): Work<GridPoint> {
    let top = from;
    for (let before; before !== top;) {
      before = top;
      for (const axis of this.freeAxes) {
        for (const step of [this.spacing[axis], -this.spacing[axis]]) {
          if (top !== before || top.rank > mostRank || Math.abs(top.position[axis] + step) > FARTHEST) continue;
          const tried = this.neighbour(top, axis, step);
          yield;
          if (!(tried.score > top.score)) continue;
          // A form that needs more functions than the best, and is not about to catch up, never will.
          if (tried.rank > this.best.rank && this.floor - tried.score > CATCH_UP * (tried.score - top.score))
            return tried;
          top = tried;
        }
      }
    }
    return top;
  }

  /** The best point of each form that has been visited. */
  tops(): GridPoint[] {
    return this.bestOfForm.filter(Boolean);
  }

  /** Starts from where another grid found the posterior, and needs no scan. */
  *resume(earlier: HyperGrid): Work<void> {
    this.spacing = earlier.spacing;
    for (const { position, mode } of [earlier.best, ...earlier.support(earlier.precision.depth / 2)]) {
      this.visit(position, mode);
      yield;
    }
    const rivals = earlier.tops().filter(({ score }) => score > earlier.floor - earlier.precision.depth / 2);
    if (rivals.length > 1) for (const { position, mode } of rivals) yield* this.ascend(this.visit(position, mode));
  }

  /** Climbs from the best two forms of another grid. */
  *follow(earlier: HyperGrid): Work<void> {
    const leaders = earlier.tops().sort((a, b) => b.score - a.score);
    for (const { position, mode } of leaders.slice(0, 2)) yield* this.ascend(this.visit(position, mode, true));
  }

  /** Whether the posterior has moved from where another grid found it, judged at a few of that one's points. */
  differsFrom(earlier: HyperGrid): boolean {
    const points = earlier.support(earlier.precision.depth / 2).sort((a, b) => b.score - a.score);
    const probes = points.filter((_, i) => i % Math.ceil(points.length / PROBES) === 0);
    const visits = probes.map(({ position, mode }) => this.visit(position, mode));
    const [least, most] = extent(visits.map(({ score }, i) => score - probes[i].score));
    const hasShifted = ({ mode }: GridPoint, { mode: { at, sd } }: GridPoint) =>
      mode.at.some((own, i) => Math.abs(own - at[i]) > MOVED * sd[i]);
    return most - least > MOVED || visits.some((visit, i) => hasShifted(visit, probes[i]));
  }

  support(depth = this.precision.depth): LiveGridPoint[] {
    const least = Math.min(this.#level - depth, this.best.score);
    return [...this.visits.values()].filter((visit): visit is LiveGridPoint => visit.score >= least);
  }

  /** The score after a step, from the same step at each neighbour that has taken it. Where the score is concave, the one behind is a bound. */
  #foreseen({ position, score }: GridPoint, axis: number, step: number): number {
    const scoreAt = (at: readonly number[], move = 0) =>
      this.visits.get(at.with(axis, at[axis] + move).join())?.score ?? NaN;
    const beside = this.freeAxes
      .filter((other) => other !== axis)
      .flatMap((other) => [1, -1].map((sign) => position.with(other, position[other] + sign * this.spacing[other])))
      .map((at) => scoreAt(at, step) - scoreAt(at))
      .filter(Number.isFinite);
    const ofBehind = score - scoreAt(position, -step);
    return (
      score +
      Math.min(Number.isNaN(ofBehind) ? Infinity : ofBehind, beside.length > 0 ? Math.max(...beside) + TWIST : Infinity)
    );
  }

  /** Extends the grid for as long as its edge holds mass. */
  *fill(): Work<void> {
    const queue: GridPoint[] = this.support().sort((a, b) => b.score - a.score);
    for (const visit of queue) {
      if (visit.score < this.floor || this.visits.size > MOST_VISITS) continue;
      for (const axis of this.freeAxes) {
        for (const step of [this.spacing[axis], -this.spacing[axis]]) {
          if (Math.abs(visit.position[axis] + step) > FARTHEST) continue;
          if (this.#isCostly(visit.rank) && this.#foreseen(visit, axis, step) < this.floor) continue;
          const before = this.visits.size;
          const next = this.neighbour(visit, axis, step);
          if (this.visits.size === before) continue;
          queue.push(next);
          yield;
        }
      }
    }
  }

  /** The most that a concave score could reach between a top and its neighbours. */
  #summitOf({ position, score }: GridPoint, axis: number): number {
    const [up, down] = [1, -1].map(
      (steps) => this.visits.get(position.with(axis, position[axis] + steps * this.spacing[axis]).join())?.score,
    );
    return score + (score - Math.min(up ?? score, down ?? score)) / 4;
  }

  /** How sharply the score falls along an axis at its tops, once the grid is summed over some other axes. */
  #bendAlong(axis: number, summed: readonly number[]): number {
    const keyOf = (position: readonly number[]) => position.filter((_, i) => !summed.includes(i)).join();
    const masses = new Map<string, number>();
    for (const { position, score } of this.visits.values())
      masses.set(keyOf(position), (masses.get(keyOf(position)) ?? 0) + Math.exp(score - this.best.score));
    // Detail is wasted where the basis itself falls short, and costs most there.
    const tops = this.support(2).filter((visit) => !isCutShort(visit));
    const bends = tops.map(({ position }) => {
      const [here, up, down] = [0, 1, -1].map((steps) =>
        Math.log(masses.get(keyOf(position.with(axis, position[axis] + steps * this.spacing[axis]))) ?? 0),
      );
      return here >= Math.max(up, down) && Math.abs(position[axis]) + this.spacing[axis] <= FARTHEST
        ? 2 * here - up - down
        : 0;
    });
    return Math.max(0, ...bends);
  }

  /**
   * Halves the spacing until it is about a posterior sd, where a sum over the grid is as good as the integral. The
   * sum is nested, so each axis need only suit its margin over the sharper ones. That saves most points on a ridge.
   */
  *refine(): Work<void> {
    const { bend: sharpest } = this.hasForms ? LATTICES[2] : this.lattice;
    yield* this.fill();
    const bends = this.spacing.map((_, axis) => this.#bendAlong(axis, []));
    const order = this.freeAxes.toSorted((a, b) => bends[b] - bends[a] || 0);
    while (this.visits.size <= MOST_VISITS) {
      const coarse = order.find(
        (axis, i) => this.spacing[axis] > FINEST && this.#bendAlong(axis, order.slice(0, i)) > sharpest,
      );
      if (coarse === undefined) return;
      const rivals = this.tops().filter((top) => top.score < this.floor && this.#summitOf(top, coarse) > this.floor);
      this.spacing = this.spacing.with(coarse, this.spacing[coarse] / 2);
      for (const top of rivals) yield* this.ascend(top);
      yield* this.fill();
    }
  }

  /** Leaves the state at a visit's mode, with the block at its mean. */
  settle({ solver, mode } = this.best): void {
    this.space.move(this.state, solver, mode.at);
    this.block.draw(this.state);
  }
}
