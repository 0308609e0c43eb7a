import seedrandom from "seedrandom";

/** Each run draws new data unless SEED is set, so that nothing can be tuned to them. */
export const seed = process.env.SEED ?? String(Date.now() % 1e6);
const uniform = seedrandom.xor4096(seed).double;
const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
export const column = (rows, value) => new Float64Array(rows).map((_, row) => value(row));
export { normal, uniform };

const SPACINGS = { even: uniform, skewed: () => -Math.log(uniform()) / 5, tied: () => Math.floor(50 * uniform()) / 49 };

/** A line in d, and in x a wave with a bump whose places are random. */
export function oneCurve(rows, spacing = "even") {
  const [phase, middle] = [6 * uniform(), 0.2 + 0.6 * uniform()];
  const x = column(rows, SPACINGS[spacing]);
  const d = column(rows, normal);
  const curve = (value) => Math.sin(5 * value + phase) + Math.exp(-30 * (value - middle) ** 2);
  return { y: column(rows, (row) => 0.5 * d[row] + curve(x[row]) + 0.5 * normal()), d, x };
}

/** A line in d, and in x a sigmoid or, with the sign of a bend, an exponential. Its place or rate is random. */
export function risingCurve(rows, bend) {
  const [middle, rate] = [0.2 + 0.6 * uniform(), 2 + 4 * uniform()];
  const [x, d] = [column(rows, uniform), column(rows, normal)];
  const curve = (value) =>
    bend ? (2 * Math.expm1(bend * rate * value)) / Math.expm1(bend * rate) : Math.tanh(2 * rate * (value - middle));
  return { y: column(rows, (row) => 0.5 * d[row] + curve(x[row]) + 0.5 * normal()), d, x };
}

/** Gu and Wahba's (1991) four test functions, the last of which is zero. `respond` turns their sum into y. */
export function fourCurves(rows, respond = (sum) => sum + 2 * normal(), shared = 0) {
  const common = column(rows, uniform);
  const [x0, x1, x2, x3] = [0, 1, 2, 3].map(() =>
    column(rows, (row) => shared * common[row] + (1 - shared) * uniform()),
  );
  const bumps = (x) => 0.2 * x ** 11 * (10 * (1 - x)) ** 6 + 10 * (10 * x) ** 3 * (1 - x) ** 10;
  return {
    y: column(rows, (row) => respond(2 * Math.sin(Math.PI * x0[row]) + Math.exp(2 * x1[row]) + bumps(x2[row]))),
    x0,
    x1,
    x2,
    x3,
  };
}

export function poisson(mean) {
  let count = 0;
  for (let time = -Math.log(uniform()); time < mean; time -= Math.log(uniform())) count++;
  return count;
}

export const yesOrNo = (sum) => Number(uniform() < 1 / (1 + Math.exp((5 - sum) / 3)));
