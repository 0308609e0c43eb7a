import { EmbeddedActionsParser, type IOrAlt, type IToken } from "chevrotain";
import { fail, type Span } from "../ir/diagnostics.ts";
import type { Assignment, Call, Expression, Operator, Term } from "../ir/model.ts";
import { isAny, spanOf } from "./statements.ts";
import * as T from "./tokens.ts";

export interface SignedTerm extends Term {
  minus?: Span;
}

export type Statement = { left: Expression } & ({ terms: SignedTerm[] } | { value: Expression });

const TYPOGRAPHIC: Record<string, Operator> = { "≤": "<=", "≥": ">=", "≠": "!=" };

function unquote(image: string): string {
  return image.slice(1, -1).replaceAll(image[0] + image[0], image[0]);
}

function nameOf(token: IToken): string {
  return (isAny(token, T.QuotedName) ? unquote(token.image) : token.image).normalize();
}

export class ModelParser extends EmbeddedActionsParser {
  constructor(skipValidations = true) {
    super(T.TOKENS, { skipValidations, maxLookahead: 2 });
    this.performSelfAnalysis();
  }

  /** From `first` to the token just consumed. */
  #since(first: IToken): Span {
    return this.ACTION(() => spanOf(first, this.LA(0)));
  }

  #binary(first: IToken, operator: Operator, left: Expression, right: Expression): Expression {
    return { kind: "binary", operator, left, right, span: this.#since(first) };
  }

  #assignment(name: IToken, value: Expression): Assignment {
    return this.ACTION(() => ({ name: nameOf(name), value, span: spanOf(name) }));
  }

  readonly statement = this.RULE("statement", (): Statement => {
    const left = this.SUBRULE(this.expression);
    return this.OR<IOrAlt<Statement>[]>([
      { ALT: () => (this.CONSUME(T.Tilde), { left, terms: this.SUBRULE(this.terms) }) },
      { ALT: () => (this.CONSUME(T.Equals), { left, value: this.SUBRULE2(this.expression) }) },
    ]);
  });

  private readonly terms = this.RULE("terms", (): SignedTerm[] => {
    const first = this.LA(1);
    const terms: SignedTerm[] = [this.SUBRULE(this.term)];
    this.ACTION(() => isAny(first, T.Minus) && (terms[0].minus = spanOf(first)));
    this.MANY(() => {
      const sign = this.OR([{ ALT: () => this.CONSUME(T.Plus) }, { ALT: () => this.CONSUME(T.Minus) }]);
      const term = this.SUBRULE2(this.term);
      this.ACTION(() => terms.push(isAny(sign, T.Minus) ? { ...term, minus: spanOf(sign) } : term));
    });
    return terms;
  });

  private readonly term = this.RULE("term", (): Term => {
    const expression = this.SUBRULE(this.product);
    const options: Assignment[] = [];
    this.OPTION(() => {
      this.CONSUME(T.Colon);
      this.AT_LEAST_ONE_SEP({ SEP: T.Comma, DEF: () => options.push(this.SUBRULE(this.termOption)) });
    });
    return { expression, options };
  });

  private readonly termOption = this.RULE("termOption", (): Assignment => {
    const name = this.CONSUME(T.Name);
    this.CONSUME(T.Equals);
    return this.#assignment(name, this.SUBRULE(this.product));
  });

  private readonly expression: () => Expression = this.RULE("expression", () => {
    const first = this.LA(1);
    const left = this.SUBRULE(this.sum);
    const comparison = this.OPTION(() => {
      const { image } = this.CONSUME(T.Comparison);
      return this.#binary(first, TYPOGRAPHIC[image] ?? image, left, this.SUBRULE2(this.sum));
    });
    return comparison ?? left;
  });

  private readonly sum = this.RULE("sum", (): Expression => {
    const first = this.LA(1);
    let total = this.SUBRULE(this.product);
    this.MANY(() => {
      const operator = this.OR<IOrAlt<Operator>[]>([
        { ALT: () => (this.CONSUME(T.Plus), "+") },
        { ALT: () => (this.CONSUME(T.Minus), "-") },
      ]);
      total = this.#binary(first, operator, total, this.SUBRULE2(this.product));
    });
    return total;
  });

  private readonly product = this.RULE("product", (): Expression => {
    const first = this.LA(1);
    let total = this.SUBRULE(this.signed);
    this.MANY(() => {
      const operator = this.OR<IOrAlt<Operator>[]>([
        { ALT: () => (this.CONSUME(T.Times), "*") },
        { ALT: () => (this.CONSUME(T.Slash), "/") },
      ]);
      total = this.#binary(first, operator, total, this.SUBRULE2(this.signed));
    });
    return total;
  });

  private readonly signed = this.RULE("signed", (): Expression => {
    const first = this.LA(1);
    return this.OR<IOrAlt<Expression>[]>([
      {
        ALT: () => {
          this.CONSUME(T.Minus);
          return { kind: "negate", operand: this.SUBRULE(this.signed), span: this.#since(first) };
        },
      },
      {
        ALT: () => {
          const base = this.SUBRULE(this.atom);
          const power = this.OPTION(() => {
            this.CONSUME(T.Caret);
            return this.#binary(first, "^", base, this.SUBRULE2(this.signed));
          });
          return power ?? base;
        },
      },
    ]);
  });

  private readonly groups = this.RULE("groups", (): Expression => {
    const first = this.LA(1);
    let nested = this.SUBRULE(this.combination);
    this.MANY(() => {
      this.CONSUME(T.Slash);
      nested = this.#binary(first, "/", nested, this.SUBRULE2(this.combination));
    });
    return nested;
  });

  private readonly combination = this.RULE("combination", (): Expression => {
    const first = this.LA(1);
    const items: Expression[] = [];
    this.AT_LEAST_ONE_SEP({ SEP: T.Colon, DEF: () => items.push(this.SUBRULE(this.atom)) });
    return items.length === 1 ? items[0] : { kind: "combination", items, span: this.#since(first) };
  });

  private readonly atom: () => Expression = this.RULE("atom", () => {
    const first = this.LA(1);
    const atom = this.OR<IOrAlt<Expression>[]>([
      { ALT: () => ({ kind: "number", value: Number(this.CONSUME(T.Numeral).image.replace("−", "-")) }) },
      { ALT: () => ({ kind: "string", value: unquote(this.CONSUME(T.Text).image).normalize() }) },
      { ALT: () => this.SUBRULE(this.call) },
      { ALT: () => ({ kind: "name", name: nameOf(this.CONSUME(T.Name)) }) },
      {
        ALT: () => {
          const items: Expression[] = [];
          this.CONSUME(T.OpenSquare);
          this.AT_LEAST_ONE_SEP({ SEP: T.Comma, DEF: () => items.push(this.SUBRULE(this.expression)) });
          this.CONSUME(T.CloseSquare);
          return { kind: "list", items };
        },
      },
      {
        ALT: () => {
          this.CONSUME(T.OpenRound);
          const inner = this.SUBRULE2(this.expression);
          const effects = this.OPTION((): Expression => {
            const correlated = this.CONSUME(T.Bar).image === "|";
            return { kind: "effects", columns: inner, correlated, groups: this.SUBRULE(this.groups) };
          });
          this.CONSUME(T.CloseRound);
          return effects ?? inner;
        },
      },
    ]);
    return { ...atom, span: this.#since(first) };
  });

  private readonly call = this.RULE("call", (): Call => {
    const call: Call = { kind: "call", name: nameOf(this.CONSUME(T.Name)), args: [], named: [] };
    this.CONSUME(T.OpenRound);
    this.MANY_SEP({
      SEP: T.Comma,
      DEF: () => {
        const name = this.OPTION(() => [this.CONSUME2(T.Name), this.CONSUME(T.Equals)][0]);
        const value = this.SUBRULE(this.expression);
        this.ACTION(() => {
          if (name) call.named.push(this.#assignment(name, value));
          else if (call.named.length === 0) call.args.push(value);
          else fail("syntax", "An argument without a name cannot follow a named one.", value.span, "Move it first.");
        });
      },
    });
    this.CONSUME(T.CloseRound);
    return call;
  });
}
