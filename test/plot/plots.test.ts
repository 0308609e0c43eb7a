import { expect, test } from "vitest";
import { fit, load } from "../../dist/index.js";
import { plotCurve, plotExpected, plotGroups, plotOverlay, plotTrace, report } from "../../dist/plot-node.js";
import { column, curveData, day, example, expectWithin } from "../support/data.ts";

const data = { ...curveData(90), id: curveData(90).x.map((_, i) => i % 45), g: curveData(90).x.map((_, i) => i % 2) };
const count = (svg, tag) => svg.split(`<${tag}`).length - 1;

test.each([
  "y ~ 1",
  "y ~ d + f(x) : smoother=local_linear",
  "y ~ f(x, d) + u(id) : prior=iid + u(g) : prior=iid",
  "y ~ f(x) : by=g + f(x)*d",
])("the report of %s has every curve, and no number that is not one", async (model) => {
  const result = await fit(model, data, model.includes("smoother") ? {} : { draws: 200 });
  const page = report(result);
  for (const label of Object.keys(result.summary().curves)) expect(page).toContain(`<figcaption>${label}:`);
  expect(page).not.toMatch(/NaN|undefined|Infinity/);
  expect(page).toContain("Does the model fit?");
  expect(page).not.toContain("is not drawn");
});

test("a loaded fit plots without rows, or with those that it is given", async () => {
  const result = await fit("y ~ d + f(x)", data);
  const loaded = load(JSON.stringify(result));
  expect([count(plotCurve(loaded), "circle"), count(plotCurve(result), "circle")]).toEqual([0, 90]);
  expect(plotCurve(loaded, "f(x)", { data })).toBe(plotCurve(result));
  expect(report(loaded)).not.toContain("Does the model fit?");
  expect(plotOverlay({ first: result, second: loaded })).toContain(">second<");
  expect(plotTrace(loaded, "d")).toMatch(/^<svg [^>]*xmlns=/);
});

test("a report says that a curve was constrained", async () => {
  const result = await fit("y ~ f(x) : constraint=[increasing, concave]", data, { draws: 50 });
  expect(report(result)).toContain("It is kept increasing and concave.");
});

test("a report leads with the response in its own units, for every column and by group", async () => {
  const result = await fit("log(wage) ~ educ + female + f(exper) : by=female", await example("wage"), { draws: 200 });
  const page = report(result);
  const headings = [...page.matchAll(/<h2>(.*?)<\/h2>/g)].map(([, title]) => title);
  expect([headings.slice(0, 2), headings.slice(-2)]).toEqual([
    ["What the model finds", "Effects"],
    ["Priors", "Data"],
  ]);
  for (const caption of ["By educ,", "By female,", "By exper and female,"]) expect(page).toContain(caption);
  expect(page).toContain("exper from 5 to 26,<wbr> where female = 1");

  // The men's line lies above the women's in mid-career, and lower y is higher on the page.
  const svg = plotGroups(result, "f(exper)");
  const [men, women] = [...svg.matchAll(/aria-label="line".*?d="M(.*?)"/g)].map(([, path]) =>
    Number(path.split("L")[40].split(",")[1]),
  );
  expect(women - men).toBeGreaterThan(20);
  expect(svg).toBe(plotExpected(result, "exper"));

  const { x, mean, held } = result.expected("female", { scale: "original" });
  const predicted = result.predict(
    x.map((female) => ({ ...held, female })),
    { scale: "original" },
  );
  expect([x, mean]).toEqual([["0", "1"], [...predicted.mean]]);
});

test("a binomial's expected response is for one trial", async () => {
  const result = await fit(
    "y ~ 1 + x; family = binomial(trials=n)",
    { x: [0, 1, 2], y: [100, 200, 300], n: [400, 400, 400] },
    { draws: 200 },
  );
  expectWithin(result.expected("x").mean[0], 0.25, 0.01);
});

test("options that change the model are printed in it", async () => {
  const rows = { ...data, w: data.x.map((x) => 1 + x) };
  const [changed, plain] = await Promise.all(
    [{ family: "gaussian", weights: "w" }, {}].map((options) =>
      fit("y ~ d # line\nfamily = student_t", rows, { ...options, draws: 20 }),
    ),
  );
  expect(report(changed)).toContain("<pre>y ~ d\nweights = w\nfamily = gaussian</pre>");
  expect(plain.summary().model).toBe("y ~ d # line\nfamily = student_t");
});

test("a season over forty years is drawn with its whole height", async () => {
  const { x, y } = curveData(200, 1, 0.01);
  const rows = { t: x.map((at) => 40 * at), y: x.map((at, i) => y[i] / 100 + Math.sin(80 * Math.PI * at)) };
  const { x: t, mean } = (await fit("y ~ t + s(t) : prior=gp(periodic, period=1)", rows, { draws: 50 })).expected("t");
  const peaks = mean.filter(
    (value, i) => t[i] > 1 && t[i] < 39 && value > 0.9 && value > mean[i - 1] && value > mean[i + 1],
  );
  expect(peaks).toHaveLength(38);
});

test("an effect of a date is the trend's, whatever the season, and a ratio near 1 keeps its digits", async () => {
  const days = column(1096, (i) => i);
  const rows = {
    date: days.map((i) => day(i)),
    y: days.map((i) => Math.round(200 * Math.exp(-1e-4 * i + 0.3 * Math.sin((2 * Math.PI * i) / 365.25)))),
  };
  const page = report(
    await fit("y ~ date + s(date) : prior=gp(periodic, period=years(1)); family = poisson", rows, { draws: 50 }),
  );
  const [, from, to, change] = /date from (\S+) to (\S+?)<.*?<td>(.*?)</.exec(page);
  const [start, end] = [from, to].map((date) => rows.date.indexOf(date));
  expect((end - start) % 364).toBeLessThan(3);
  expectWithin(Number(change), rows.y[end] - rows.y[start], 2);
  expect(page).toMatch(/rate ratio.*?<td>0\.999[89]/);
});
