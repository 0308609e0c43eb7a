/** A normal distribution, each variable given those before it: xᵢ ~ N(atᵢ + Σⱼ slopesᵢⱼ (xⱼ − atⱼ), sdᵢ²). */
export interface Spread {
  at: number[];
  sd: number[];
  slopes: number[][];
}

/** The top of a log density, and the normal distribution that fits it there. */
export interface Mode extends Spread {
  height: number;
}

export type LogDensity = (at: readonly number[]) => number;

const LONGEST_STEP = 3;
const WIDEST_SD = 4;
const MOST_STEPS = 60;
/** Finite differences can give a correlation beyond 1. */
const MOST_CORRELATION = 0.995;

/** The gradient, and the lower triangle of minus the Hessian, by differences over `widths`. */
function derivatives(logDensity: LogDensity, at: readonly number[], height: number, widths: readonly number[]) {
  const moved = (i: number, steps: number, from = at) => from.with(i, from[i] + steps * widths[i]);
  const [above, below] = [1, -1].map((sign) => at.map((_, i) => logDensity(moved(i, sign))));
  const twist = (i: number, j: number) => above[i] + above[j] - logDensity(moved(j, 1, moved(i, 1))) - height;
  return {
    gradient: at.map((_, i) => (above[i] - below[i]) / (2 * widths[i])),
    bends: at.map((_, i) =>
      widths
        .slice(0, i + 1)
        .map((width, j) => (i === j ? 2 * height - above[i] - below[i] : twist(i, j)) / (widths[i] * width)),
    ),
  };
}

/** Eliminates the variables from the last to the first. `bends` is used up. */
function newtonStep(gradient: readonly number[], bends: number[][]): Omit<Spread, "at"> & { step: number[] } {
  const [sd, step, pulls] = [[...gradient], [...gradient], [...gradient]];
  const slopes = bends.map((row) => row.slice(0, -1));
  const curvatureOf = (i: number) => Math.max(bends[i][i], WIDEST_SD ** -2);
  for (let i = gradient.length - 1; i >= 0; i--) {
    const curvature = curvatureOf(i);
    sd[i] = curvature ** -0.5;
    // The true curvature, however slight, lets a variable cross a plateau quickly.
    step[i] = Math.max(-LONGEST_STEP, Math.min(LONGEST_STEP, pulls[i] / Math.max(bends[i][i], 1e-12)));
    for (let j = 0; j < i; j++) {
      const most = MOST_CORRELATION * Math.sqrt(curvature * curvatureOf(j));
      slopes[i][j] = -Math.max(-most, Math.min(most, bends[i][j])) / curvature;
      pulls[j] += slopes[i][j] * pulls[i];
      for (let k = 0; k <= j; k++) bends[j][k] -= curvature * slopes[i][j] * slopes[i][k];
    }
  }
  return { sd, slopes, step: withFollowers(slopes, step) };
}

/** Adds to each variable's own move what it makes by following the earlier ones. */
function withFollowers(slopes: readonly number[][], moves: number[]): number[] {
  slopes.forEach((row, i) => row.forEach((slope, j) => (moves[i] += slope * moves[j])));
  return moves;
}

/** Newton's method with finite differences, for a few variables on a log scale. It stops when a step promises less than `gain`. */
export function findMode(logDensity: LogDensity, start: Pick<Spread, "at" | "sd">, gain: number): Mode {
  const independent = start.at.map((_, i) => start.at.slice(0, i).fill(0));
  let mode: Mode = { at: start.at, sd: start.sd, slopes: independent, height: logDensity(start.at) };
  for (let steps = 0; steps < MOST_STEPS && mode.height > -Infinity; steps++) {
    const { at, height } = mode;
    // Differences over a good share of an sd are not upset by rounding in the density.
    const widths = mode.sd.map((sd) => Math.min(0.5, 5 * Math.sqrt(gain)) * Math.min(sd, 0.5));
    const { gradient, bends } = derivatives(logDensity, at, height, widths);
    if (!bends.every((row) => row.every(Number.isFinite))) break;
    const { step, sd, slopes } = newtonStep(gradient, bends);
    mode = { at, height, sd, slopes };
    const promised = step.reduce((total, move, i) => total + (gradient[i] * move) / 2, 0);
    const longest = step.reduce((most, move) => Math.max(most, Math.abs(move)), LONGEST_STEP);
    for (let length = LONGEST_STEP / longest; length * promised > gain && mode.at === at; length /= 3) {
      const tried = at.map((value, i) => value + length * step[i]);
      const reached = logDensity(tried);
      if (reached > height) mode = { at: tried, height: reached, sd, slopes };
    }
    if (mode.at === at) break;
  }
  return mode;
}

/** A density on a log scale with a smaller sd than this is near enough symmetric. */
const SKEWED_SD = 0.25;
/** Skew is judged this many sds from the mode, and moves the centre by the second figure times the sides' difference. */
const [SKEW_REACH, SKEW_SHIFT] = [2.5, 0.7];

/** Shifts and widens a mode's variables to cover a skewed density, judged by how it falls on either side. */
export function allowForSkew(logDensity: LogDensity, { at, sd, slopes, height }: Mode): Spread {
  const moved = (moves: number[]) => withFollowers(slopes, moves).map((move, i) => at[i] + move);
  const sides = sd.map((own, i) =>
    [SKEW_REACH, -SKEW_REACH].map((sds) => {
      if (own < SKEWED_SD || height === -Infinity) return own;
      const fall = height - logDensity(moved(sd.map((_, j) => (j === i ? sds * own : 0))));
      return own * Math.max(0.5, Math.min(2.5, SKEW_REACH / Math.sqrt(2 * Math.max(fall, 0.01)) || 1));
    }),
  );
  return {
    at: moved(sides.map(([above, below]) => SKEW_SHIFT * (above - below))),
    sd: sides.map(([above, below]) => (above + below) / 2),
    slopes,
  };
}

/** One normal distribution that covers several: their mean, with their sds widened by how their centres differ. */
export function covering(spreads: readonly Spread[]): Spread {
  const average = (of: (spread: Spread) => number) =>
    spreads.reduce((total, own) => total + of(own), 0) / spreads.length;
  const at = spreads[0].at.map((_, i) => average((own) => own.at[i]));
  const slopes = spreads[0].slopes.map((row, i) => row.map((_, j) => average((own) => own.slopes[i][j])));
  const missOf = (own: Spread, i: number) =>
    slopes[i].reduce((miss, slope, j) => miss - slope * (own.at[j] - at[j]), own.at[i] - at[i]);
  return { at, slopes, sd: at.map((_, i) => Math.sqrt(average((own) => own.sd[i] ** 2 + missOf(own, i) ** 2))) };
}
