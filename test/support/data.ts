import { fileURLToPath } from "node:url";
import { expect } from "vitest";
import { HalflineError } from "../../src/index.ts";
import { Random } from "../../src/math/random.ts";
import { readTable } from "../../src/node/index.ts";

export const root = fileURLToPath(new URL("../../", import.meta.url));
export const example = (name) => readTable(`${root}examples/data/${name}.csv`);
export const generator = (seed) => new Random(seed, "test");
export const column = (length, value) => Array.from({ length }, (_, i) => value(i));
export const average = (values) => values.reduce((a, b) => a + b, 0) / values.length;
export const rms = (a, b) => Math.sqrt(average(Array.from(a, (value: number, i) => (value - b[i]) ** 2)));
export const codesOf = (result) => result.warnings.map(({ code }) => code);
export const pick = (data, rows) =>
  Object.fromEntries(Object.entries(data).map(([name, values]) => [name, rows.map((row) => values[row])]));

/** A line in d and a curve in x on (0, 1). */
export function curveData(rows, seed = 1, noise = 0.2) {
  const { uniform, normal } = generator(seed);
  const x = column(rows, uniform);
  const d = column(rows, normal);
  return { x, d, y: x.map((value, i) => 1 + 2 * d[i] + Math.sin(6 * value) + noise * normal()) };
}

export const day = (i, from = "2023-01-02") => new Date(Date.parse(from) + i * 864e5).toISOString().slice(0, 10);

export function expectWithin(got, wanted, within, label = "") {
  expect(Math.abs(got - wanted), `${label} is ${got}, not ${wanted}`).toBeLessThanOrEqual(within);
}

/** The `HalflineError` that an action must throw. */
export async function errorOf(action) {
  try {
    await action();
  } catch (error) {
    if (error instanceof HalflineError) return error;
    throw error;
  }
  throw new Error("It did not fail");
}
