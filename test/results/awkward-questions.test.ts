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

test.each([3, 4])("the slope of a polynomial of degree %i in a calendar year is its derivative", async (degree) => {
  const years = column(300, (i) => 2010 + (i % 11));
  const data = noisy(years, (year) => ((year - 2015) / 5) ** 3, 0.1);
  const powers = (base) => column(degree, (k) => `${base}^${k + 1}*b${k}`).join(" + ");
  const at = [2010, 2011, 2017, 2018.3];
  const got = (await fit(`y ~ ${powers("x")}`, data)).slope("x", { at });
  const wanted = (await fit(`y ~ ${powers("(x - 2015)")}`, data)).slope("x", { at });
  at.forEach((_, i) => expectWithin(got.mean[i], wanted.mean[i], 0.15 * wanted.sd[i]));
  at.forEach((_, i) => expectWithin(got.sd[i], wanted.sd[i], 0.1 * wanted.sd[i]));
});

test("a slight trend puts the peak of a strong cycle in its last turn", async () => {
  const data = noisy(
    column(4000, (i) => i / 20.3),
    (x) => 0.002 * x + 3 * Math.sin(2 * Math.PI * x),
    0.2,
  );
  const { lower, upper } = (await fit("y ~ x + f(x) : prior=gp(periodic, period=1)", data)).peak("x");
  for (const end of [lower, upper]) expectWithin(end, 196.25, 0.02);
});

test("a cycle keeps its slope at the instant that the clocks change", async () => {
  const hours = column(500, (i) => new Date(Date.UTC(2023, 2, 1, i)));
  const local = (date) => (date.getUTCHours() - (date < new Date("2023-03-12T07:00Z") ? 5 : 4)) / 24;
  const data = noisy(hours, (date) => Math.sin(2 * Math.PI * local(date)), 0.05);
  const result = await fit('y ~ f(x) : prior=gp(periodic, period=days(1)); timezone = "America/New_York"', data);
  expectWithin(result.slope("x", { at: "2023-03-12T03:00-04:00" }).mean, 2 * Math.PI * Math.SQRT1_2, 0.2);
});

test("rows in UTC are remarked on if the fit was on another clock", async () => {
  const stamps = column(96, (i) => `${day(i >> 2)}T${String(6 * (i % 4)).padStart(2, "0")}:00-04:00`);
  const result = await fit(
    "y ~ factor(hour(x))",
    noisy(stamps, (_, i) => i % 4, 0.1),
  );
  expect(codesOf(result.predict({ x: [new Date("2023-01-02T06:00Z")] }))).toEqual(["other-clock"]);
  expect(codesOf(result.predict({ x: stamps }))).toEqual([]);
});

test("a smoother neither shoots across a gap nor peaks at a lone row", async () => {
  const x = [...column(200, (i) => i / 20), 14, 14.01, 17];
  const data = noisy(x, (value) => (value === 14.01 ? 2 : Math.exp(-((value - 4) ** 2) / 4)), 0.05);
  const result = await fit("y ~ f(x) : smoother=local_linear(h=1)", data);
  const prediction = result.predict({ x: [14.9] });
  expectWithin(prediction.mean[0], 1, 0.2);
  expect(codesOf(prediction)).toEqual(["thin-window"]);
  expectWithin(result.peak("x").mean, 4, 0.2);
});

test("an effect says when it takes many rows beyond a curve's data", async () => {
  const result = await fit(
    "y ~ f(x)",
    noisy(
      column(100, (i) => i / 10),
      Math.sin,
      0.2,
    ),
  );
  expect([1, 5].map((by) => codesOf(result.effect("x", { by })))).toEqual([[], ["extrapolated"]]);
});
