import { type IToken, tokenMatcher, type TokenType } from "chevrotain";
import { fail, listOf, quote, type Span } from "../ir/diagnostics.ts";
import { LIMITS } from "../ir/limits.ts";
import * as T from "./tokens.ts";

export function spanOf(first: IToken, last = first): Span {
  return {
    start: first.startOffset,
    end: last.startOffset + last.image.length,
    line: first.startLine ?? 1,
    column: first.startColumn ?? 1,
  };
}

export function isAny(token: IToken | undefined, ...types: TokenType[]): boolean {
  return token !== undefined && types.some((type) => tokenMatcher(token, type));
}

/** Cuts the tokens into statements, which are then parsed one by one so that each can have its own error. */
export function splitStatements(tokens: IToken[]): IToken[][] {
  const statements: IToken[][] = [[]];
  let depth = 0;
  let afterNewLine = false;
  for (const token of tokens) {
    if (isAny(token, T.NewLine)) {
      afterNewLine = true;
      continue;
    }
    const previous = statements.at(-1)?.at(-1);
    const continues = depth > 0 || isAny(previous, T.Joiner) || isAny(token, T.Plus, T.Minus, T.Colon);
    const separates = isAny(token, T.Semicolon) && depth === 0;
    if (separates || (afterNewLine && !continues)) statements.push([]);
    afterNewLine = false;
    if (isAny(token, T.OpenRound, T.OpenSquare)) depth++;
    if (isAny(token, T.CloseRound, T.CloseSquare)) depth = Math.max(0, depth - 1);
    if (!separates) statements.at(-1)?.push(token);
  }
  return statements.filter((statement) => statement.length > 0);
}

/** The spelling here of lme4's (effects | groups), whose bar is at `at`. */
function adviceOnBar(tokens: IToken[], at: number): string {
  const textOf = (part: IToken[]) => part.map(({ image }) => image).join("");
  const depthChange = (token: IToken) => Number(isAny(token, T.OpenRound)) - Number(isAny(token, T.CloseRound));
  let depth = 0;
  const opener = tokens.slice(0, at).findLastIndex((token) => (depth += depthChange(token)) > 0);
  if (opener < 0) return "For trials or weights, write a setting: family = binomial(trials=n), or weights = w.";
  const closer = tokens.findIndex((token, i) => i > at && (depth += depthChange(token)) === 0);
  const effects = textOf(tokens.slice(opener + 1, at)).split(/\+|(?=-1)/);
  const nested = textOf(tokens.slice(at + 1, closer < 0 ? at + 2 : closer))
    .replace("|", "")
    .split("/");
  const groups = nested.map((_, level) => nested.slice(0, level + 1).flatMap((part) => part.split(":")));
  const slopes = effects.filter((effect) => !/^-?[01]?$/.test(effect)).map((slope) => `*${slope}`);
  const multipliers = effects.includes("0") || effects.includes("-1") ? slopes : ["", ...slopes];
  const terms = groups.flatMap((parts) => multipliers.map((times) => `u(${parts.join("_")})${times} : prior=iid`));
  const joined = groups
    .filter(({ length }) => length > 1)
    .map((parts) => ` Make ${parts.join("_")} a column that joins ${listOf(parts)}.`);
  const isCorrelated = multipliers.length > 1 && tokens[at + 1]?.image !== "|";
  const caveat = isCorrelated
    ? ` These effects are independent, as with "||", so measure each slope's column from its middle.`
    : "";
  return `Write ${terms.join(" + ")}.${joined.join("")}${caveat}`;
}

function refuseStray(tokens: IToken[], at: number): never {
  const { image } = tokens[at];
  const span = spanOf(tokens[at]);
  if (image === "|") fail("r-syntax", 'Groups are not written with "|".', span, adviceOnBar(tokens, at));
  if (/["'`“”‘’]/.test(image)) fail("syntax", "This quote is not closed on its line.", span, "Add the closing quote.");
  const advice =
    image === "$"
      ? "Name the column alone, without its data frame."
      : image === "!" || image === "&"
        ? "Use comparisons, and multiply them for a logical and: (a == 1)*(b != 2)."
        : "If it is part of a column's name, put the name in backticks: `like this`.";
  fail("syntax", `${quote(image)} has no meaning in a model.`, span, advice);
}

/** Finds what the parser would describe badly, and bounds how deep it can recurse. */
export function checkTokens(tokens: IToken[]): void {
  const open: IToken[] = [];
  let afterTilde = false;
  let tokensInTerm = 0;
  tokens.forEach((token, at) => {
    const span = spanOf(token);
    if (isAny(token, T.Stray)) refuseStray(tokens, at);
    if (isAny(token, T.Numeral) && !Number.isFinite(Number(token.image.replace("−", "-")))) {
      fail("syntax", `${quote(token.image)} is too large a number.`, span);
    }
    if (isAny(token, T.OpenRound, T.OpenSquare) && open.push(token) > LIMITS.nesting) {
      fail("limit", `Brackets may nest ${LIMITS.nesting} deep.`, span, "Compute this as a column of the data.");
    }
    if (isAny(token, T.CloseRound, T.CloseSquare)) {
      const opener = open.pop();
      if (!opener) fail("syntax", `This ${quote(token.image)} closes nothing.`, span, "Remove it.");
      const closer = opener.image === "(" ? ")" : "]";
      if (token.image !== closer) {
        fail("syntax", `${quote(token.image)} cannot close ${quote(opener.image)}.`, span, `Write ${quote(closer)}.`);
      }
    }
    afterTilde ||= isAny(token, T.Tilde);
    if (afterTilde && open.length === 0 && isAny(token, T.Plus)) tokensInTerm = 0;
    if (++tokensInTerm > LIMITS.tokensInTerm) {
      const message = `A term may hold ${LIMITS.tokensInTerm} names, numbers and signs.`;
      fail("limit", message, span, "Compute this as a column of the data.");
    }
  });
  const unclosed = open.pop();
  if (unclosed) {
    const closer = unclosed.image === "(" ? ")" : "]";
    fail("syntax", `This ${quote(unclosed.image)} is never closed.`, spanOf(unclosed), `Add ${quote(closer)}.`);
  }
}
