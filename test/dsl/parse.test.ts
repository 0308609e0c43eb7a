import * as fc from "fast-check";
import { expect, test } from "vitest";
import { compile, HalflineError, parse, print } from "../../src/index.ts";
import { OPERATORS, withoutSpans } from "../../src/ir/model.ts";
import { errorOf } from "../support/data.ts";

test.each([
  ["y~a+f(x):prior=gp(se),by=g", "y ~ a + f(x) : prior=gp(se), by=g"],
  [
    "y ~ a +\n  b # why\n  + f(x)\n  : prior=xprior(\n nu=eb)\n\n;b~normal(0,var=2);draws=9",
    "y ~ a + b + f(x) : prior=xprior(nu=eb)\nb ~ normal(0, var=2)\ndraws = 9",
  ],
  ["y ~ a - 1", "y ~ 0 + a"],
  ["y ~ -1 + a", "y ~ 0 + a"],
  ["y ~ 1", "y ~ 1"],
  ["y ~ x**2 + (-x^2) + ((-x)^2) + 2^-x + (a - (b - c))*k", "y ~ x^2 + (-x^2) + (-x)^2 + 2^-x + (a - (b - c))*k"],
  ["`hourly wage` ~ 温度 + a.b_c + `plain`", "`hourly wage` ~ 温度 + a.b_c + plain"],
  [
    "\ufeffy ∼ (a − b)×k + (g == “north”)\r\nk ~ normal(–1, 1e−2)\r\n",
    'y ~ (a - b)*k + (g == "north")\nk ~ normal(-1, 0.01)',
  ],
])("%j prints as %j", (text, printed) => {
  expect(print(parse(text))).toBe(printed);
});

test("the IR is plain JSON, with a place for each part", () => {
  const model = parse("y ~ a +\n  f(x)");
  expect(JSON.parse(JSON.stringify(model))).toEqual(model);
  expect(model.terms[1].expression.span).toEqual({ start: 10, end: 14, line: 2, column: 3 });
});

test("several errors come in one run, each with a frame", async () => {
  const { message } = await errorOf(() => compile("y ~ lgo(a) + f(x) : prior=gp(es)\ndraws = 1.5"));
  expect(message).toMatchInlineSnapshot(`
    "line 1, column 5: There is no function "lgo".
      1 | y ~ lgo(a) + f(x) : prior=gp(es)
        |     ^^^^^^
      Did you mean "log"?

    line 1, column 30: There is no gp(es).
      1 | y ~ lgo(a) + f(x) : prior=gp(es)
        |                              ^^
      Did you mean "se"?

    line 2, column 9: draws must be a whole number from 10 to 1000000, not 1.5.
      2 | draws = 1.5
        |         ^^^"
  `);
});

const text = fc
  .string({ unit: "grapheme", minLength: 1, maxLength: 4 })
  .map((value) => value.normalize())
  .filter((value) => !/[\r\n]/.test(value));
const name = fc.oneof(fc.constantFrom("x", "e5", ".5", "a`b", "f", "__proto__"), text);
const { expression } = fc.letrec((self) => ({
  assignment: fc.record({ name, value: self("expression") }),
  expression: fc.oneof(
    { maxDepth: 3 },
    fc.record({ kind: fc.constant("name"), name }),
    fc.record({ kind: fc.constant("number"), value: fc.double({ min: 2, noNaN: true, noDefaultInfinity: true }) }),
    fc.record({ kind: fc.constant("string"), value: text }),
    fc.record({ kind: fc.constant("negate"), operand: self("expression") }),
    fc.record({
      kind: fc.constant("binary"),
      operator: fc.constantFrom(...OPERATORS),
      left: self("expression"),
      right: self("expression"),
    }),
    fc.record({ kind: fc.constant("list"), items: fc.array(self("expression"), { minLength: 1, maxLength: 2 }) }),
    fc.record({
      kind: fc.constant("call"),
      name,
      args: fc.array(self("expression"), { maxLength: 2 }),
      named: fc.array(self("assignment"), { maxLength: 1 }),
    }),
  ),
}));

test("any model, printed and parsed again, is the same IR", async () => {
  const assignments = fc.array(fc.record({ name, value: expression }), { maxLength: 1 });
  const term = fc.record({
    expression: expression.filter((value) => (value.operand ?? value).kind !== "number"),
    options: assignments,
  });
  const models = fc.record({
    response: expression,
    intercept: fc.boolean(),
    terms: fc.array(term, { maxLength: 3 }),
    priors: fc.constant([]),
    settings: assignments,
  });
  await fc.assert(
    fc.property(models, (model) => void expect(withoutSpans(parse(print(model)))).toEqual(withoutSpans(model))),
    { seed: 1, numRuns: 500 },
  );
});

test("random text gives a model or a diagnostic, and never a crash", async () => {
  const words =
    'y x f u b factor offset prior by gp se eb normal fourier K sd sigma draws family constructor ~ ~ + + - * / ^ : , = == ( ( ) ) [ ] ; | ` " # 0 1 2.5 \n';
  const soup = fc.array(fc.constantFrom(...words.split(" ")), { maxLength: 14 }).map((parts) => parts.join(" "));
  const texts = fc.oneof(
    fc.string({ unit: "binary" }),
    soup,
    soup.map((rest) => `y ~ ${rest}`),
    soup.map((rest) => `y ~ f(x) : prior=gp(se, ${rest})`),
  );
  const survives = (value) => {
    try {
      return compile(value).ir.terms.length >= 0;
    } catch (error) {
      return (
        error instanceof HalflineError && error.diagnostics.length > 0 && !/undefined|NaN|Expecting/.test(error.message)
      );
    }
  };
  await fc.assert(fc.property(texts, survives), { seed: 1, numRuns: 5000 });
});
