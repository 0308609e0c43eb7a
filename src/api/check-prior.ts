import { Matrix, SingularValueDecomposition } from "ml-matrix";
import { inputScale } from "../compile/defaults/scales.ts";
import { fail, HalflineError } from "../ir/diagnostics.ts";
import { supportOf, typicalOf } from "../ir/distributions.ts";
import { unbounding } from "../ir/ranges.ts";
import { printNumber } from "../ir/print.ts";
import {
  amplitudeNameOf,
  type Arguments,
  type ArgumentSpec,
  type ArgumentValue,
  type Hyperparameters,
  keyOf,
  type MarkovStructure,
  type Prior,
  shapeNamer,
  type Structure,
} from "../ir/prior.ts";
import { Random } from "../math/random.ts";
import { LOG_TWO_PI } from "../math/special.ts";
import { logSumExp, sum } from "../math/statistics.ts";
import { indices } from "../math/vectors.ts";
import { compare } from "./compare.ts";
import { fit } from "./compile.ts";
import { libraryFrom } from "./library.ts";
import { load } from "./load.ts";

/** What `checkPrior` found. */
export interface PriorReport {
  ok: true;
  /** What was checked. */
  passed: string[];
}

const ROWS = 40;
const NOISE = 0.09;
const AMPLITUDE = 0.7;

function sampleArgument(spec: ArgumentSpec): ArgumentValue | undefined {
  if ("default" in spec || !spec.required) return "default" in spec ? spec.default : undefined;
  if (spec.type === "choice") return spec.of[0];
  return spec.type === "interval" ? [-1, 11] : Math.min(spec.max ?? Infinity, Math.max(spec.min ?? 0, 3));
}

const plain = (matrix: readonly (readonly number[])[]) => new Matrix(matrix.map((row) => [...row]));

/** The covariance of a Markov prior's values at sorted points, by multiplying its steps out. */
function markovCovariance(structure: MarkovStructure, hyper: Hyperparameters, points: number[]): Matrix {
  const covariance = Matrix.zeros(points.length, points.length);
  let withEarlier = [plain(structure.start(hyper, points[1] - points[0])).mul(structure.absoluteStart ? 1 : AMPLITUDE)];
  points.forEach((point, i) => {
    if (i > 0) {
      const { transition, noise } = structure.step(point - points[i - 1], hyper);
      withEarlier = withEarlier.map((matrix) => plain(transition).mmul(matrix));
      withEarlier.push(withEarlier[i - 1].mmul(plain(transition).transpose()).add(plain(noise).mul(AMPLITUDE)));
    }
    withEarlier.forEach((matrix, j) => covariance.set(i, j, matrix.get(0, 0)).set(j, i, matrix.get(0, 0)));
  });
  return covariance;
}

function covarianceAt(structure: Structure, hyper: Hyperparameters, points: number[][]): Matrix {
  if (structure.kind === "markov") return markovCovariance(structure, hyper, points.flat());
  const between = (a: number[], b: number[]) => {
    if (structure.kind !== "basis")
      return structure.kind === "kernel" ? structure.covariance(a, b, hyper) : Number(a === b);
    return sum(
      indices(Math.min(structure.size, 300)).map(
        (i) => structure.variance(i, hyper) * (structure.evaluate(a, i) * structure.evaluate(b, i)),
      ),
    );
  };
  return new Matrix(points.map((a) => points.map((b) => AMPLITUDE * between(a, b))));
}

