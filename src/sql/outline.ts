// Which of a model's expressions are labels, which labels occur together, and which numbers need a histogram.
import { isOnLabels } from "../compile/design/builder.ts";
import { bare, factorsOf, isFactorCall } from "../compile/resolve/products.ts";
import type { PredictorSpec } from "../compile/resolve/spec.ts";
import { type Expression, namesIn } from "../ir/model.ts";
import { printExpression } from "../ir/print.ts";
import { partsOfLabel, type Translator } from "./expressions.ts";

export const uniqueExpressions = (expressions: readonly Expression[]) => [
  ...new Map(expressions.map((own) => [printExpression(own), own])).values(),
];

export const isIn = (expressions: readonly Expression[]) => (expression: Expression) =>
  expressions.some((own) => printExpression(own) === printExpression(expression));

/** Joins sets that share a member. */
function connected(sets: readonly Expression[][]): Expression[][] {
  return sets.reduce<Expression[][]>((apart, set) => {
    const touching = apart.filter((other) => other.some(isIn(set)));
    const rest = apart.filter((other) => !touching.includes(other));
    return set.length > 0 ? [...rest, uniqueExpressions([...touching.flat(), ...set])] : apart;
  }, []);
}

export class Outline {
  /** Each with the labels by which its curves differ. */
  readonly inputs: { expression: Expression; by: Expression[] }[];
  /** The numbers in products with labels. One that holds only 0 and 1 can leave a cell of its product empty. */
  readonly besideLabels: Expression[];
  /** Every part of a term that is computed with. */
  readonly numbers: Expression[];
  private readonly terms: { labels: Expression[]; numbers: Expression[] }[];

  constructor({ linear, curves, effects }: PredictorSpec, translator: Translator) {
    const [onLabels, smooth] = [curves.filter(isOnLabels), curves.filter((curve) => !isOnLabels(curve))];
    const parts = [...linear, ...effects.flatMap(({ slopes }) => slopes)].flatMap((term) => factorsOf(term.expression));
    const isText = (part: Expression) => translator.columnOf(part)?.texts?.read(false).kind === "text";
    const isLabel = isIn(parts.filter((part) => isFactorCall(part) || isText(part)).map(bare));
    const termOf = (products: readonly Expression[], groups: readonly Expression[] = []) => {
      const own = products.flatMap(factorsOf).map(bare);
      const numbers = own.filter((part) => !isLabel(part) && namesIn(part).length > 0);
      return { labels: [...groups.flatMap(partsOfLabel), ...own.filter(isLabel)], numbers };
    };
    this.terms = [
      ...linear.map(({ expression }) => termOf([expression])),
      ...effects.map(({ group, slopes }) => ({
        ...termOf(
          slopes.map(({ expression }) => expression),
          [group],
        ),
        numbers: [],
      })),
      ...onLabels.map(({ inputs }) => termOf([], inputs)),
    ];
    this.besideLabels = this.terms.flatMap(({ labels, numbers }) => (labels.length > 0 ? numbers : []));

    // Default priors scale with multipliers too, and with the other parts of a product that has a curve's input.
    const inputs = smooth.flatMap((curve) => curve.inputs);
    const sharesInput = (part: Expression) => namesIn(part).some(isIn(inputs.flatMap(namesIn)));
    const scaled = [
      ...curves.flatMap(({ multiplier }) => multiplier ?? []),
      ...effects.flatMap(({ slopes }) => termOf(slopes.map(({ expression }) => expression)).numbers),
      ...this.terms.flatMap(({ numbers }) => (numbers.length > 1 && numbers.some(sharesInput) ? numbers : [])),
    ];
    this.numbers = [
      ...this.terms.flatMap(({ labels, numbers }) => [...labels.filter(({ kind }) => kind !== "name"), ...numbers]),
      ...scaled,
    ];
    this.numbers.push(...smooth.flatMap(({ by }) => by.flatMap(partsOfLabel)).filter(({ kind }) => kind !== "name"));
    const columns = scaled.flatMap(namesIn).filter((name) => !translator.columnOf(name)!.texts);
    this.inputs = uniqueExpressions([...inputs, ...columns]).map((expression) => {
      const own = smooth.filter((curve) => isIn(curve.inputs)(expression));
      return { expression, by: uniqueExpressions(own.flatMap(({ by }) => by.flatMap(partsOfLabel))) };
    });
  }

  /** Sets of labels whose combinations must be counted together. */
  crossings(isIndicator: (part: Expression) => boolean): Expression[][] {
    const ofTerms = this.terms.map(({ labels, numbers }) =>
      labels.length > 0 ? [...labels, ...numbers.filter(isIndicator)] : [],
    );
    return connected([...ofTerms, ...this.inputs.map(({ by }) => by)]);
  }
}
