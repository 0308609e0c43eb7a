// A warning must be true, and a fault that changes the intervals must get one.
import { describe, expect, test } from "vitest";
import { check, fit } from "../../src/index.ts";
import { codesOf, column, day, errorOf, expectWithin, generator } from "../support/data.ts";
import { familyData, OTHER_FAMILIES, responders } from "../support/models.ts";

test.each([
  ["factor(weekday(date))", false],
  ["factor(month(date))", false],
  ['(date >= "2024-01-01")', false],
  ["sin(date)", false],
  ["date", true],
  ["date^2", true],
  ["log(date)", true],
])("%s beside f(date) is collinear: %s", (term, wanted) => {
  const data = { date: column(1000, (i) => day(i)), y: column(1000, Math.sin) };
  expect(codesOf(check(`y ~ f(date) + ${term}`, data))).toEqual(wanted ? ["collinear"] : []);
});

test("a trend beside correlated errors is not collinear", () => {
  expect(
    check("y ~ t + ar(t) : prior=gp(matern12)", { t: column(50, (i) => i), y: column(50, Math.sin) }).warnings,
  ).toEqual([]);
});

test("rare events with exposures are not overdispersed", async () => {
  const { uniform } = generator(1);
  const waits = column(2000, (i) => -Math.log(uniform()) / (0.1 * Math.exp(0.5 * (i % 2))));
  const rows = waits.map((wait, i) => ({ d: i % 2, event: +(wait < 1), time: Math.min(1, wait) }));
  expect(codesOf(await fit("event ~ d + offset(log(time)); family = poisson", rows, { draws: 300 }))).toEqual([]);
});

test("binomial counts with an effect left out are overdispersed", async () => {
  const random = generator(2);
  const rows = column(200, () => ({ n: 10, y: responders(random)["binomial(trials=n)"](0.7 * random.normal()) }));
  expect(codesOf(await fit("y ~ 1; family = binomial(trials=n)", rows))).toEqual(["overdispersion"]);
});

describe.each(["f(x)", "f(x) : smoother=local_linear", "f(x); family = student_t"])("under %s", (term) => {
  test("noise that grows with x is reported, unless weights allow for it", async () => {
    const { uniform, normal } = generator(3);
    const rows = column(300, uniform).map((x) => ({
      x,
      w: Math.exp(-6 * x),
      y: Math.sin(4 * x) + 0.05 * Math.exp(3 * x) * normal(),
    }));
    const { warnings } = await fit(`y ~ ${term}${term.includes("student_t") ? "; thin = 1" : ""}`, rows);
    expect(warnings.find(({ code }) => code === "uneven-noise").message).toContain("with x");
    if (!term.includes("smoother")) expect(codesOf(await fit(`y ~ ${term}; weights = w`, rows))).toEqual([]);
  });
});

describe("correlated residuals", () => {
  const { normal } = generator(4);
  let error = 0;
  const rows = column(200, (t) => ({ t, d: normal(), y: t / 50 + (error = 0.7 * error + normal()) }));
  const messageOf = async (model, data) =>
    (await fit(model, data)).warnings.find(({ code }) => code === "correlated-residuals")?.message;

  test("are found along a column in any order of rows, and along the rows alone", async () => {
    expect(
      await messageOf(
        "y ~ t + d",
        rows.toSorted((a, b) => a.d - b.d),
      ),
    ).toContain("next to each other in t ");
    expect(await messageOf("y - t/50 ~ d", rows)).toContain("the order of the rows");
  });

  test("are found within subjects, and in a cycle of four", async () => {
    const panel = rows.map((row, i) => ({ ...row, id: Math.floor(i / 20), t: i % 20 })).sort((a, b) => a.t - b.t);
    expect(await messageOf("y ~ t + u(id) : prior=iid", panel)).toContain("in t within id");
    expect(
      await messageOf(
        "y ~ t",
        rows.map(({ t, d }) => ({ t, y: d / 2 + Math.cos((Math.PI * t) / 2) })),
      ),
    ).toContain("two apart");
  });

  test("go once the errors are modelled, and are not made by sorting on the response", async () => {
    expect(codesOf(await fit("y ~ t + ar(t) : prior=gp(matern12)", rows))).toEqual([]);
    expect(
      await messageOf(
        "y ~ d",
        rows.toSorted((a, b) => a.y - b.y),
      ),
    ).toBeUndefined();
  });
});