/** What makes a structure no covariance at all, if anything does. */
function faultIn(structure: Structure, hyper: Hyperparameters, covariance: Matrix): string | undefined {
  const size = Math.max(...covariance.diag());
  if (!Number.isFinite(covariance.sum())) return "its covariance is not finite";
  if (Matrix.sub(covariance, covariance.transpose()).abs().max() > 1e-10 * size)
    return "its covariance is not symmetric";
  // Less its norm, which no eigenvalue exceeds, the least eigenvalue is the largest in size.
  const shift = covariance.norm();
  const least = shift - new SingularValueDecomposition(Matrix.eye(covariance.rows).mul(shift).sub(covariance)).norm2;
  if (!(size > 0) || least < -1e-9 * size)
    return `its covariance is not positive semi-definite: it has the eigenvalue ${printNumber(least)}`;
  if (structure.kind !== "markov" || structure.covarianceBeyond) return undefined;
  const [whole, split] = [
    [0, 1, 2],
    [0, 1, 1.3, 2],
  ].map((points) => markovCovariance(structure, hyper, points));
  const mismatch = Matrix.sub(whole, split.selection([0, 1, 3], [0, 1, 3]))
    .abs()
    .max();
  return mismatch > 1e-8 * whole.max() ? "two short steps do not add up to one long step" : undefined;
}

/** At every point, given a response at some of them. The intercept adds 1 to the covariance. */
function densePosterior(covariance: Matrix, rows: number[], response: number[]) {
  covariance.add(covariance.transpose()).div(2).add(1);
  const factored = new SingularValueDecomposition(covariance.selection(rows, rows).add(Matrix.eye(ROWS).mul(NOISE)));
  const solved = factored.solve(Matrix.columnVector(response));
  const links = indices(covariance.rows).map((point) => covariance.selection(rows, [point]));
  return {
    logMarginal:
      -(ROWS * LOG_TWO_PI + solved.dot(Matrix.columnVector(response))) / 2 - sum(factored.diagonal.map(Math.log)) / 2,
    means: links.map((own) => own.dot(solved)),
    variances: links.map((own, point) => covariance.get(point, point) - own.dot(factored.solve(own))),
  };
}

/** Whether the first two points, which differ only in the second input, are one point to the prior. */
const ignoresSecond = (covariance: Matrix) => covariance.getRow(0).every((value, i) => value === covariance.get(1, i));

