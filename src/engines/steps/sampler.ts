// Runs a plan.
import type { Warning } from "../../ir/diagnostics.ts";
import type { BlockMembers, Step } from "../../ir/plan.ts";
import type { Random } from "../../math/random.ts";
import { sum } from "../../math/statistics.ts";
import type { Block } from "../blocks/block.ts";
import { placingWork, workOf } from "../blocks/cost.ts";
import { predictorsAt } from "../blocks/residuals.ts";
import type { State } from "../blocks/state.ts";
import type { RampRegression } from "../constraints/regression.ts";
import type { System } from "../statistics/system.ts";
import type { CollapsedSlice, CurveSlice } from "./collapsed-slice.ts";
import { ConstrainedStep, MOVES, SHORT_RUNS } from "./constrained.ts";
import { Correction, type Evaluated, evaluated } from "./correction.ts";
import { Coupling } from "./coupling.ts";
import { familySlice, shiftAt, type TunedFamily } from "./family-slice.ts";
import { Hamiltonian } from "./hamiltonian.ts";
import type { LogRatio } from "./log-ratio.ts";
import { metropolis, sweepMetropolis } from "./metropolis.ts";
import type { RowSample } from "./row-sample.ts";
import { stretch } from "./stretch.ts";
import { transport } from "./transport.ts";

/** What one predictor's steps work with, once tuning is over. It does not depend on the seed. */
export interface Tuned {
  system: System;
  blocks: readonly Block[];
  /** One for each curve. */
  slices: readonly CurveSlice[];
  /** At the place of each constrained curve. */
  constrained: readonly RampRegression[];
  /** For σ², where it has a block of its own. */
  noiseSlice?: CollapsedSlice;
  /** The posterior's mode, roughly. */
  centre: State;
  warnings: Warning[];
}

/** With many rows, the working posterior is corrected in a sample of them, or not at all. */
export interface Approximation {
  /** The sd of the log ratio that is left. */
  error: number;
  sample?: RowSample;
  /** With this, one step corrects each whole sweep. Otherwise every step reads the sample in place of the rows. */
  logRatio?: LogRatio;
}

export interface Chain {
  /** One for each predictor. */
  states: State[];
  /** Outside the Gaussian family, its parameters and, if steps are corrected to it in all the rows, their predictors. */
  parameters?: Float64Array;
  rows?: Evaluated;
  /** Takes every step, and gives the chance of acceptance for each that has one. */
  sweep(): (number | void)[];
}

/** Multiplications for each row in one evaluation of a family's likelihood. */
const ROW_WORK = 40;
/** How many times a slice step usually evaluates its target. */
const SLICE_TRIES = 2;
/** What a move among sums of ramps costs, as multiplications. */
const MOVE_WORK = 400;

export class Sampler {
  constructor(
    readonly steps: readonly Step[],
    readonly predictors: readonly Tuned[],
    readonly family?: TunedFamily,
    readonly approximation?: Approximation,
  ) {}

  /** How many the steps read. */
  get rows(): number {
    return (this.approximation?.sample ?? this.predictors[0].system).rows;
  }

  blockOf({ predictor, curves }: BlockMembers): Block {
    return this.predictors[predictor].blocks.find(({ members }) => members === curves)!;
  }

