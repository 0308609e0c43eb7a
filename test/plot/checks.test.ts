// The report's checks are clean under the true model, and name what is wrong under another.
import { expect, test } from "vitest";
import { fit, load } from "../../dist/index.js";
import { report } from "../../dist/plot-node.js";
import { FURTHER_FAMILIES, usualValues } from "../../studies/generative.js";
import { average, column, example, expectWithin, generator } from "../support/data.ts";
import { OTHER_FAMILIES, responders } from "../support/models.ts";

const QUICK = { chains: 2, draws: 150, thin: 1, workers: 1 };
const CLEAN = "The tests find no missed curve, wrong distribution, uneven spread or correlation";

function expectStandard({ standardised }) {
  const se = 1 / Math.sqrt(standardised.length);
  expectWithin(average(standardised), 0, 3 * se);
  expectWithin(average(standardised.map((z) => z * z)), 1, 3 * Math.SQRT2 * se);
}

test.each(["gaussian", ...OTHER_FAMILIES, ...Object.keys(FURTHER_FAMILIES)])(
  "a true %s model has clean checks",
  async (family) => {
    const random = generator(19);
    const respond =
      responders(random)[family] ?? ((at) => FURTHER_FAMILIES[family].draw(at, usualValues(family), random));
    const [x, d] = [column(400, random.uniform), column(400, random.normal)];
    const data = { x, d, n: x.map(() => 10), y: x.map((at, i) => respond(0.3 + at + 0.4 * d[i])) };
    const result = await fit(`y ~ d + x; family = ${family}`, data, QUICK);
    const page = report(result);
    expectStandard(result.residuals());
    expect(page).toContain(CLEAN);
    expect(page).toContain("x from ");
    expect(page).not.toMatch(/NaN|undefined|Infinity/);
  },
);

function subjects(count, rows, respond) {
  const random = generator(4);
  const effects = column(count, random.normal);
  const id = column(count * rows, (i) => Math.floor(i / rows));
  const x = column(count * rows, random.uniform);
  return { id, x, y: id.map((own, i) => respond(effects[own], x[i], random)) };
}

test("subjects of two rows have clean checks", async () => {
  const data = subjects(300, 2, (effect, x, { normal }) => effect + Math.sin(5 * x) + 0.5 * normal());
  const result = await fit("y ~ f(x) + u(id) : prior=iid", data, QUICK);
  expectStandard(result.residuals());
  expect(report(result)).toContain(CLEAN);
});

test("a row is scored as the closed form does, given the other of its pair", async () => {
  const data = subjects(40, 2, (effect, _, { normal }) => effect + normal());
  const result = await fit("y ~ 0 + u(id) : prior=iid(sd=1); sigma = 1", data, { draws: 2500 });
  // y₁ | y₂ ~ N(y₂ / 2, 3 / 2).
  result
    .residuals()
    .standardised.forEach((z, row) => expectWithin(z, (data.y[row] - data.y[row ^ 1] / 2) / Math.sqrt(1.5), 0.05));
  const loaded = load(JSON.stringify(result));
  expect(loaded.residuals(data)).toEqual(result.residuals());
  // A new row's predictor is N((y₁ + y₂) / 3, 1 / 3).
  expectWithin(loaded.residuals(data, { fitted: false }).expected[0], (data.y[0] + data.y[1]) / 3, 0.03);
});

test.each([
  ["counts with an effect for each row", "poisson", 1, 4],
  ["events in pairs", "bernoulli", 2, 0],
])("%s have standard residuals", async (_, family, rows, level) => {
  const data = subjects(300, rows, (effect, __, random) => responders(random)[family](level + effect));
  expectStandard((await fit(`y ~ (1 | id); family = ${family}`, data, QUICK)).residuals());
});

test.each([
  ["bend along x. Try a curve, f(x).", (x, { normal }) => 4 * x * x + normal()],
  ["grow with", (x, { normal }) => (0.2 + x) * normal()],
  ["do not have the distribution", (_, { uniform }) => -Math.log(uniform())],
  [
    "Neighbouring rows",
    (
      (last) =>
      (_, { normal }) =>
        (last = 0.4 * last + normal())
    )(0),
  ],
])("a wrong model is told that its residuals: %s", async (said, noise) => {
  const data = subjects(4000, 1, (_, x, random) => x + noise(x, random));
  expect(report(await fit("y ~ x", data, QUICK))).toContain(said);
});

test("of many rows, the used ones are sampled, with every group among them", async () => {
  const { x, y } = subjects(6000, 1, (effect) => effect);
  const data = { x, g: x.map((_, i) => "aabb"[i % 4]), y: y.map((value, i) => (i % 2 ? value : null)) };
  const result = await fit("y ~ x + g", data, QUICK);
  const { rows, columns } = result.residuals();
  expect([new Set(rows).size, rows.every((row) => row % 2 === 0)]).toEqual([1500, true]);
  expectWithin(columns.g.filter((g) => g === "a").length, 750, 60);
  expect(result.residuals(undefined, { all: true }).rows).toHaveLength(3000);
  expect(load(JSON.stringify(result)).residuals(data).rows).toEqual(rows);
  expect(report(result)).toContain("a sample of 1,500 rows, and 3,000 were fitted");
});

test("a file that is sorted by its response is not blamed for correlation", async () => {
  const page = report(await fit("low ~ smoke + lwt; family = bernoulli", await example("birthwt"), QUICK));
  expect([page.includes("Neighbouring rows"), page.includes("correlation is not tested")]).toEqual([false, true]);
});

test("a curve that passes through its rows is not tested", async () => {
  const { normal } = generator(2);
  let level = 0;
  const data = { x: column(100, (i) => i), y: column(100, () => (level += normal())) };
  expect(report(await fit("y ~ f(x) : prior=gp(matern12)", data, QUICK))).toContain("drawn and not tested");
});
