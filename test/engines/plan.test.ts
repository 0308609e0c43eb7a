// The plan that is printed is the one that runs.
import { afterEach, expect, test, vi } from "vitest";
import { Block } from "../../src/engines/blocks/block.ts";
import { CollapsedSlice } from "../../src/engines/steps/collapsed-slice.ts";
import { FamilySteps } from "../../src/engines/steps/family-steps.ts";
import { Sampler } from "../../src/engines/steps/sampler.ts";
import { check, fit, load } from "../../src/index.ts";
import { Random } from "../../src/math/random.ts";
import { column, generator } from "../support/data.ts";

const { normal, uniform } = generator(1);
const rows = column(200, () => ({ x: uniform(), z: uniform() })).map(({ x, z }) => ({
  x,
  z,
  near: x + 0.05 * normal(),
  y: Math.sin(6 * x) + Math.cos(5 * z) + 0.3 * normal(),
}));

afterEach(() => vi.restoreAllMocks());

/** Fits a model, and lists the engine's routines that one more sweep calls, each with the terms that it is given. */
async function watched(model) {
  const start = vi.spyOn(Sampler.prototype, "start");
  const result = await fit(model, rows, { draws: 20, workers: 1 });
  const sampler = start.mock.contexts.at(-1);
  const labelOf = (curve) => sampler.system.problem.curves[curve].label;
  const random = new Random(1, "sweep");
  const chain = sampler.start(random);
  const calls = [];
  let depth = 0;
  const watch = (owner, method, describe) => {
    const original = owner.prototype[method];
    vi.spyOn(owner.prototype, method).mockImplementation(function (...args) {
      if (depth++ === 0) calls.push(describe(this, ...args));
      const outcome = original.apply(this, args);
      depth--;
      return outcome;
    });
  };
  watch(CollapsedSlice, "step", ({ space }) => ["slice", ["sigma2", ...space.hypers.map(({ name }) => name)]]);
  watch(Block, "draw", ({ members }) => ["conjugate", ["intercept", ...members.map(labelOf)]]);
  watch(FamilySteps, "metropolis", (_, { members }, curves) => [
    "metropolis",
    [
      ...curves.flatMap((curve) => sampler.slices[curve].space.hypers.map(({ name }) => name)),
      "intercept",
      ...members.map(labelOf),
    ],
  ]);
  watch(FamilySteps, "ellipse", (_, { members }) => ["slice", ["intercept", ...members.map(labelOf)]]);
  watch(FamilySteps, "amplitude", (_, curve) => ["metropolis", [`${labelOf(curve)}.variance`]]);
  watch(FamilySteps, "family", () => ["slice", ["sigma2", "df"]]);
  // Some steps are taken in only some sweeps.
  const sweeps = column(30, () => (calls.splice(0), chain.sweep(), [...calls]));
  return { result, ran: sweeps.reduce((longest, own) => (own.length > longest.length ? own : longest)) };
}

const stepsOf = ({ plan }) => plan.blocks.map(({ step, parameters }) => [step, parameters]);

test.each(["y ~ f(x)", "y ~ f(x) + f(z)", "y ~ f(x); family = student_t"])(
  "%s runs the steps that check prints",
  async (model) => {
    const { result, ran } = await watched(model);
    expect(stepsOf(result.summary())).toEqual(ran);
    expect(stepsOf(check(model, rows))).toEqual(ran);
    expect(stepsOf(check(model))).toEqual(ran);
  },
);

test("where tuning joins two curves, the summary of the saved fit says so", async () => {
  const { result, ran } = await watched("y ~ f(x) + f(near)");
  expect(stepsOf(load(JSON.stringify(result)).summary())).toEqual(ran);
  expect(ran).toContainEqual(["conjugate", ["intercept", "f(x)", "f(near)"]]);
});
