// A fit's draws mean something only under the functions that made them, so a few values of a plugin's are saved with it.
import { builtInFamilies, familyFrom } from "../../families/index.ts";
import { fail } from "../../ir/diagnostics.ts";
import { meanOf } from "../../ir/family.ts";
import type { Library } from "../../ir/library.ts";
import { type Hyperparameters, keyOf, type Point, shapeNamer, type Structure } from "../../ir/prior.ts";
import { mean } from "../../math/statistics.ts";
import { indices } from "../../math/vectors.ts";
import { builtInPriors } from "../../priors/index.ts";
import type { FitRecord } from "../record.ts";

/** By the plugin's name. A value that is not finite is null. */
export type Probes = Record<string, (number | null)[]>;

/** Shares of the way across each input. Some are close, since a covariance may be 0 between the others. */
const PLACES = [0.31, 0.3101, 0.312, 0.33, 0.47, 0.93];
const MOST_FUNCTIONS = 64;
/** JavaScript engines differ in the last bits of exp and log. */
const TOLERANCE = 1e-9;

function probeStructure(structure: Structure, hyper: Hyperparameters, points: readonly Point[]): number[] {
  const [first] = points;
  const gaps = points.slice(1).map((point) => point[0] - points[0][0]);
  switch (structure.kind) {
    case "kernel":
      return points.map((point) => structure.covariance(first, point, hyper));
    case "basis":
      return indices(Math.min(structure.size, MOST_FUNCTIONS)).flatMap((i) => [
        structure.variance(i, hyper),
        ...[first, points.at(-1)!].map((point) => structure.evaluate(point, i)),
      ]);
    case "markov":
      return [
        structure.start(hyper, gaps[0]),
        ...gaps.flatMap((gap) => Object.values(structure.step(gap, hyper))),
      ].flat(2);
    case "labels":
      return [];
  }
}

export function probesOf({ design, posterior }: FitRecord, library: Library): Probes {
  const probes: Record<string, number[]> = {};
  design.curves.forEach(({ prior: name, args, domain, forms }, curve) => {
    const draws = posterior.curves[curve];
    const prior = library.priors.find((own) => keyOf(own) === name);
    if (!prior || builtInPriors.includes(prior) || draws.kind === "smooth") return;
    const structure = prior.structure({ args, inputs: domain });
    const points = PLACES.map((place) => domain.map(({ min, max }, i) => min + place ** (i + 1) * (max - min)));
    const shapes = new Map(draws.shapes.map((shape) => [forms && shape.at(-1), shape]));
    const hypers = [...shapes.values()].map(shapeNamer(prior, domain.length, forms));
    (probes[`the prior ${name}`] ??= []).push(...hypers.flatMap((hyper) => probeStructure(structure, hyper, points)));
  });
  if (!builtInFamilies.some(({ name }) => name === design.family)) {
    const family = familyFrom(design, library.families);
    const values = family.parameters.map(({ name, range }) => {
      const drawn = posterior.parameters.find((own) => own.name === name);
      return drawn ? mean(drawn.values) : Math.max(range?.min ?? 0, 0) + 0.4;
    });
    probes[`the family ${design.family}`] = [0, 0.4, 1, 3].flatMap((y) => [
      family.logKernel(y, 0.3, 3, values) + family.logConstant(y, 3, values),
      family.cdf(y, 0.3, 3, values),
      meanOf(family)(y, 3, values),
    ]);
  }
  return Object.fromEntries(
    Object.entries(probes).map(([name, values]) => [
      name,
      values.map((value) => (Number.isFinite(value) ? value : null)),
    ]),
  );
}

export function checkProbes(saved: Probes, present: Probes): void {
  for (const [plugin, values] of Object.entries(saved)) {
    const isSame = (value: number | null, i: number) =>
      value === present[plugin][i] ||
      (value !== null && Math.abs(value - (present[plugin][i] ?? NaN)) <= TOLERANCE * Math.abs(value) + 1e-14);
    if (present[plugin]?.length === values.length && values.every(isSame)) continue;
    const advice = "Supply the version that it was fitted with, or fit the model again.";
    fail("changed-plugin", `This fit was made when ${plugin} gave other values than it does now.`, undefined, advice);
  }
}