async function checkIn(inputs: readonly string[], prior: Prior, options: { args?: Arguments }): Promise<void> {
  const priors = [prior];
  const refuse = (fault: string): never => fail("plugin-check", `The prior ${keyOf(prior)} fails its check: ${fault}.`);
  const args = {
    ...Object.fromEntries(Object.entries(prior.arguments ?? {}).map(([name, spec]) => [name, sampleArgument(spec)])),
    ...options.args,
  };
  const modelWith = (values: Record<string, unknown>) => {
    const written = Object.entries({ ...args, ...values }).flatMap(([name, value]) =>
      value === undefined ? [] : [`${name}=${value === "eb" ? value : JSON.stringify(value)}`],
    );
    return `y ~ f(${inputs.join(", ")}) : prior=${prior.name}(${[...(prior.variant ? [prior.variant] : []), ...written].join(", ")})`;
  };

  const { uniform, normal } = new Random(1, "check");
  const x = [0, 10, ...indices(ROWS - 2).map(() => 1 + Math.round(80 * uniform()) / 10)];
  const z = x.map((_, row) => (row < 2 ? 10 * row : 10 * uniform()));
  const data = { x, z, y: x.map((value) => Math.sin(value) + Math.sqrt(NOISE) * normal()) };
  const structure = prior.structure({ args, inputs: inputs.map(() => ({ min: 0, max: 10 })) });
  const unseen =
    structure.kind === "markov" && structure.covarianceBeyond ? [] : structure.kind === "basis" ? [4.321] : [4.321, 11];
  const seen = x.map((value, row) => [value, z[row]].slice(0, inputs.length));
  const points =
    inputs.length > 1
      ? [[4.321, 3], [4.321, 3.9], ...seen]
      : [...new Set([...x, ...unseen])].sort((a, b) => a - b).map((value) => [value]);
  const rows = seen.map((own) => points.findIndex((point) => point.join() === own.join()));
  const atPoints = Object.fromEntries(inputs.map((name, i) => [name, points.map((point) => point[i])]));
  const hypers = Object.entries(prior.hyperparameters ?? {});
  const scales = [x, z]
    .slice(0, inputs.length)
    .map((values) => inputScale(Float64Array.from(values), { min: 0, max: 10 }));
  const scale = { args, sd: 2, centred: true, inputs: scales };

  try {
    for (const factor of hypers.length > 0 ? [1, 0.3, 3] : [1]) {
      const shape = hypers.map(([, spec]) => {
        const map = unbounding(supportOf(spec.default(scale, 0), spec.range?.(scale)));
        const usual = typicalOf(spec.default(scale, 0), spec.range?.(scale));
        return map.valueAt(map.coordinateOf(usual) + Math.log(factor));
      });
      const values = Object.fromEntries(hypers.map(([name], i) => [name, shape[i]]));
      const model = `${modelWith({ ...values, [amplitudeNameOf(prior)]: AMPLITUDE })}; intercept ~ normal(0, 1); sigma2 = ${NOISE}`;
      const forms = prior.forms?.(scale);
      const parts = (forms ?? [{ weight: 1 }]).map(({ weight }, form) => {
        const hyper = shapeNamer(
          prior,
          inputs.length,
          forms,
        )([...hypers.flatMap(([, { perInput }], i) => (perInput ? inputs.map(() => shape[i]) : shape[i])), form]);
        const covariance = covarianceAt(structure, hyper, points);
        const fault =
          faultIn(structure, hyper, covariance) ??
          (inputs.length > 1 && !forms && ignoresSecond(covariance) && "it ignores its second input");
        return fault ? refuse(`${fault}, in ${model}`) : { weight, ...densePosterior(covariance, rows, data.y) };
      });
      const logMasses = parts.map(({ weight, logMarginal }) => Math.log(weight) + logMarginal);
      const dense = logSumExp(logMasses) - Math.log(sum(parts.map(({ weight }) => weight)));
      const average = (of: (part: (typeof parts)[number]) => number) =>
        sum(parts.map((part, i) => Math.exp(logMasses[i] - logSumExp(logMasses)) * of(part)));
      const [{ logMarginal }] = await compare([model], data, { priors });
      if (!(Math.abs(Number(logMarginal) - dense) < 0.05))
        refuse(`the log marginal likelihood is ${logMarginal}, and not ${dense}, in ${model}`);
      const prediction = (await fit(model, data, { priors, draws: 2500 })).predict(atPoints);
      points.forEach((point, i) => {
        const mean = average(({ means }) => means[i]);
        const sd = Math.sqrt(average(({ means, variances }) => variances[i] + (means[i] - mean) ** 2));
        if (Math.abs(prediction.mean[i] - mean) < 0.08 * sd && Math.abs(prediction.sd[i] - sd) < 0.05 * sd) return;
        refuse(
          `at ${inputs.join()} = ${point.join()} the posterior is ${prediction.mean[i]} ± ${prediction.sd[i]}, and not ${mean} ± ${sd}, in ${model}`,
        );
      });
    }
    const empirical = Object.fromEntries(
      [amplitudeNameOf(prior), ...hypers.map(([name]) => name)].map((name) => [name, "eb"]),
    );
    for (const model of [modelWith({}), modelWith(empirical)]) {
      const result = await fit(model, data, { priors, draws: 200 });
      const [before, after] = [result, load(JSON.stringify(result), { priors })].map(
        (fitted) => fitted.predict(atPoints).mean,
      );
      if (!before.every((value, i) => Number.isFinite(value) && value === after[i]))
        refuse(`a saved fit of ${model} does not predict the same`);
    }
  } catch (error) {
    if (error instanceof HalflineError) throw error;
    refuse(`its own code threw ${String(error)}`);
  }
}

/**
 * Tests a prior: that it is a covariance, that the engine's fits with it agree with dense algebra, and that it can be
 * sampled, set by empirical Bayes and saved. It throws a `HalflineError` that says what failed.
 */
export async function checkPrior(prior: Prior, options: { args?: Arguments } = {}): Promise<PriorReport> {
  libraryFrom({ priors: [prior] });
  await checkIn(["x"], prior, options);
  if (prior.severalInputs) await checkIn(["x", "z"], prior, options);
  const passed = ["covariance", "marginal likelihood", "posterior", "sampling", "empirical Bayes", "saving"];
  return { ok: true, passed: prior.severalInputs ? [...passed, "two inputs"] : passed };
}
