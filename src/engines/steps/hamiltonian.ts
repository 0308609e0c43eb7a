import type { Random } from "../../math/random.ts";
import { addScaled, atLeast, dot } from "../../math/vectors.ts";
import type { Block } from "../blocks/block.ts";
import type { Correction } from "./correction.ts";

/** Under the working posterior, a quarter turn gives an independent draw. */
const QUARTER_TURN = Math.PI / 2;
/** A path is this times √uniform of that, 1 on average. Its few very short steps free a chain from a steep tail. */
const LONGEST_PATH = 1.5;

function rotate(deviates: Float64Array, momenta: Float64Array, count: number, angle: number): void {
  const cosine = Math.cos(angle);
  const sine = Math.sin(angle);
  for (let i = 0; i < count; i++) {
    const deviate = deviates[i];
    deviates[i] = cosine * deviate + sine * momenta[i];
    momenta[i] = cosine * momenta[i] - sine * deviate;
  }
}

/**
 * Split Hamiltonian Monte Carlo on a block's deviates, with unit mass (Casas, Sanz-Serna and Shaw, 2022). Their normal
 * part is followed exactly, by rotation, and only the ratio of the true likelihood to the working one gives kicks.
 */
export class Hamiltonian {
  private momenta: Float64Array = new Float64Array(0);
  private force: Float64Array = new Float64Array(0);

  constructor(
    private readonly correction: Correction,
    private readonly block: Block,
    private readonly leapfrogs: number,
  ) {}

  /** Returns the chance of acceptance. */
  step(random: Random): number {
    const { correction, block, leapfrogs } = this;
    const { proposal } = correction;
    const deviates = correction.standardise(block, random.normal);
    const count = block.dimension(proposal);
    const momenta = (this.momenta = random.fillNormal(atLeast(this.momenta, count), count));
    const force = (this.force = atLeast(this.force, count));
    const step = (QUARTER_TURN * LONGEST_PATH * Math.sqrt(random.uniform())) / leapfrogs;
    // Rotation keeps |z|² + |p|², so only the kicks add energy.
    let energy = 0;
    for (let leap = 0; leap < leapfrogs && energy < Infinity; leap++) {
      rotate(deviates, momenta, count, leap === 0 ? step / 2 : step);
      block.place(proposal, deviates);
      correction.gradient(block, force);
      energy += step * (dot(force, 0, momenta, 0, count) + (step / 2) * dot(force, 0, force, 0, count));
      addScaled(momenta, 0, force, 0, step, count);
    }
    rotate(deviates, momenta, count, step / 2);
    block.place(proposal, deviates);
    const chance = Math.min(1, Math.exp(correction.gain(block) - energy)) || 0;
    correction.settle(block, random.uniform() < chance);
    return chance;
  }
}
