// The groups of rows into which `by=` splits a curve.
import { Matrix, SingularValueDecomposition } from "ml-matrix";
import type { Coefficient, CurveDesign, Design, Level } from "../../ir/design.ts";
import type { Expression } from "../../ir/model.ts";
import { sameExpression } from "../../ir/print.ts";
import type { Scope } from "../evaluate.ts";
import { factorsOf } from "../resolve/products.ts";
import type { CurveTerm } from "../resolve/terms.ts";
import { cellsOf, combinationsOf, type Factors } from "./factors.ts";

/** A design whose linear terms are all in place. */
interface Built {
  design: Design;
  factors: Factors;
  scope: Scope;
}

/** For each of some combinations of levels, the coefficients whose columns add up to its indicator. */
function takersOf(
  { design, factors, scope }: Built,
  by: readonly Expression[],
  cells: readonly Level[][],
  rows: readonly number[],
): CurveDesign["meanGoesTo"][] {
  const isOwn = (part: Expression) => by.some((column) => sameExpression(column, part)) && factors.isIndicator(part);
  const valuesOf = ({ expression, indicators = [] }: Coefficient) => {
    if (expression && !factorsOf(expression).every(isOwn)) return rows.map(() => 0);
    const holds = (cell: Level[]) =>
      indicators.every((own) => cell.some(({ factor, level }) => factor === own.factor && level === own.level));
    return cells.map((cell, i) => (holds(cell) ? (expression ? scope.numbers(expression).values[rows[i]] : 1) : 0));
  };
  const used = design.coefficients
    .map((own, coefficient) => ({ coefficient, values: valuesOf(own) }))
    .filter(({ values }) => values.some(Boolean));
  if (used.length === 0) return cells.map(() => []);
  const columns = new Matrix(used.map(({ values }) => values)).transpose();
  const signs = new SingularValueDecomposition(columns, { autoTranspose: true }).inverse();
  const reached = columns.mmul(signs);
  const tidy = (value: number) => Number(value.toFixed(9));
  return cells.map((_, cell) =>
    tidy(reached.get(cell, cell)) === 1
      ? used
          .map(({ coefficient }, i) => ({ coefficient, sign: tidy(signs.get(i, cell)) }))
          .filter(({ sign }) => sign !== 0)
      : [],
  );
}

/** The combinations of a term's `by=` that have rows, each with its rows and the coefficients that hold its level. */
export function groupsOf(built: Built, { by, call }: CurveTerm) {
  const { factors } = built;
  const own = by.map((column) => factors.of(column));
  const levels = own.map((factor) => factors.levelsOf(factor));
  const codes = cellsOf(
    own.map((factor) => factors.codesOf(factor)),
    levels.map(({ length }) => length),
  );
  const filled = combinationsOf(levels)
    .map((cell, level) => ({ cell, level, row: codes.indexOf(level) }))
    .filter(({ row }) => row >= 0);
  const takers = takersOf(
    built,
    by,
    filled.map(({ cell }) => cell),
    filled.map(({ row }) => row),
  );
  return filled.map(({ cell, level }, i) => ({
    cell,
    only: { codes, level },
    takers: call.prior.isErrors ? [] : takers[i],
  }));
}
