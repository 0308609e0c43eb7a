import type { IRecognitionException, IToken } from "chevrotain";
import { fail, quote } from "../ir/diagnostics.ts";
import { isAny, spanOf } from "./statements.ts";
import * as T from "./tokens.ts";

/** Says what went wrong in the user's words, from the tokens around the place where the parser stopped. */
export function explainSyntaxError(error: IRecognitionException, tokens: IToken[]): never {
  const found = tokens.indexOf(error.token);
  const at = found < 0 ? tokens.length : found;
  const token: IToken | undefined = tokens[at];
  const previous: IToken | undefined = tokens[at - 1];
  const span = spanOf(token ?? previous);
  const hasRelation = tokens.slice(0, at).some((earlier) => isAny(earlier, T.Tilde, T.Equals));

  if (isAny(token, T.Bar)) {
    const advice = hasRelation
      ? "Random effects go in brackets of their own, as in (1 + t | id)."
      : "For trials or weights, write a setting: family = binomial(trials=n), or weights = w.";
    fail("r-syntax", `${quote(token.image)} cannot stand here.`, span, advice);
  }
  const opener = tokens.slice(0, at).findLast((earlier) => isAny(earlier, T.Bar, T.OpenRound, T.CloseRound));
  if (isAny(opener, T.Bar) && isAny(token, T.Plus, T.Times)) {
    const advice = "Write (1 | a) + (1 | b) for crossed groups, a/b for nested ones, or a:b for their combinations.";
    fail("syntax", `Groups cannot be joined by ${quote(token.image)}.`, span, advice);
  }
  if (error.context.ruleStack.at(-1) === "termOption" && isAny(previous, T.Name)) {
    const before = tokens[at - 3];
    if (isAny(tokens[at - 2], T.Colon) && isAny(before, T.Name)) {
      const chain = /^(?::[^:+ ]+)*/.exec(
        tokens
          .slice(at)
          .map(({ image }) => image)
          .join(""),
      )![0];
      const product = `${before.image}*${previous.image}${chain.replaceAll(":", "*")}`;
      const advice = `Write ${product} for the columns and their interaction, or ${product}*beta for the interaction alone.`;
      fail(
        "r-syntax",
        '":" starts a term\'s options here, and is not an interaction.',
        spanOf(before, previous),
        advice,
      );
    }
    const advice = isAny(tokens[at - 2], T.Comma)
      ? 'Terms are joined by "+", and options are written name=value.'
      : "Options are written name=value, as in f(x) : prior=gp(se). For a curve in each group, write f(x) : by=group.";
    fail("syntax", `${quote(previous.image)} is not an option with a value.`, spanOf(previous), advice);
  }
  if (!previous) {
    const advice = "Start with the response, as in y ~ d + f(x).";
    fail("syntax", `A statement cannot start with ${quote(token.image)}.`, span, advice);
  }
  if (isAny(previous, T.Colon)) {
    fail("syntax", 'An option must follow ":".', span, "Options are written name=value, as in f(x) : prior=gp(se).");
  }
  if (isAny(previous, T.Joiner, T.OpenRound, T.OpenSquare)) {
    const advice = isAny(previous, T.Tilde)
      ? "Add a term, or 1 for the intercept alone."
      : "Add it, or remove the sign.";
    fail("syntax", `A name or a number is missing after ${quote(previous.image)}.`, span, advice);
  }
  if (!token) {
    const advice =
      "Write y ~ terms for the regression, name ~ distribution for a prior, or name = value for a setting.";
    fail("syntax", 'This statement has no "~" or "=".', spanOf(tokens[0], previous), advice);
  }
  if (isAny(token, T.Name, T.Numeral, T.Text, T.OpenRound, T.OpenSquare)) {
    const advice = isAny(tokens[at + 1], T.Equals)
      ? 'Put ":" before a term\'s first option, "," between options, and each setting on its own line.'
      : 'Join terms with "+". A name with spaces, or one that starts with a digit, goes in backticks: `hourly wage`.';
    fail("syntax", `Something is missing between ${quote(previous.image)} and ${quote(token.image)}.`, span, advice);
  }
  const advice = isAny(token, T.Comparison)
    ? "Put each comparison in its own brackets: (age > 40)."
    : isAny(token, T.Comma)
      ? 'Terms are joined by "+", options start after ":", and decimals take a point.'
      : isAny(token, T.Tilde, T.Equals) && hasRelation
        ? 'Give each statement its own line, and do not end the line before it with a sign. To compare, write "==".'
        : 'Options go after a whole term, as in f(x) : prior=gp(se), and a product is written with "*".';
  fail("syntax", `${quote(token.image)} cannot stand here.`, span, advice);
}
