import { expect, test } from "vitest";
import { check, fit, load } from "../../src/index.ts";
import { column, day, errorOf, expectWithin, generator } from "../support/data.ts";

/** What an expression gives for some stamps, read from a fit in which it is an offset. */
async function valuesOf(expression, t, settings = "") {
  const y = t.map((_, i) => i % 2);
  const result = await fit(`y ~ offset(${expression}); intercept = 0; ${settings}`, { t, y }, { draws: 10 });
  return Array.from(load(JSON.stringify(result)).predict({ t }).mean);
}

const STAMPS = [
  "2024-12-31T23:30:00-06:00",
  "2024-03-01T00:00:00+01:00",
  "2024-07-06 00:30+9:00",
  "2024-07-06T23:30:00Z",
];

test.each([
  ["year(t)", "", [2024, 2024, 2024, 2024]],
  ["month(t)", "", [12, 3, 7, 7]],
  ["yday(t)", "", [366, 61, 188, 188]],
  ["weekday(t)", "", [2, 5, 6, 6]],
  ["hour(t)", "", [23, 0, 0, 23]],
  ["hour(t + 0.5)", "", [11, 12, 12, 11]],
  ['(t >= "2024-03-01")', "", [1, 1, 1, 1]],
  ['(t >= "2024-03-01T00:00Z")', "", [1, 0, 1, 1]],
  ["hour(t)", 'timezone = "Europe/London"', [5, 23, 16, 0]],
  ["yday(t)", 'timezone = "UTC"', [1, 60, 187, 188]],
])("%s reads the local clock (%s)", async (expression, settings, wanted) => {
  expect(await valuesOf(expression, STAMPS, settings)).toEqual(wanted);
});

test("under a time zone, a stamp with no offset is already local, and a date stays a whole day", async () => {
  const zone = 'timezone = "America/Chicago"';
  const local = ["2023-03-12 01:00", "2023-03-12 03:00", "2023-03-12 13:00"];
  expect(await valuesOf("hour(t)", local, zone)).toEqual([1, 3, 13]);
  const hours = await valuesOf('24*(t - "2023-03-12T07:00Z")', local, zone);
  expect(hours.map((hour) => Math.round(hour))).toEqual([0, 1, 11]);
  expect(await valuesOf('t - "2023-03-11"', ["2023-03-11", "2023-03-12", "2023-03-13"], zone)).toEqual([0, 1, 2]);
  expect((await errorOf(() => check('y ~ hour(t); timezone = "Europe/Lundon"'))).message).toContain("no time zone");
});

test("a daily cycle follows the clock across daylight saving, in fits and in answers", async () => {
  const { normal } = generator(1);
  const rows = column(960, (i) => {
    const instant = Date.UTC(2023, 1, 20, 6 + i);
    const behind = instant < Date.UTC(2023, 2, 12, 8) ? 6 : 5;
    const local = new Date(instant - behind * 36e5);
    const y = 5 * Math.cos((Math.PI * (local.getUTCHours() - 18)) / 12) + 0.1 * normal();
    return { stamp: `${local.toISOString().slice(0, 19)}-0${behind}:00`, instant: new Date(instant), y };
  });
  const cycle = "prior=gp(periodic, period=days(1))";
  for (const [name, options] of [
    ["stamp", {}],
    ["instant", { timezone: "America/Chicago" }],
  ] as const) {
    const result = await fit(`y ~ f(${name}) : ${cycle}`, rows, options);
    expectWithin(result.parameters.sigma.mean, 0.1, 0.01);
    expect(result.peak(name).mean).toMatch(/T(?:17:5|18:0).*-0[56]:00$/);
    const [from, to] = ["2023-03-01T06:00-06:00", "2023-03-20T18:00-05:00"].map((value) => ({ [name]: value }));
    expectWithin(result.difference({ from, to }).mean, 10, 0.05);
    expectWithin(Math.max(...result.residuals().standardised.map(Math.abs)), 3.3, 1);
  }
  const hourly = await fit('y ~ factor(hour(instant)); timezone = "America/Chicago"', rows);
  expectWithin(hourly.parameters.sigma.mean, 0.1, 0.01);
});

test("a bare period on dates is refused where it was likely counted in rows", async () => {
  const dataOf = (dateAt) => ({ t: column(120, dateAt), y: column(120, Math.sin) });
  const monthly = dataOf((i) => `${2010 + Math.floor(i / 12)}-${String((i % 12) + 1).padStart(2, "0")}`);
  const model = (period) => `y ~ f(t) : prior=gp(periodic, period=${period})`;
  for (const [data, period, wanted] of [
    [monthly, 12, "years(1)"],
    [dataOf((i) => day(7 * i)), 52, "years(1)"],
    [dataOf((i) => new Date(i * 36e5)), 24, "days(1)"],
  ] as const)
    expect((await errorOf(() => check(model(period), data))).message).toContain(`period=${wanted}`);
  for (const [data, period] of [
    [monthly, 365.25],
    [monthly, "days(12)"],
    [dataOf((i) => day(i)), 7],
  ])
    expect(check(model(period), data).warnings).toEqual([]);
});
