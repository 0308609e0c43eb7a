import { expect, test } from "vitest";
import { brownian } from "../../examples/priors/brownian.js";
import { pspline } from "../../examples/priors/pspline.js";
import { rq } from "../../examples/priors/rational-quadratic.js";
import { builtInPriors, checkPrior, definePrior, fit, lengthscale, load, squaredDistance } from "../../src/index.ts";
import { halfline, scratch } from "../support/command.ts";
import { curveData, errorOf } from "../support/data.ts";

const file = scratch();
const data = curveData(50);
const kernel = (covariance) =>
  definePrior({ name: "mine", hyperparameters: { lengthscale }, structure: () => ({ kind: "kernel", covariance }) });

test.each([...builtInPriors, brownian, pspline, rq])(
  "$name $variant passes checkPrior",
  { tags: ["slow"] },
  async (prior) => {
    expect((await checkPrior(prior)).ok).toBe(true);
  },
);

test.each([
  ["not positive semi-definite", kernel((a, b, hyper) => Number(squaredDistance(a, b, hyper.lengthscale) < 1))],
  ["not symmetric", kernel((a, b) => Math.exp(-Math.abs(a[0] - 2 * b[0])))],
  [
    "the log marginal likelihood is",
    definePrior({
      name: "mine",
      structure: () => ({
        kind: "kernel",
        covariance: (a, b) => Math.exp(-((a[0] - b[0]) ** 2) / 8),
        covariancesWith: (points) => (a, covariances) =>
          points.forEach((b, i) => (covariances[i] = Math.exp(-((a[0] - b[0]) ** 2) / 2))),
      }),
    }),
  ],
  ["its own code threw", kernel((a, b, hyper) => hyper.typo[0] * a[0] * b[0])],
  [
    "do not add up",
    definePrior({
      name: "mine",
      structure: () => ({
        kind: "markov",
        start: () => [[1]],
        step: (gap) => ({ transition: [[1]], noise: [[gap * gap]] }),
      }),
    }),
  ],
])("checkPrior catches a prior that is %s", async (fault, prior) => {
  expect((await errorOf(() => checkPrior(prior))).message).toContain(fault);
});

test("a plugin copy of a built-in gives the same draws, and is known only where it is passed", async () => {
  const copy = kernel((a, b, hyper) => Math.exp(-squaredDistance(a, b, hyper.lengthscale) / 2));
  const result = await fit("y ~ d + f(x) : prior=mine", data, { priors: [copy] });
  expect(result.draws("d")).toEqual((await fit("y ~ d + f(x) : prior=gp(se)", data)).draws("d"));
  expect((await errorOf(() => fit("y ~ f(x) : prior=mine", data))).message).toContain('no prior "mine"');
  expect(JSON.parse(JSON.stringify(result)).plugins).toEqual(["mine"]);
  expect((await errorOf(() => load(JSON.stringify(result)))).message).toContain("needs the prior mine");
});

test("the language checks a plugin's arguments", async () => {
  const messageFor = async (args) =>
    (await errorOf(() => fit(`y ~ f(x) : prior=pspline(${args})`, data, { priors: [pspline] }))).message;
  expect(await messageFor("segmnts=5")).toContain('Did you mean "segments"?');
  expect(await messageFor("segments=1.5")).toContain("segments must be a whole number from 2 to 200");
});

test("the command takes a plugin to fit, predict, ask and compare", () => {
  const [plugin, wage] = [["--plugin", "examples/priors/rational-quadratic.js"], "examples/data/wage.csv"];
  const model = "log(wage) ~ educ + f(exper) : prior=rq(alpha=eb)";
  expect(halfline(["fit", model, wage, "--save", file("rq.json"), ...plugin]).status).toBe(0);
  expect(halfline(["predict", file("rq.json"), wage]).stderr).toContain("--plugin");
  expect(halfline(["predict", file("rq.json"), wage, ...plugin]).stdout.split("\n")).toHaveLength(528);
  const ask = (question, ...args) =>
    JSON.parse(halfline([question, file("rq.json"), ...args, "--json", ...plugin]).stdout);
  const effect = ask("effect", "educ", "--from", "12", "--to", "16");
  expect(ask("difference", "--from", "educ=12", "--to", "educ=16").mean).toBeCloseTo(effect.mean, 9);
  expect(ask("slope", "educ", "--at", "12").mean).toBeCloseTo(effect.mean / 4, 6);
  expect(ask("peak", "exper").lower).toBeGreaterThan(10);
  const [line, curve] = JSON.parse(
    halfline(["compare", "log(wage) ~ educ + exper", model, "--data", wage, "--json", ...plugin]).stdout,
  );
  expect(curve.elpd).toBeGreaterThan(line.elpd + 10);
});

test.each([(a, b) => Math.abs(a[0] - b[0]), (a, b) => Number(Math.abs(a[0] - b[0]) < 0.2), undefined])(
  "a fit refuses a kernel that is no covariance: %#",
  async (covariance) => {
    expect(
      (await errorOf(() => fit("y ~ f(x) : prior=mine", data, { priors: [kernel(covariance)] }))).diagnostics[0].code,
    ).toBe("prior");
  },
);
