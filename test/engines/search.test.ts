// The search must reach the posterior's mode, or say which limit stopped it.
import { expect, test } from "vitest";
import { fit, load } from "../../src/index.ts";
import { codesOf, column, expectWithin, generator, rms } from "../support/data.ts";

const wave = (x, period) => Math.sin((2 * Math.PI * x) / period);
const short = { chains: 1, draws: 50, warmup: 10 };
const sigmaOf = async (model, rows) => (await fit(model, rows, short)).parameters.sigma.mean;

function series(count, period) {
  const { normal } = generator(1);
  return column(count, (x) => ({ x, y: wave(x, period) + x / 2000 + 0.3 * normal() }));
}

test("a short cycle in a long series is found", async () => {
  expectWithin(await sigmaOf("y ~ f(x)", series(1095, 7)), 0.3, 0.04);
});

test("a cycle that the limit on rank cannot hold is reported", async () => {
  expect(codesOf(await fit("y ~ f(x) : prior=gp(se)", series(3650, 7), short))).toContain("rank-limit");
});

test(
  "the default curve takes a Markov form for such a cycle, and keeps it when saved",
  { tags: ["slow"] },
  async () => {
    const result = load(JSON.stringify(await fit("y ~ f(x)", series(3650, 7), short)));
    expect(codesOf(result)).not.toContain("rank-limit");
    expect(result.summary().curves["f(x)"].prior).toBe("gp(matern52)");
    const x = column(70, (i) => 2000 + i);
    expect(
      rms(
        result.predict({ x }).mean,
        x.map((at) => wave(at, 7) + at / 2000),
      ),
    ).toBeLessThan(0.25);
  },
);

test("a cycle in one input of a surface is found", async () => {
  const { normal, uniform } = generator(2);
  const rows = column(300, (t) => ({ t, z: uniform() })).map((row) => ({
    ...row,
    y: wave(row.t, 37) + row.z + 0.2 * normal(),
  }));
  expectWithin(await sigmaOf("y ~ f(z, t)", rows), 0.2, 0.03);
});

test.each([
  ["gp(se)", 600, 2, 1e6],
  ["gp(se)", 40, 2, 1e6],
  ["gp(se)", 5000, 3, 1e9],
  ["gp(matern52)", 600, 2, 1e6],
  ["xprior", 600, 2, 1e6],
])("%s follows %i rows in %i clusters %d apart", async (prior, count, clusters, gap) => {
  const { normal, uniform } = generator(3);
  const rows = column(count, uniform).map((u, i) => ({ x: u + (i % clusters) * gap, y: wave(u, 1) + 0.1 * normal() }));
  const noise = rms(
    rows.map(({ y }) => y),
    rows.map(({ x }) => wave(x % gap, 1)),
  );
  expectWithin(await sigmaOf(`y ~ f(x) : prior=${prior}`, rows), noise, 0.02);
});

test("a curve beside many groups of large counts does not take their variance as detail", async () => {
  const { normal } = generator(3);
  const effects = column(220, () => 1.2 * normal());
  const rows = column(440, (i) => {
    const mean = Math.exp(6 + Math.sin(i / 80) + effects[i % 220]);
    return { x: i / 440, g: i % 220, y: Math.round(mean + Math.sqrt(mean) * normal()) };
  });
  const { parameters } = await fit("y ~ f(x) + u(g) : prior=iid; family = poisson", rows, { draws: 250, thin: 1 });
  expectWithin(parameters["u(g).variance"].mean, 1.44, 0.35);
  expect(parameters["f(x).lengthscale"].lower).toBeGreaterThan(0.1);
  expect(parameters["f(x).lengthscale"].ess).toBeGreaterThan(200);
});
