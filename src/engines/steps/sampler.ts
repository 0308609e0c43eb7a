// Runs a plan.
import type { Warning } from "../../ir/diagnostics.ts";
import type { BlockMembers, Step } from "../../ir/plan.ts";
import type { Random } from "../../math/random.ts";
import { sum } from "../../math/statistics.ts";
import type { Block } from "../blocks/block.ts";
import { workOf } from "../blocks/cost.ts";
import type { State } from "../blocks/state.ts";
import type { System } from "../statistics/system.ts";
import type { CollapsedSlice } from "./collapsed-slice.ts";
import { FamilySteps } from "./family-steps.ts";
import { Predictors } from "./predictors.ts";
import type { PseudoTarget } from "./pseudo-target.ts";
import type { RowLikelihood } from "./row-likelihood.ts";

/** What a plan's steps work with, once tuning is over. It does not depend on the seed. */
export interface Tuned {
  system: System;
  blocks: readonly Block[];
  /** One for each curve. */
  slices: readonly CollapsedSlice[];
  /** The posterior's mode, roughly. */
  centre: State;
  warnings: Warning[];
  /** Outside the Gaussian family: the true likelihood, and a guide to its own parameters. */
  family?: { rows: RowLikelihood; pseudoTarget: PseudoTarget };
}

export interface Chain {
  state: State;
  /** Takes every step, and says for each of `Sampler.steps` whether it was accepted. */
  sweep(): boolean[];
  /** The rows' linear predictors, where the sampler has them. */
  predictors?(): Float64Array;
}

/** Multiplications for each row in one evaluation of a family's likelihood. */
const ROW_WORK = 40;

export class Sampler {
  readonly system: System;
  readonly slices: readonly CollapsedSlice[];
  readonly centre: State;

  constructor(
    readonly steps: readonly Step[],
    readonly tuned: Tuned,
  ) {
    ({ system: this.system, slices: this.slices, centre: this.centre } = tuned);
  }

  private blockOf(members: BlockMembers): Block {
    return this.tuned.blocks.find((block) => block.members.join() === members.join())!;
  }

  private workOf(step: Step): number {
    const factor = "block" in step ? workOf(this.system, this.blockOf(step.block), this.centre) : 0;
    const pass = ROW_WORK * this.system.rows;
    switch (step.kind) {
      case "empirical-bayes":
        return 0;
      case "slice":
        return 2 * factor;
      case "conjugate":
        return factor;
      case "metropolis":
        return (1 + 2 * step.curves.length) * factor + pass;
      case "elliptical-slice":
      case "label-metropolis":
        return 4 * pass;
      case "amplitude-metropolis":
        return pass;
      case "family-slice":
        return 2 * pass;
      case "sometimes":
        return step.chance * sum(step.steps.map((inner) => this.workOf(inner)));
    }
  }

  /** Roughly the multiplications in a sweep. */
  get work(): number {
    const rotations = this.centre.solvers.map(({ isLowRank, basis }) => (isLowRank ? 4 * basis.size ** 2 : 0));
    return sum([...rotations, ...this.steps.map((step) => this.workOf(step))]);
  }

  /** A Gaussian chain starts at a scattered point. Any other starts at the centre, since from a tail it could refuse every proposal. */
  start(random: Random): Chain {
    const state = this.centre.clone();
    for (const step of this.steps) {
      if (step.kind !== "slice" && step.kind !== "conjugate") continue;
      const block = this.blockOf(step.block);
      block.condition(state);
      if (step.kind === "slice") this.slices[step.curve].scatter(state, block, random);
      else block.draw(state, random.normal);
    }
    return this.continueFrom(state, random);
  }

  continueFrom(state: State, random: Random): Chain {
    const { system, slices, family } = this.tuned;
    const corrected = family && new FamilySteps(system, slices, new Predictors(system, family.rows), state, random);
    // A step returns false only if it is refused.
    const runnerOf = (step: Step, at: number, steps: readonly Step[]): (() => boolean | void) => {
      const block = ("block" in step && this.blockOf(step.block)) as Block;
      const previous = steps[at - 1];
      const condition =
        previous?.kind === "slice" && this.blockOf(previous.block) === block ? () => {} : () => block.condition(state);
      switch (step.kind) {
        case "empirical-bayes":
          return () => {};
        case "slice":
          return () => (condition(), slices[step.curve].step(state, block, random));
        case "conjugate":
          return () => (condition(), block.draw(state, random.normal));
        case "metropolis": {
          const carried = step.carried === undefined ? undefined : this.blockOf([step.carried]);
          return () => corrected!.metropolis(block, step.curves, carried);
        }
        case "elliptical-slice":
          return () => corrected!.ellipse(block);
        case "label-metropolis":
          return () => corrected!.labels(block);
        case "amplitude-metropolis":
          return () => corrected!.amplitude(step.curve);
        case "family-slice":
          return () => corrected!.family(family!.pseudoTarget);
        case "sometimes": {
          const inner = step.steps.map(runnerOf);
          return () => void (random.uniform() <= step.chance && inner.forEach((run) => run()));
        }
      }
    };
    const runners = this.steps.map(runnerOf);
    return {
      state,
      sweep: () => runners.map((run) => run() !== false),
      predictors: corrected && (() => corrected.predictors.present.predictors),
    };
  }
}
