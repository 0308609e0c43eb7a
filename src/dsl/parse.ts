import type { IToken } from "chevrotain";
import { count, fail, quote, withSource } from "../ir/diagnostics.ts";
import { isDistributionName } from "../ir/distributions.ts";
import { LIMITS } from "../ir/limits.ts";
import { type Expression, type Model, type Name, namesIn, type Terms } from "../ir/model.ts";
import { printExpression } from "../ir/print.ts";
import { ModelParser, type SignedTerm, type Statement } from "./parser.ts";
import { checkTokens, splitStatements } from "./statements.ts";
import { explainSyntaxError } from "./syntax-errors.ts";
import { lexer } from "./tokens.ts";

let parser: ModelParser | undefined;

function parseStatement(tokens: IToken[]): Statement {
  checkTokens(tokens);
  parser ??= new ModelParser();
  parser.input = tokens;
  const statement = parser.statement();
  if (parser.errors.length > 0) explainSyntaxError(parser.errors[0], tokens);
  return statement;
}

function addTerm(model: Terms, { expression, options, minus }: SignedTerm): void {
  const negated = expression.kind === "negate";
  const number = negated ? expression.operand : expression;
  if (number.kind === "number") {
    if ((number.value !== 0 && number.value !== 1) || options.length > 0) {
      const advice =
        "The intercept is there already; 0 or -1 removes it, and intercept ~ normal(0, 1) gives its prior.";
      fail("term", "A number cannot be a term.", expression.span, advice);
    }
    model.intercept &&= number.value === 1 && !negated && !minus;
  } else if (minus) {
    const advice = 'For a difference of columns, use brackets: (a - b)*beta. A name that holds "-" goes in backticks.';
    fail("term", 'Between terms, "-" only removes the intercept, as in "- 1".', minus, advice);
  } else {
    model.terms.push({ expression, options });
  }
}

/** The name that a later statement is about. */
function subjectOf({ priors, settings, predictors = [] }: Model, left: Expression): Name {
  if (left.kind !== "name") {
    const message = `${quote(printExpression(left))} cannot be given a prior or a value.`;
    fail("statement", message, left.span, "A model has one regression. Every later statement starts with one name.");
  }
  const earlier = [...priors, ...settings, ...predictors].find(({ name }) => name === left.name);
  if (!earlier) return left;
  fail(
    "repeated",
    `${quote(left.name)} was already set on line ${earlier.span?.line}.`,
    left.span,
    "Keep one of them.",
  );
}

/** A lone call is a prior unless it is of columns, as f(x) and log(x) are. */
function isPrior([{ expression, options }, ...others]: readonly SignedTerm[]): boolean {
  if (others.length > 0 || options.length > 0 || expression.kind !== "call") return false;
  return isDistributionName(expression.name) || namesIn(expression).length === 0;
}

function addStatement(model: Model, statement: Statement): void {
  const { name, span } = subjectOf(model, statement.left);
  if ("value" in statement) model.settings.push({ name, value: statement.value, span });
  else if (isPrior(statement.terms)) model.priors.push({ name, value: statement.terms[0].expression, span });
  else {
    const predictor = { name, span, intercept: true, terms: [] };
    for (const term of statement.terms) addTerm(predictor, term);
    (model.predictors ??= []).push(predictor);
  }
}

/** Reads model text into the IR. It throws a `HalflineError` with every syntax error that it finds. */
export function parse(text: string): Model {
  if (typeof text !== "string") fail("model", 'The model must be text, such as "y ~ d + f(x)".');
  if (text.length > LIMITS.modelCharacters) {
    const message = `A model may be ${count(LIMITS.modelCharacters, "character")} long.`;
    fail("limit", message, undefined, "Check that this is the model and not the data.");
  }
  return withSource(text, (faults) => {
    const statements = faults.each(splitStatements(lexer.tokenize(text).tokens), parseStatement);
    faults.throwIfAny();
    const regression = statements.find((statement) => "terms" in statement);
    if (!regression) {
      fail("statement", "The model has no regression.", statements[0]?.left.span, 'Write one with "~": y ~ d + f(x).');
    }
    const model: Model = { response: regression.left, intercept: true, terms: [], priors: [], settings: [] };
    faults.each(regression.terms, (term) => addTerm(model, term));
    faults.each(statements, (statement) => statement !== regression && addStatement(model, statement));
    return model;
  });
}
