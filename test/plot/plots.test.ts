import { expect, test } from "vitest";
import { fit, load } from "../../dist/index.js";
import { plotCurve, plotOverlay, plotTrace, report } from "../../dist/plot-node.js";
import { average, curveData, expectWithin } from "../support/data.ts";
import { familyData, OTHER_FAMILIES } from "../support/models.ts";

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

test.each(OTHER_FAMILIES)("under a true %s model, standardised residuals are standard normal", async (family) => {
  const { standardised } = (
    await fit(`y ~ d + f(x); family = ${family}`, familyData(family, 1200, 1), { draws: 100 })
  ).residuals();
  expectWithin(average(standardised), 0, 0.1);
  expectWithin(average(standardised.map((z) => z * z)), 1, 0.12);
});

test("a report says that a curve was constrained", async () => {
  const result = await fit("y ~ f(x) : constraint=[increasing, concave]", data, { draws: 50 });
  expect(report(result)).toContain("It is kept increasing and concave.");
});
