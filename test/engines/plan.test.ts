// The plan that is printed is the one that runs.
import { afterEach, expect, test, vi } from "vitest";
import { DenseBlock } from "../../src/engines/blocks/block.ts";
import { CollapsedSlice } from "../../src/engines/steps/collapsed-slice.ts";
import { ConstrainedStep } from "../../src/engines/steps/constrained.ts";
import * as ofFamily from "../../src/engines/steps/family-slice.ts";
import { Hamiltonian } from "../../src/engines/steps/hamiltonian.ts";
import * as ofMetropolis from "../../src/engines/steps/metropolis.ts";
import { Sampler } from "../../src/engines/steps/sampler.ts";
import * as ofStretch from "../../src/engines/steps/stretch.ts";
import * as ofTransport from "../../src/engines/steps/transport.ts";
import { check, fit, load } from "../../src/index.ts";
import { Random } from "../../src/math/random.ts";
import { column, generator } from "../support/data.ts";

const { normal, uniform } = generator(1);
const rows = column(200, () => ({ x: uniform(), z: uniform() })).map(({ x, z }) => ({
  x,
  z,
  pair: Math.floor(100 * x),
  near: x + 0.05 * normal(),
  y: Math.sin(6 * x) + Math.cos(5 * z) + 0.3 * normal(),
  high: x + 0.01 * normal() > 0.5,
}));

afterEach(() => vi.restoreAllMocks());

/** Fits a model, and lists the engine's routines that one more sweep calls, each with the terms that it is given. */
async function watched(model) {
  const start = vi.spyOn(Sampler.prototype, "start");
  const result = await fit(model, rows, { draws: 20, workers: 1 });
  const sampler = start.mock.contexts.at(-1);
  const termsOf = ({ members }) => [
    "intercept",
    ...members.map((curve) => sampler.predictors[0].system.curves[curve].label),
  ];
  const namesOf = (space) => [
    ...(space?.hypers ?? []).map(({ name }) => name),
    ...(space?.forms.length > 0 ? [`${termsOf({ members: [space.curve] })[1]}.form`] : []),
  ];
  const chain = sampler.start(new Random(1, "sweep"));
  const calls = [];
  let depth = 0;
  const watch = (owner, method, describe) => {
    const original = owner[method];
    vi.spyOn(owner, method).mockImplementation(function (...args) {
      if (depth++ === 0) calls.push(describe(this, ...args));
      const outcome = original.apply(this, args);
      depth--;
      return outcome;
    });
  };
  watch(CollapsedSlice.prototype, "step", ({ space }) => ["slice", ["sigma2", ...namesOf(space)]]);
  watch(DenseBlock.prototype, "draw", (block) => ["conjugate", termsOf(block)]);
  watch(Hamiltonian.prototype, "step", ({ block }) => ["hamiltonian", termsOf(block)]);
  watch(ofMetropolis, "metropolis", (_, __, block, slices) => [
    "metropolis",
    [...slices.flatMap(({ space }) => namesOf(space)), ...termsOf(block)],
  ]);
  watch(ofTransport, "transport", (_, __, ___, { space, coordinates }) => [
    "slice",
    [...(coordinates.places.includes(0) ? [coordinates.axes.at(-1).hyper.name] : []), ...namesOf(space)],
  ]);
  watch(ofStretch, "stretch", (_, __, ___, slices) => [
    "slice",
    [...slices.map(({ space }) => space.hypers[0].name), ...termsOf({ members: [...slices.keys()] })],
  ]);
  watch(ofFamily, "familySlice", (_, { likelihood: { coordinates } }) => [
    "slice",
    coordinates.axes.map(({ hyper }) => hyper.name),
  ]);
  watch(ConstrainedStep.prototype, "step", ({ regression: { amplitude }, terms }) => [
    "metropolis",
    [amplitude.hyper.name, ...termsOf(terms)],
  ]);
  // Some steps are taken in only some sweeps.
  const sweeps = column(60, () => (calls.splice(0), chain.sweep(), [...calls]));
  return { result, ran: sweeps.reduce((longest, own) => (own.length > longest.length ? own : longest)) };
}

const stepsOf = ({ plan }) => plan.blocks.map(({ step, parameters }) => [step, parameters]);

test.each(["y ~ 1", "y ~ f(x)", "y ~ f(x) + f(z)", "y ~ f(x) : constraint=concave", "y ~ f(x); family = student_t"])(
  "%s runs the steps that check prints",
  async (model) => {
    const { result, ran } = await watched(model);
    expect(stepsOf(result.summary())).toEqual(ran);
    expect(stepsOf(check(model, rows))).toEqual(ran);
    expect(stepsOf(check(model))).toEqual(ran);
  },
);

test.each([
  ["y ~ f(x) + f(near)", ["conjugate", ["intercept", "f(x)", "f(near)"]]],
  ["high ~ f(x); family = bernoulli", ["slice", ["f(x).variance", "intercept", "f(x)"]]],
  ["y ~ (1 | pair); family = student_t", ["slice", ["sigma2", "pair.variance[intercept]"]]],
])("where tuning changes the steps of %s, the summary of the saved fit says so", async (model, step) => {
  const { result, ran } = await watched(model);
  expect(stepsOf(load(JSON.stringify(result)).summary())).toEqual(ran);
  expect(ran).toContainEqual(step);
});