  #sliceOf({ predictor }: BlockMembers, curve: number | undefined): CollapsedSlice {
    const { slices, noiseSlice } = this.predictors[predictor];
    return curve === undefined ? noiseSlice! : slices[curve];
  }

  /** The multiplications in a block's factor, in turning deviates to coefficients, and in taking those to the rows. */
  #costsOf(members: BlockMembers) {
    const { system, centre } = this.predictors[members.predictor];
    const block = this.blockOf(members);
    const { placing, atSites } = placingWork(system, block, centre);
    return { factor: workOf(block, centre), placing, pass: placing + atSites + ROW_WORK * this.rows };
  }

  #workOf(step: Step): number {
    if (step.kind === "empirical-bayes" || step.kind === "family-draw") return 0;
    if (step.kind === "family-slice" || step.kind === "stretch") return SLICE_TRIES * ROW_WORK * this.rows;
    if (step.kind === "sweep-metropolis") {
      const ofBlocks = step.groupings.map(
        ({ block, curves }) => (1 + SLICE_TRIES * curves.length) * this.#costsOf(block).factor,
      );
      return sum(ofBlocks) + ROW_WORK * step.rows;
    }
    const { factor, placing, pass } = this.#costsOf(step.block);
    switch (step.kind) {
      case "slice":
        return SLICE_TRIES * factor;
      case "conjugate":
        return factor + placing;
      case "metropolis":
        return (1 + SLICE_TRIES * step.curves.length) * factor + pass;
      case "transport":
        return step.chance * SLICE_TRIES * (factor + pass);
      case "constrained":
        return (
          (step.chance ?? 1) *
          (MOVES * MOVE_WORK + (step.chance ? SHORT_RUNS + SLICE_TRIES : Number(this.family !== undefined)) * pass)
        );
      case "hamiltonian":
        return step.chance * (factor + (step.leapfrogs + 1) * pass);
    }
  }

  /** Roughly the multiplications in a sweep. */
  get work(): number {
    return sum(this.steps.map((step) => this.#workOf(step)));
  }

  /** The same, with other steps or other tuning. */
  with(steps: readonly Step[], predictors = this.predictors, family = this.family): Sampler {
    return new Sampler(steps, predictors, family, this.approximation);
  }

  /** A Gaussian chain starts at a scattered point. Any other starts at the centre, since from a tail it could refuse every proposal. */
  start(random: Random): Chain {
    const states = this.predictors.map(({ centre }) => centre.clone());
    this.predictors.forEach(({ constrained }, i) =>
      constrained.forEach((own) => new ConstrainedStep(own).start(states[i], random)),
    );
    for (const step of this.steps) {
      if (step.kind !== "slice" && step.kind !== "conjugate") continue;
      const block = this.blockOf(step.block);
      const state = states[step.block.predictor];
      block.condition(state);
      if (step.kind === "slice") this.#sliceOf(step.block, step.curve).scatter(state, block, random);
      else block.draw(state, random.normal);
    }
    return this.continueFrom(states, random);
  }

  continueFrom(
    states: State[],
    random: Random,
    parameters: Float64Array | undefined = this.family?.centre.slice(),
  ): Chain {
    const { predictors, approximation } = this;
    const sample = approximation?.logRatio ? undefined : approximation?.sample;
    const family = approximation && !sample ? undefined : this.family;
    const likelihood = (sample ?? family)?.likelihood;
    const shift = family ? shiftAt(family, family.likelihood.coordinates.read(parameters!)) : 0;
    const rowsOf = ({ system }: Tuned, i: number) =>
      sample?.predictorsAt(states[i]) ??
      predictorsAt(system, states[i]).map((value) => (i === 0 ? value + shift : value));
    const rows =
      likelihood && evaluated(likelihood, { predictors: predictors.map(rowsOf), parameters: parameters! }, shift);
    const corrections = likelihood
      ? predictors.map(
          ({ system }, i) =>
            new Correction(sample ?? system, likelihood, rows!, i, states[i], i === 0 ? family!.spread : undefined),
        )
      : [];
    const sometimes = (chance: number, run: () => number | void) => () =>
      random.uniform() < chance ? run() : undefined;
    const runnerOf = (step: Step, at: number): (() => number | void) => {
      if (step.kind === "empirical-bayes") return () => {};
      if (step.kind === "family-slice") return () => familySlice(family!, corrections[0], rows!, random);
      if (step.kind === "family-draw") {
        const { likelihood, pseudoTarget } = this.family!;
        const { coordinates } = likelihood;
        return () => coordinates.write(parameters!, pseudoTarget.atScores(coordinates.axes.map(random.normal)));
      }
      if (step.kind === "sweep-metropolis") {
        const proposers = step.groupings.map(({ block, curves }) => ({
          block: this.blockOf(block),
          slices: curves.map((curve) => predictors[0].slices[curve]).filter(({ pseudoTarget }) => pseudoTarget.varies),
        }));
        const { dimension } = this.family!.pseudoTarget;
        return sweepMetropolis(states[0], parameters!, dimension, proposers, approximation!.logRatio!, random);
      }
      if (step.kind === "stretch")
        return () => stretch(corrections[0], predictors[0].system.linear, predictors[0].slices, random);
      const { predictor } = step.block;
      const block = this.blockOf(step.block);
      const state = states[predictor];
      const correction = corrections[predictor];
      const { slices, constrained } = predictors[predictor];
      const previous = this.steps[at - 1];
      const isConditioned = previous?.kind === "slice" && this.blockOf(previous.block) === block;
      switch (step.kind) {
        case "slice": {
          const slice = this.#sliceOf(step.block, step.curve);
          return () => {
            if (!isConditioned) block.condition(state);
            slice.step(state, block, random);
          };
        }
        case "conjugate":
          return () => {
            if (!isConditioned) block.condition(state);
            block.draw(state, random.normal);
          };
        case "metropolis": {
          const own = step.curves.map((curve) => slices[curve]);
          return () => metropolis(correction, block, own, random);
        }
        case "transport": {
          const coupling =
            state.solvers[step.curve].eigenbasis && new Coupling(predictors[predictor].system, step.curve);
          return sometimes(step.chance, () => transport(correction, block, slices[step.curve], random, coupling));
        }
        case "constrained": {
          const own = new ConstrainedStep(constrained[step.block.curves[0]]);
          const { chance } = step;
          if (!correction) return () => own.step(state, random);
          if (chance === undefined) return () => own.corrected(correction, random);
          return sometimes(chance, () => own.widely(correction, random));
        }
        case "hamiltonian": {
          const hamiltonian = new Hamiltonian(correction, block, step.leapfrogs);
          return sometimes(step.chance, () => hamiltonian.step(random));
        }
      }
    };
    const runners = this.steps.map(runnerOf);
    return { states, parameters, rows: sample ? undefined : rows, sweep: () => runners.map((run) => run()) };
  }
}
