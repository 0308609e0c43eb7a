// Markov moves among sums of ramps, under a Gaussian likelihood. Each is reversible.
import { cholesky, JITTER, solveLower, solveUpper } from "../../math/cholesky.ts";
import type { Random } from "../../math/random.ts";
import { lastAtMost } from "../../math/statistics.ts";
import { logNormalBetween, normalBetween } from "../../math/truncated-normal.ts";
import { dot } from "../../math/vectors.ts";
import type { Mixture, State } from "../blocks/state.ts";
import type { RampRegression } from "./regression.ts";

/** Under the prior, each further ramp has this chance, up to the most that there may be. */
const ANOTHER = 0.85;
const MOST_RAMPS = 48;
/** The running shares of the moves that offer a ramp, swap one, and move the weights. The rest move the amplitude. */
const OFFERS = 0.65;
const SWAPS = 0.87;
const SHIFTS = 0.93;
/** The sd of a proposal for the amplitude's log. */
const AMPLITUDE_STEP = 2;

/** Some ramps' posterior precision as a Cholesky factor L, with L⁻¹b in a row below it. */
class Factor {
  readonly matrix = new Float64Array((MOST_RAMPS + 3) ** 2);
  members?: readonly number[];
  /** The log of the weights' Gaussian integral, over both signs. */
  logMass = 0;
}

export class MixtureChain {
  private members: readonly number[] = [];
  private weights: number[] = [];
  private amplitude = 1;
  /** What the likelihood is raised to, and that over σ². */
  private power = 1;
  private precision = 1;
  private present = new Factor();
  private spare = new Factor();
  private readonly pulls: Float64Array;
  private readonly base: Float64Array;
  private readonly direction = new Float64Array(MOST_RAMPS + 2);

  constructor(readonly regression: RampRegression) {
    this.pulls = new Float64Array(regression.count);
    this.base = new Float64Array(regression.system.linear.count);
  }

  /** Takes up a state's curve. One that is not yet a sum of ramps starts as none. */
  enter(state: State, power = 1): this {
    const { curve, ramps } = this.regression;
    const none = Array.from({ length: ramps.free }, (_, i) => i);
    const { members, weights }: Mixture = state.mixtures[curve] ?? { members: none, weights: none.map(() => 0) };
    this.regression.condition(state, this.pulls, this.base);
    [this.members, this.weights, this.amplitude] = [members, [...weights], state.amplitudes[curve][0]];
    [this.power, this.precision, this.present.members] = [power, power / state.noise, undefined];
    this.spare.members = undefined;
    return this;
  }

  /** Gives a state the curve, stretched by `scale`. */
  leave(state: State, scale = 1): void {
    const { regression, members, weights } = this;
    regression.place(state, this.base, { members, weights: weights.map((weight) => scale * weight) });
    state.amplitudes[regression.curve][0] = scale * scale * this.amplitude;
  }

