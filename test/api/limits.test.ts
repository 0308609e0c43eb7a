import { expect, test } from "vitest";
import { check, compile, fit, HalflineError, LIMITS } from "../../src/index.ts";
import { halfline, scratch } from "../support/command.ts";
import { column, curveData, errorOf } from "../support/data.ts";

const file = scratch();
const data = { ...curveData(2000), id: column(2000, (i) => `s${i % 1000}`), g: column(2000, (i) => i % 200) };

test.each([
  ["a long model", `y ~ x${" ".repeat(LIMITS.modelCharacters)}`],
  ["deep brackets", `y ~ ${"(".repeat(20_000)}x${")".repeat(20_000)}`],
  ["a chain of signs", `y ~ (${"-".repeat(50_000)}x)`],
  ["a tower of powers", `y ~ ${"x^".repeat(30_000)}x`],
  ["a long response", `${"x+".repeat(30_000)}y ~ x`],
  ["many terms", `y ~ ${column(5000, (i) => `sin(${i}*x)`).join("+")}`],
  ["many levels", "y ~ id"],
  ["many curves", "y ~ f(x) : by=g"],
  ["many draws", "y ~ x; draws = 1e9"],
  ["many draws over chains", "y ~ x; draws = 900000"],
  ["many chains", "y ~ x; chains = 1000"],
  ["a large basis", "y ~ f(x) : prior=fourier(K=1e6)"],
  ["more draws than memory", "y ~ (1 | g); draws = 250000"],
])("%s is refused as past a limit", async (_, model) => {
  expect((await errorOf(() => fit(model, data))).diagnostics[0].code).toBe("limit");
});

test("many columns are refused", async () => {
  const wide = Object.fromEntries(column(LIMITS.columnsInData + 1, (i) => [`c${i}`, [1]]));
  expect((await errorOf(() => check("c1 ~ c2", wide))).diagnostics[0].code).toBe("limit");
});

test("model text reaches no prototype", () => {
  const templates =
    "y ~ N|y ~ N(x)|y ~ f(x) : N=1|y ~ f(x) : prior=N|y ~ f(x) : prior=gp(N)|y ~ f(x) : prior=gp(se, N=1)|y ~ f(x) : prior=gp(se, sd=N(1))|y ~ f(x) : smoother=N|y ~ x; N = 1|y ~ x; N ~ normal(0, 1)|y ~ x; family = N|y ~ x; draws = N(1)";
  const before = Object.getOwnPropertyNames(Object.prototype);
  for (const name of ["__proto__", "constructor", "toString", "process.exit"]) {
    for (const template of templates.split("|"))
      expect(() => compile(template.replace("N", name)).check(data)).toThrow(HalflineError);
  }
  expect(Object.getOwnPropertyNames(Object.prototype)).toEqual(before);
});

test("control characters in the data never reach a terminal", () => {
  const path = file(
    "escapes.csv",
    `y,g\n${column(9, (i) => `${i},${["\x1b[2Jb", "\x1b]0;c\x07", "z"][i % 3]}`).join("\n")}\n`,
  );
  const outputs = [
    ["fit", "y ~ g", path, "--save", file("fit.json")],
    ["fit", "y ~ f(g)", path],
    ["check", "y ~ g", path],
    ["predict", file("fit.json"), path],
  ].map((args) => halfline(args));
  for (const { stdout, stderr } of outputs) {
    expect(stdout + stderr).toContain("\\u001b");
    expect(stdout + stderr).not.toContain("\x1b");
  }
});
