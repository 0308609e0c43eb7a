// Hyperparameters that are sampled in one form and reported in another.
import { effectNames } from "../compile/resolve/effects.ts";
import type { CurveDesign } from "../ir/design.ts";
import type { Parameter } from "../ir/posterior.ts";
import { keyOf, nameOfPower, type Prior } from "../ir/prior.ts";
import { rootOfCovariance } from "../math/cholesky.ts";
import { addScaled, dot } from "../math/vectors.ts";

/**
 * The sds and correlations of (columns | groups), for the columns as written. `fitted` has the variances, and then the
 * partial correlations, of the columns in which its curves were fitted.
 */
function reported(term: readonly CurveDesign[], first: number, fitted: readonly Parameter[]): Parameter[] {
  const { length: width } = term;
  const effects = term.map(({ effect }) => effect!);
  const draws = Math.max(...fitted.map(({ values }) => values.length));
  const pairs = effects.flatMap((_, i) => effects.slice(0, i).map((_earlier, j) => [i, j]));
  const values = fitted.map(() => new Float64Array(draws));
  const root = new Float64Array(width * width);
  const written = new Float64Array(width * width);
  for (let draw = 0; draw < draws; draw++) {
    const own = fitted.map((parameter) => parameter.values[draw % parameter.values.length]);
    written.set(rootOfCovariance(own, width, root));
    // A column was fitted less some of each earlier one, whose effect took that part.
    term.forEach(({ lower = [] }, i) => {
      for (const { curves, amount } of width > 1 ? lower : [])
        addScaled(written, (curves[0] - first) * width, root, i * width, -amount, width);
    });
    const covariance = (i: number, j: number) => dot(written, i * width, written, j * width, width);
    for (let i = 0; i < width; i++) values[i][draw] = Math.sqrt(covariance(i, i));
    pairs.forEach(
      ([i, j], pair) => (values[width + pair][draw] = covariance(i, j) / (values[i][draw] * values[j][draw])),
    );
  }
  return fitted.map(({ name, kind }, i) => ({
    name: i < width ? effectNames.sd(effects[i].group, effects[i].column) : name,
    kind,
    values: kind === "sampled" ? values[i] : values[i].slice(0, 1),
  }));
}

export function asReported(
  curves: readonly CurveDesign[],
  parameters: readonly Parameter[],
  priors: readonly Prior[],
): Parameter[] {
  const all = [...parameters];
  curves.forEach(({ effect }, first) => {
    if (effect?.place !== 0) return;
    const at = all.findIndex(({ name }) => name === effectNames.variance(effect.group, effect.column));
    const count = (effect.width * (effect.width + 1)) / 2;
    all.splice(at, count, ...reported(curves.slice(first, first + effect.width), first, all.slice(at, at + count)));
  });
  for (const { label, prior, args } of curves) {
    const specs = priors.findLast((own) => keyOf(own) === prior)?.hyperparameters ?? {};
    for (const [key, spec] of Object.entries(specs)) {
      const name = `${label}.${key}`;
      const power = spec.power?.(args) ?? 1;
      const at = power === 1 ? -1 : all.findIndex((own) => own.name === nameOfPower(name, power));
      const rootOf = (value: number) => Math.sign(value) * Math.abs(value) ** (1 / power);
      if (at >= 0) all.splice(at, 0, { ...all[at], name, values: all[at].values.map(rootOf) });
    }
  }
  return all;
}