  #likelihoodPrecision(i: number, j: number): number {
    const { ofData, ofPrior, count } = this.regression;
    return this.precision * ofData[i * count + j] + this.power * ofPrior[i * count + j];
  }

  #ownPrecision(ramp: number): number {
    return (1 + JITTER) * this.#likelihoodPrecision(ramp, ramp) + 1 / this.amplitude;
  }

  /** With the coefficients' prior, and less a constant. */
  get logLikelihood(): number {
    const { members, weights } = this;
    const pullOn = (ramp: number) =>
      members.reduce(
        (pull, other, j) => pull - (this.#likelihoodPrecision(ramp, other) * weights[j]) / 2,
        this.power * this.pulls[ramp],
      );
    return members.reduce((total, ramp, i) => total + weights[i] * pullOn(ramp), 0);
  }

  #factorOf(members: readonly number[]): Factor {
    const factor = members === this.members ? this.present : this.spare;
    if (factor.members === members) return factor;
    const { matrix } = factor;
    const { length } = members;
    const last = length * (length + 1);
    for (let i = 0; i < length; i++) {
      for (let j = 0; j < i; j++) matrix[i * (length + 1) + j] = this.#likelihoodPrecision(members[i], members[j]);
      matrix[i * (length + 2)] = this.#ownPrecision(members[i]);
      matrix[last + i] = this.power * this.pulls[members[i]];
    }
    const logDeterminant = cholesky(matrix, length, length + 1);
    factor.logMass = (dot(matrix, last, matrix, last, length) - logDeterminant) / 2;
    factor.members = members;
    return factor;
  }

  /**
   * One more ramp's weight beside some others that make up for it: its mean in sds, and its sd. It leaves `direction`
   * half solved for how they do so.
   */
  #beside(others: readonly number[], ramp: number): { score: number; sd: number } {
    const { matrix } = this.#factorOf(others);
    const { length } = others;
    const { direction } = this;
    for (let i = 0; i < length; i++) direction[i] = this.#likelihoodPrecision(ramp, others[i]);
    solveLower(matrix, length, direction, length + 1);
    const sd = 1 / Math.sqrt(this.#ownPrecision(ramp) - dot(direction, 0, direction, 0, length));
    return {
      score: sd * (this.power * this.pulls[ramp] - dot(direction, 0, matrix, length * (length + 1), length)),
      sd,
    };
  }

  /** The range of t over which `weights` − t × `direction` stay positive. */
  #room(weights: readonly number[]): [number, number] {
    let low = -Infinity;
    let high = Infinity;
    for (let i = this.regression.ramps.free; i < weights.length; i++) {
      const slope = this.direction[i];
      if (slope > 0) high = Math.min(high, weights[i] / slope);
      else if (slope < 0) low = Math.max(low, weights[i] / slope);
    }
    return [low, high];
  }

  /** A Gibbs step for one ramp's weight, which may be 0, with the others making up for it. */
  #offer({ uniform }: Random): void {
    const { count, ramps } = this.regression;
    const { members, direction } = this;
    const ramp = ramps.free + Math.floor((count - ramps.free) * uniform());
    const place = members.indexOf(ramp);
    const others = place < 0 ? members : members.toSpliced(place, 1);
    const held = others.length - ramps.free;
    const { score, sd } = this.#beside(others, ramp);
    if (held >= MOST_RAMPS || !(sd < Infinity)) return;
    const odds = (2 * sd * (held + 1) * ANOTHER * ramps.chances[ramp]) / Math.sqrt(this.amplitude);
    const chance = uniform();
    const needed = chance / (1 - chance) / odds;
    // Most offers fail on a bound that takes no more solving.
    if (place < 0 && needed > (score > 0 ? Math.exp((score * score) / 2) : 0.5)) return;

    solveUpper(this.#factorOf(others).matrix, others.length, direction, others.length + 1);
    const own = this.weights[place] ?? 0;
    const without = this.weights.filter((_, i) => i !== place).map((weight, i) => weight + own * direction[i]);
    const [low, high] = this.#room(without);
    const from = Math.max(0, low) / sd - score;
    const to = high / sd - score;
    const stays = low > 0 || (score * score) / 2 + logNormalBetween(from, to) > Math.log(needed);
    const weight = stays ? Math.max(0, sd * (score + normalBetween(from, to, uniform()))) : 0;
    this.weights = without.map((other, i) => this.#signed(other - weight * direction[i], i));
    this.members = stays ? [...others, ramp] : others;
    if (stays) this.weights.push(weight);
  }

  /** Rounding must not take a weight past 0. */
  #signed(weight: number, place: number): number {
    return place < this.regression.ramps.free ? weight : Math.max(0, weight);
  }

  /** A Metropolis step to other ramps or another amplitude, with all the weights drawn afresh. `odds` has the prior's and the proposal's parts. */
  #jump(members: readonly number[], amplitude: number, odds: number, { uniform, normal }: Random): void {
    const { length } = members;
    const { direction } = this;
    const before = this.amplitude;
    const { logMass } = this.#factorOf(this.members);
    this.amplitude = amplitude;
    const tried = this.#factorOf(members);
    this.amplitude = before;
    if (!(uniform() < odds * Math.exp(tried.logMass - logMass))) return;
    for (let i = 0; i < length; i++) direction[i] = tried.matrix[length * (length + 1) + i] + normal();
    solveUpper(tried.matrix, length, direction, length + 1);
    for (let i = this.regression.ramps.free; i < length; i++) if (!(direction[i] > 0)) return;
    for (let i = 0; i < length; i++) this.weights[i] = direction[i];
    [this.members, this.amplitude, this.present, this.spare] = [members, amplitude, tried, this.present];
  }

  /** Proposes a like ramp in place of one. */
  #swap(random: Random): void {
    const { ramps, likeness, count } = this.regression;
    const { members } = this;
    if (members.length === ramps.free) return;
    const place = ramps.free + Math.floor((members.length - ramps.free) * random.uniform());
    const totals = likeness[members[place]];
    const ramp = lastAtMost(totals, totals[count - 1] * random.uniform()) + 1;
    if (members.includes(ramp)) return;
    this.#jump(members.with(place, ramp), this.amplitude, totals[count - 1] / likeness[ramp][count - 1], random);
  }

  /** A Gibbs step for the weights along a random direction in which their Gaussian posterior has unit variance. */
  #shift({ uniform, normal }: Random): void {
    const { members, weights, direction } = this;
    const { matrix, logMass } = this.#factorOf(members);
    const { length } = members;
    if (Number.isNaN(logMass)) return;
    for (let i = 0; i < length; i++) direction[i] = normal();
    const norm = Math.sqrt(dot(direction, 0, direction, 0, length));
    let distance = 0;
    for (let i = 0; i < length; i++) {
      let standard = -matrix[length * (length + 1) + i];
      for (let j = i; j < length; j++) standard += matrix[j * (length + 1) + i] * weights[j];
      distance += standard * (direction[i] /= norm);
    }
    solveUpper(matrix, length, direction, length + 1);
    const [low, high] = this.#room(weights);
    const step = distance + normalBetween(low - distance, high - distance, uniform());
    for (let i = 0; i < length; i++) weights[i] = this.#signed(weights[i] - step * direction[i], i);
  }

  #moveAmplitude(random: Random): void {
    const { amplitude: axis } = this.regression;
    const { weights, amplitude } = this;
    if (!axis.free) return;
    const step = AMPLITUDE_STEP * random.normal();
    const tried = amplitude * Math.exp(step);
    const odds = Math.exp(axis.logDensityOfLog(tried) - axis.logDensityOfLog(amplitude) - (weights.length * step) / 2);
    if (random.uniform() < 0.5) return this.#jump([...this.members], tried, odds, random);
    const squares = weights.reduce((total, weight) => total + weight * weight, 0);
    if (random.uniform() < odds * Math.exp((squares / amplitude - squares / tried) / 2))
      [this.amplitude, this.present.members, this.spare.members] = [tried, undefined, undefined];
  }

  /** Moves are chosen independently, so the whole is reversible too. */
  run(moves: number, random: Random): this {
    for (let move = 0; move < moves; move++) {
      const kind = random.uniform();
      if (kind < OFFERS) this.#offer(random);
      else if (kind < SWAPS) this.#swap(random);
      else if (kind < SHIFTS) this.#shift(random);
      else this.#moveAmplitude(random);
    }
    return this;
  }
}
