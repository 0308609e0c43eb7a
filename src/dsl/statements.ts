import { type IToken, tokenMatcher, type TokenType } from "chevrotain";
import { fail, quote, type Span } from "../ir/diagnostics.ts";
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

function refuseStray(token: IToken): never {
  const { image } = token;
  const span = spanOf(token);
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
  tokens.forEach((token) => {
    const span = spanOf(token);
    if (isAny(token, T.Stray)) refuseStray(token);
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
