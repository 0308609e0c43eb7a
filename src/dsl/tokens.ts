import { createToken, Lexer, type TokenType } from "chevrotain";
import { NAME_PATTERN } from "../ir/print.ts";

// Word processors swap in typographic signs and quotes, so those are tokens too.
const token = (name: string, label: string, pattern: RegExp, categories: TokenType[] = []) =>
  createToken({ name, label, pattern, categories });

/** Chevrotain drops a pattern's Unicode flag, so this one is matched by hand. */
function matchName(text: string, offset: number): RegExpExecArray | null {
  NAME_PATTERN.lastIndex = offset;
  return NAME_PATTERN.exec(text);
}

/** A statement goes on to the next line after any of these. */
export const Joiner = createToken({ name: "Joiner", pattern: Lexer.NA });
export const Name = createToken({ name: "Name", label: "NAME", pattern: Lexer.NA });

const PlainName = createToken({ name: "PlainName", pattern: matchName, line_breaks: false, categories: Name });
export const QuotedName = token("QuotedName", "NAME", /`(?:[^`\r\n]|``)+`/, [Name]);
export const Numeral = token("Numeral", "NUMBER", /(?:\d+\.?\d*|\.\d+)(?:[eE][-+−]?\d+)?/);
export const Text = token("Text", "STRING", /"(?:[^"\r\n]|"")*"|'(?:[^'\r\n]|'')*'|[“„][^“”\r\n]*[”“]|‘[^’\r\n]*’/);
export const Comparison = token("Comparison", "COMPARISON", /==|!=|<=|>=|<|>|≤|≥|≠/, [Joiner]);
export const Tilde = token("Tilde", '"~"', /[~∼～˜]/, [Joiner]);
export const Equals = token("Equals", '"="', /=/, [Joiner]);
export const Plus = token("Plus", '"+"', /\+/, [Joiner]);
export const Minus = token("Minus", '"-"', /[-−–—]/, [Joiner]);
export const Caret = token("Caret", '"^"', /\^|\*\*/, [Joiner]);
export const Times = token("Times", '"*"', /[*×]/, [Joiner]);
export const Slash = token("Slash", '"/"', /\//, [Joiner]);
export const Colon = token("Colon", '":"', /:/, [Joiner]);
export const Bar = token("Bar", "BAR", /\|\|?/, [Joiner]);
export const Comma = token("Comma", '","', /,/, [Joiner]);
export const OpenRound = token("OpenRound", '"("', /\(/);
export const CloseRound = token("CloseRound", '")"', /\)/);
export const OpenSquare = token("OpenSquare", '"["', /\[/);
export const CloseSquare = token("CloseSquare", '"]"', /]/);
export const Semicolon = token("Semicolon", '";"', /;/);
export const NewLine = createToken({ name: "NewLine", pattern: /\r\n?|\n/, line_breaks: true });
export const Comment = createToken({ name: "Comment", pattern: /#[^\r\n]*/, group: "comments" });
const Space = createToken({
  name: "Space",
  pattern: /[ \t\u00a0\u2000-\u200b\u202f\u3000\ufeff]+/,
  group: Lexer.SKIPPED,
});
/** Anything else, so that the error can be ours and not the lexer's. */
export const Stray = createToken({ name: "Stray", pattern: /[\s\S]/, line_breaks: false });

export const TOKENS = [
  [Space, NewLine, Comment, Numeral, PlainName, QuotedName, Text],
  [Comparison, Tilde, Equals, Plus, Minus, Caret, Times, Slash, Colon, Bar, Comma, Semicolon],
  [OpenRound, CloseRound, OpenSquare, CloseSquare, Stray, Joiner, Name],
].flat();

export const lexer = new Lexer(TOKENS, { skipValidations: true, safeMode: true });
