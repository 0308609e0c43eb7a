import type { IToken } from "chevrotain";
import { isAny } from "./statements.ts";
import * as T from "./tokens.ts";

/** A piece of a model's text, for colouring. */
export interface Token {
  kind: "comment" | "number" | "string" | "function" | "keyword" | "name" | "operator" | "invalid";
  text: string;
  start: number;
  end: number;
}

function kindOf(token: IToken, next: IToken | undefined): Token["kind"] {
  if (isAny(token, T.Name)) return isAny(next, T.OpenRound) ? "function" : isAny(next, T.Equals) ? "keyword" : "name";
  if (isAny(token, T.Comment)) return "comment";
  if (isAny(token, T.Numeral)) return "number";
  if (isAny(token, T.Text)) return "string";
  return isAny(token, T.Stray) ? "invalid" : "operator";
}

/** The lexer's tokens in order, for an editor to colour. It accepts any text. */
export function tokenize(text: string): Token[] {
  const { tokens, groups } = T.lexer.tokenize(text);
  return [...tokens, ...groups.comments]
    .sort((a, b) => a.startOffset - b.startOffset)
    .map((token, i, all) => ({
      kind: kindOf(token, all[i + 1]),
      text: token.image,
      start: token.startOffset,
      end: token.startOffset + token.image.length,
    }));
}
