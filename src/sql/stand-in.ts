// Sigma points: 2q rows that have the means and covariances of q columns of the data.
import type { StandIn } from "../compile/design/predictor.ts";
import type { Design } from "../ir/design.ts";
import { fail, quote } from "../ir/diagnostics.ts";
import { typicalValue } from "../results/typical.ts";
import { dot, indices } from "../math/vectors.ts";
import { LinearColumns, type Source, weightOf } from "./linear.ts";
import { queriesOf } from "./moments.ts";

/** A column is determined by earlier ones if they leave under this share of its squares, which is near the rounding of a long sum. */
const DETERMINED = 1e-10;

/** The rows of a Cholesky factor, with a column of zeros for each that earlier ones determine. */
function rootOf(size: number, covariance: (i: number, j: number) => number, squares: (i: number) => number) {
  const root: Float64Array[] = [];
  for (let i = 0; i < size; i++) {
    const row = (root[i] = new Float64Array(size));
    for (let j = 0; j <= i; j++) {
      const left = covariance(i, j) - dot(row, 0, root[j], 0, j);
      if (j < i) row[j] = root[j][j] > 0 ? left / root[j][j] : 0;
      else row[i] = left > DETERMINED * squares(i) ? Math.sqrt(left) : 0;
    }
  }
  return root;
}

/** Rows could tell such a column from one that is exactly determined, and sums cannot. */
function refuseDetermined({ coefficients }: Design, root: readonly Float64Array[]): void {
  coefficients.forEach(({ name, expression, indicators, fixed }, i) => {
    if (!expression || indicators || fixed !== undefined || root[i][i] > 0) return;
    const message = `${quote(name)} is constant or the terms before it determine it, or so nearly that sums cannot tell.`;
    const advice = "Remove it or, for a power or a product, measure each column from its middle, as in (year - 2010).";
    fail("needs-rows", message, expression.span, advice);
  });
}

export async function standInFor(source: Source, design: Design, rows: number): Promise<StandIn> {
  const [columns, weight] = [new LinearColumns(source, design), weightOf(source)];
  const { one } = columns;
  const lined = design.curves.filter(({ inputs, factor }) => factor === undefined && inputs.length === 1);
  const lines = lined.map(({ inputs: [input] }) => columns.centred(input));
  const { own, pairs } = queriesOf(columns.denseTerm(lines.map(({ alias }) => alias)), columns.keyed, weight);
  const level =
    columns.centred(design.outcome).centre -
    design.offsets.reduce((all, offset) => all + (typicalValue(design, offset) || 0), 0);
  const response = columns.responseLess(new Float64Array(one + 1).with(one, level));
  const ofResponse = [[response], [response, response]].map((monomial) => own[0].placeOf(monomial));
  const queries = [...own, ...pairs];
  const groups = await source.relation.group(queries);

  const shifts = [...columns.shifts, ...lines.map(({ centre }) => centre)];
  const { length } = shifts;
  const gram = indices(length).map(() => new Float64Array(length));
  queries.forEach((query, i) => query.addProducts(groups[i], (a, b, product) => (gram[a.index][b.index] += product)));
  const moment = (i: number, j: number) => gram[i][j] / gram[one][one];
  const root = rootOf(
    length,
    (i, j) => moment(i, j) - moment(i, one) * moment(j, one),
    (i) => moment(i, i),
  );
  if (design.coefficients.some(({ expression, indicators }) => !expression && !indicators))
    refuseDetermined(design, root);
  const about = (centre: number, reach: (k: number) => number) =>
    new Float64Array(2 * length).map((_, row) => centre + (row % 2 ? 1 : -1) * reach(row >> 1));
  const pointsOf = (i: number) => about(shifts[i] + moment(i, one), (k) => Math.sqrt(length) * root[i][k]);

  const [first, second] = ofResponse.map((at) => groups[0].reduce((total, { values }) => total + values[at] / rows, 0));
  return {
    frame: {
      rows: 2 * length,
      linear: design.coefficients.map(({ expression, indicators }, i) =>
        (expression ?? indicators) ? pointsOf(i) : undefined,
      ),
      curves: design.curves.map((curve) => ({
        inputs: lined.includes(curve) ? [pointsOf(one + 1 + lined.indexOf(curve))] : [],
      })),
    },
    response: about(level + first, () => Math.sqrt(Math.max(0, second - first * first))),
    sizes: weight.length > 0 ? about(gram[one][one] / rows, () => 0) : undefined,
  };
}
