// Questions on skewed columns, seasons, grouped rows and random effects.
import { expect, test } from "vitest";
import { fit, load } from "../../src/index.ts";
import { codesOf, column, day, errorOf, example, expectWithin, generator } from "../support/data.ts";

function noisy(x, curve, sd) {
  const { normal } = generator(1);
  return { x, y: x.map((value, i) => curve(value, i) + sd * normal()) };
}

test("an effect on binomial rows is the one on the trials written out", async () => {
  const sites = [
    ["city", 500, 50, 65],
    ["town", 60, 36, 21],
    ["farm", 40, 20, 12],
  ] as const;
  const grouped = sites.flatMap(([site, n, ...counts]) => counts.map((y, t) => ({ site, t, n, y })));
  const terms = 'y ~ site + t + (site == "town")*t*b1 + (site == "farm")*t*b2';
  const result = await fit(`${terms}; family = binomial(trials=n)`, grouped);
  const single = await fit(
    `${terms}; family = bernoulli`,
    grouped.flatMap((row) => column(row.n, (i) => ({ ...row, y: +(i < row.y) }))),
  );
  const [effect, wanted] = [result.effect("t"), single.effect("t")];
  expectWithin(effect.mean, (15 - 15 - 8) / 600, 0.003);
  expectWithin(effect.sd, wanted.sd, 0.06 * wanted.sd);
  expect(load(JSON.stringify(result)).effect("t", { data: grouped })).toEqual(effect);
});

test("an effect names the rows that its change leaves undefined, and passes over incomplete ones", async () => {
  const data = noisy(
    column(40, (i) => 1 + i / 40),
    Math.log,
    0.1,
  );
  const result = await fit("y ~ log(x)", data);
  expect((await errorOf(() => result.effect("x", { by: -1.04 }))).message).toMatch(
    /leaves 2 rows with no prediction.*: 1 and 2\./,
  );
  expect(result.effect("x", { data: { x: [1, null, 2] } })).toEqual(result.effect("x", { data: { x: [1, 2] } }));
});

test("an effect says when it holds the fitted groups fixed", async () => {
  const sleep = await example("sleepstudy");
  const slopes = await fit("Reaction ~ Days + u(Subject) : prior=iid + v(Subject)*Days : prior=iid", sleep);
  expect(codesOf(slopes.effect("Days"))).toEqual(["fitted-groups"]);
  expect(slopes.effect("Days").sd).toBeLessThan(0.5 * slopes.slope("Days", { at: 4 }).sd);
  expect(codesOf((await fit("Reaction ~ Days + u(Subject) : prior=iid", sleep)).effect("Days"))).toEqual([]);
});

test.each([
  ["x + f(x) : prior=gp(periodic, period=365)", 365],
  ["f(x) + season(x) : prior=gp(periodic, period=365)", 365],
  ["x + f(x) : prior=gp(periodic, period=7)", 7],
])("the peak of %s counts the trend and the season", async (terms, period) => {
  const curve = (x) => x / 200 + Math.sin((2 * Math.PI * x) / period);
  const highest = Math.max(...column(10_941, (i) => curve(i / 10)));
  const { mean, height } = (
    await fit(
      `y ~ ${terms}`,
      noisy(
        column(1095, (i) => i),
        curve,
        0.2,
      ),
      { draws: 250 },
    )
  ).peak("x");
  expectWithin(height.mean, highest, 0.06);
  expectWithin(curve(mean), highest, 0.02);
});

test("a peak among weekdays is on the right day", async () => {
  const { y } = noisy(
    column(1400, (i) => i),
    (i) => i / 100 + (i % 7 === 2 ? 3 : 0),
    0.1,
  );
  const result = await fit(
    "y ~ date + factor(weekday(date))",
    { date: column(1400, (i) => day(i)), y },
    { draws: 100 },
  );
  expect(String(result.peak("date").mean).slice(0, 10)).toBe(day(1395));
});

test.each(["f(log(x))", "f(log(x)) : prior=xprior", "log(x) + log(x)^2"])(
  "%s has its peak and its slope at small x",
  async (terms) => {
    const { normal } = generator(2);
    const result = await fit(
      `y ~ ${terms}`,
      noisy(
        column(500, () => Math.exp(8 + 3 * normal())),
        (x) => -((Math.log(x) - 7) ** 2) / 20,
        0.03,
      ),
    );
    expectWithin(Math.log(Number(result.peak("x").mean)), 7, 0.3);
    const { mean, sd } = result.slope("x", { at: 10 });
    expectWithin(mean, (7 - Math.log(10)) / 100, 3 * sd);
    expect(sd).toBeLessThan(0.01);
    expect(result.slope("x").x.filter((x) => Number(x) < 1000).length).toBeGreaterThan(5);
  },
);

test("a slope and a peak are found within a cluster that is a millionth of the range", async () => {
  const { uniform } = generator(3);
  const x = column(400, (i) => uniform() + (i % 2) * 1e6);
  const result = await fit("y ~ f(x) : by=g", {
    ...noisy(x, (at) => Math.sin(2 * Math.PI * at), 0.1),
    g: column(400, (i) => "ab"[i % 2]),
  });
  expectWithin(result.slope("x", { at: 0.5, given: { g: "a" } }).mean, -2 * Math.PI, 0.4);
  expectWithin(Number(result.peak("x", { given: { g: "b" } }).mean), 1e6 + 0.25, 0.02);
});