test("a random slope in a calendar year pivots at its mean, and with no levels to pivot on says to move its origin", async () => {
  const { normal } = generator(5);
  const slopes = column(25, () => 0.6 * normal());
  const rows = column(250, (i) => ({
    id: `s${i % 25}`,
    year: 2011 + Math.floor(i / 25),
    y: slopes[i % 25] * (Math.floor(i / 25) - 4.5) + 0.3 * normal(),
  }));
  const model = (slope) => `y ~ u(id) : prior=iid + v(id)*${slope} : prior=iid`;
  const [raw, centred] = [await fit(model("year"), rows), await fit(model("(year - 2015.5)"), rows)];
  expect(raw.warnings).toMatchObject([{ code: "far-origin", message: expect.stringContaining("at its mean, 2015.5") }]);
  expect(codesOf(centred)).toEqual([]);
  raw.predict(rows).mean.forEach((mean, row) => expectWithin(mean, centred.predict([rows[row]]).mean[0], 0.03));
  expect(check("y ~ v(id)*year : prior=iid", rows).warnings).toMatchObject([
    { code: "far-origin", suggestion: expect.stringContaining("(year - 2016)") },
  ]);
});

test("at most one fit in twenty of a right model draws any warning", { tags: ["slow"] }, async () => {
  const said = [];
  const cases = ["gaussian", ...OTHER_FAMILIES].map((family) => [`d + f(x); family = ${family}`, family]);
  cases.push(["d + f(x) : prior=xprior", "gaussian"], ["d + f(x) + u(g) : prior=iid", "gaussian"]);
  for (const [terms, family] of cases) {
    for (let seed = 0; seed < 5; seed++)
      said.push(
        codesOf(await fit(`y ~ ${terms}`, { ...familyData(family, 100, seed), g: column(100, (i) => i % 20) })),
      );
  }
  expect(said.filter(({ length }) => length > 0).length).toBeLessThanOrEqual(said.length / 20);
});

test.each([
  ["lg(x)", 'Did you mean "log"?'],
  ["minute(x)", "The functions are"],
  ["g(x)", "g(x) : prior=gp(se)"],
  ["(x + z)^2", "write x*z."],
  ["(x + z + a)^2", "write x*z + x*a + z*a."],
  ["x:z:a", "x*z*a*beta"],
  ['s(a, bs="re")', "(1 | a)"],
  ['s(x, a, bs="fs")', "g(x) : prior=gp(se), within=a"],
  ['s(x, bs="cc", by=a)', "f(x) : prior=gp(periodic, period=…), by=a"],
  ["poly(x, 3)", "x + x^2 + x^3"],
  ['relevel(a, ref="b")', 'factor(a, ref="b")'],
])("the advice on %s leads to the same model", async (terms, advice) => {
  const data = { x: [1, 2, 3], z: [2, 1, 5], a: [3, 1, 1], y: [1, 3, 2] };
  expect((await errorOf(() => check(`y ~ ${terms}`, data))).diagnostics[0].suggestion).toContain(advice);
});

test("a curve that cannot follow a skewed input is told to take its log", async () => {
  const { normal } = generator(3);
  const x = column(800, () => Math.exp(2 * normal() + 3));
  const { warnings } = await fit("y ~ f(x) : prior=gp(se)", {
    x,
    y: x.map((value) => 0.3 * normal() - (Math.log(value) - 1) ** 2 / 4),
  });
  expect(warnings.find(({ code }) => code === "correlated-residuals").suggestion).toContain("f(log(x))");
});
