import type { Design } from "../../ir/design.ts";
import type { CurveDraws, Expansion, Posterior } from "../../ir/posterior.ts";
import { sum } from "../../math/statistics.ts";

const isIndexOf = (list: ArrayLike<unknown>) => (at: number) => Number.isInteger(at) && at >= 0 && at < list.length;

/** `labels` is how many a curve is within, if it is. */
function curveIsWhole(curve: CurveDraws, total: number, labels: number | undefined): boolean {
  if (curve.kind === "smooth") {
    const { sites, counts, partial, directions, moves, factors, centre } = curve;
    return (
      [counts, partial, ...directions, ...moves].every(({ length }) => length === sites.length && length > 1) &&
      [centre, ...factors].every(({ length }) => length === total) &&
      [directions, moves].every(({ length }) => length === factors.length)
    );
  }
  const { shapes, shape, amplitude, centre, overall = centre } = curve;
  if (![shape, amplitude, centre, overall].every(({ length }) => length === total) || !shape.every(isIndexOf(shapes)))
    return false;
  if (curve.kind !== "sites") {
    const [byShape, every] =
      curve.kind === "grouped" ? [curve.expansions, curve.every] : [curve.expansions.map((own) => [own]), 1];
    const whole = ({ rank, pivots, triangle }: Expansion) =>
      triangle.length === pivots.length ** 2 && [0, rank].includes(pivots.length);
    const sizes = byShape.map((own) => sum(own.map(({ rank }) => rank)));
    return (
      byShape.length === shapes.length &&
      byShape.every((own) => own.length === (labels ?? 1) && own.every(whole)) &&
      curve.weights.length === sum(shape.map((at, draw) => (draw % every === 0 ? sizes[at] : 0)))
    );
  }
  const { sites, mean, deviations, every, margins, starts, bends } = curve;
  return (
    (starts && starts.length - 1) === labels &&
    (!starts ||
      (starts.at(-1) === sites.length &&
        starts.every((start, i) => (i === 0 ? start === 0 : start > starts[i - 1])))) &&
    [0, 1, 2, 3].some((order) => mean.length === order * sites.length) &&
    (!bends || bends.length === sites.length - 1) &&
    (sites.length > 1 || margins !== undefined) &&
    deviations.length === Math.ceil(total / every) * mean.length &&
    (!margins || [margins.mean, margins.variance].every(({ length }) => length === margins.sites.length))
  );
}

/** Whether the parts fit each other, which a schema cannot say. */
export function isWhole({ coefficients, curves, factors, emptyCells = [] }: Design, draws: Posterior): boolean {
  const total = draws.chains * draws.draws;
  const levels = [
    ...[...coefficients, ...curves, ...emptyCells].flatMap(({ indicators = [] }) => indicators),
    ...curves.flatMap(({ by }) => by?.levels ?? []),
  ];
  const lower = [...coefficients, ...curves].flatMap((term) => term.lower ?? []);
  const strides = draws.curves.flatMap((curve) => ("every" in curve && curve.every > 1 ? curve.every : []));
  return (
    new Set(strides).size <= 1 &&
    lower.every((term) => term.curves.every(isIndexOf(curves))) &&
    coefficients.every(({ overlaps }, i) => !overlaps || overlaps.length === i) &&
    draws.coefficients.length === coefficients.filter(({ fixed }) => fixed === undefined).length &&
    draws.coefficients.every(({ length }) => length === total) &&
    draws.parameters.every(({ kind, values }) => values.length === (kind === "sampled" ? total : 1)) &&
    levels.every((used) => used.level < factors[used.factor]?.levels.length) &&
    [draws.curves, draws.edf].every(({ length }) => length === curves.length) &&
    draws.curves.every((curve, i) => curveIsWhole(curve, total, factors[curves[i].within ?? -1]?.levels.length)) &&
    draws.curves.every(
      (curve, i) => curve.kind !== "sites" || (curve.shares ?? []).every((_, k) => curves[i + 1 + k]?.effect),
    ) &&
    draws.curves.every((curve, i) => {
      const { forms, constrained } = curves[i];
      if (constrained)
        return curve.kind === "expansion" && curve.weights.length === total * (constrained.knots.length + 1);
      return !forms || (curve.kind !== "smooth" && curve.shapes.every((shape) => isIndexOf(forms)(shape.at(-1)!)));
    }) &&
    curves.every(
      ({ inputs, dates, domain, range, factor, meanGoesTo }) =>
        [dates, domain, range].every(({ length }) => length === inputs.length) &&
        (factor === undefined || factors[factor]?.levels.length === range[0].max + 1) &&
        meanGoesTo.every(({ coefficient }) => coefficient < coefficients.length),
    )
  );
}
