import { expect, test } from "vitest";
import textMate from "../../grammar/halfline.tmLanguage.json";
import { ebnf } from "../../src/dsl/ebnf.ts";
import { complete, tokenize } from "../../src/index.ts";

test("the published grammar is the parser's", async () => {
  await expect(ebnf()).toMatchFileSnapshot("../../grammar/halfline.ebnf");
});

test("the TextMate grammar cuts and colours text as the lexer does", () => {
  const SCOPES = {
    comment: "comment",
    string: "string",
    constant: "number",
    entity: "function",
    "keyword.other": "keyword",
    variable: "name",
    "keyword.operator": "operator",
    punctuation: "operator",
  };
  const kinds = textMate.patterns.map(
    ({ name }) => Object.entries(SCOPES).find(([scope]) => name.startsWith(scope))[1],
  );
  const pattern = new RegExp(textMate.patterns.map(({ match }) => `(${match})`).join("|"), "gu");
  const line =
    'log(`a ``b`) ~ [温度, x.1]*β2 + (g == "x""y")**2e-3 − f(t) : prior=gp(se, sd=.5); k = \'a\' ≥ “b” # why "not"';
  const cut = [...line.matchAll(pattern)].map((match) => [match[0], kinds[match.slice(1).findIndex(Boolean)]]);
  expect(cut).toEqual(tokenize(line).map(({ text, kind }) => [text, kind]));
});

test.each([
  ["y ~ a + hou", "`hourly wage`"],
  ["y ~ f(x) : ", "prior="],
  ["y ~ f(x) : prior=gp", "gp(matern32)"],
  ["y ~ f(x) : prior=gp(", "periodic"],
  ["y ~ f(x) : prior=gp(periodic, ", "period="],
  ["y ~ f(x) : prior=fourier(decay=", "algebraic"],
  ["y ~ f(x) : prior=xprior(nu=", "eb"],
  ["y ~ f(x) : smoother=local_linear(kernel=", "gaussian"],
  ["y ~ f(x)\nfam", "family"],
  ["y ~ f(x)\nsigma ~ ", "half_t"],
])("%j can be completed with %s", (text, wanted) => {
  expect(complete(text, text.length, { columns: ["hourly wage"] }).options).toContain(wanted);
});

test.each(["y ~ x ", "y ~ f(x) ", "y ~ x; draws = ", "y ~ x; sigma ~ normal(", "y ~ 2", "y ~ x # x"])(
  "%j has no word to offer",
  (text) => {
    expect(complete(text, text.length, { columns: ["x"] }).options).toEqual([]);
  },
);

test("completion knows lists and labels, and where its word ends", () => {
  const after = (text) => complete(text, text.length, { columns: ["x"] }).options;
  expect(after("y ~ f(x) : constraint=[increasing, ")).toContain("concave");
  for (const text of ["y ~ (1 | a/", "y ~ f(x) : by=[a, "]) expect(after(text)).toEqual(["x"]);
  expect(after("y ~ log(")).not.toContain("f");
  expect(complete("y ~ tenure + x", 8)).toMatchObject({ from: 4, to: 10 });
});
