/** A normal distribution, each variable given those before it: xᵢ ~ N(atᵢ + Σⱼ slopesᵢⱼ (xⱼ − atⱼ), sdᵢ²). */
export interface Spread {
  at: number[];
  sd: number[];
  slopes: number[][];
  /**
   * Given where the last variable is log σ² and the first is log(a/σ²), for another variance a. The data may then tell
   * σ² + wa for some w. If wa is over this share of that, the last follows the first along that curve, and not its tangent.
   */
  bendsFrom?: number;
}

/** wa / (σ² + wa) at a bent spread's centre, or 0 if it is as good as straight. */
function shareOf({ slopes, bendsFrom }: Spread): number {
  if (bendsFrom === undefined) return 0;
  const share = -slopes[slopes.length - 1][0];
  return share > bendsFrom ? Math.min(share, MOST_SHARE) : 0;
}

/** A variable's centre, given the earlier ones. */
export function centreOf(spread: Spread, i: number, earlier: readonly number[]): number {
  const { at, slopes } = spread;
  const share = i === at.length - 1 ? shareOf(spread) : 0;
  let centre = at[i];
  for (let j = 0; j < i; j++) {
    const move = earlier[j] - at[j];
    centre += j === 0 && share > 0 ? -Math.log1p(share * Math.expm1(move)) : slopes[i][j] * move;
  }
  return centre;
}

/** The top of a log density, and the normal distribution that fits it there. */
export interface Mode extends Spread {
  height: number;
}

export type Start = Pick<Spread, "at" | "sd"> & Partial<Spread>;

export type LogDensity = (at: readonly number[]) => number;

const MOST_SHARE = 1 - 1e-9;
const LONGEST_STEP = 3;
const WIDEST_SD = 4;
/** Steps, and looks from the same point along a better ridge. */
const MOST_STEPS = 60;
const MOST_TURNS = 3;
/** Finite differences can give a correlation beyond 1. */
const MOST_CORRELATION = 0.995;

/** The point at which each variable is some distance from its centre, given the earlier ones. */
export function pointAt(spread: Spread, moves: readonly number[]): number[] {
  const point = [...spread.at];
  for (let i = 0; i < point.length; i++) point[i] = centreOf(spread, i, point) + moves[i];
  return point;
}

/** The same spread about that point. A bent one has another slope there. */
function movedBy(spread: Spread, moves: readonly number[]): Spread {
  const at = pointAt(spread, moves);
  const last = spread.at.length - 1;
  const share = shareOf(spread);
  if (share === 0) return { ...spread, at };
  const odds = (share / (1 - share)) * Math.exp(at[0] - spread.at[0]);
  return { ...spread, at, slopes: spread.slopes.with(last, spread.slopes[last].with(0, -odds / (1 + odds))) };
}

/** The gradient, and the lower triangle of minus the Hessian, in those distances. Differences are over `widths`. */
function derivatives(logDensity: LogDensity, mode: Mode, widths: readonly number[]) {
  const { height } = mode;
  const heightAt = (sign: number, i: number, j = i) =>
    logDensity(
      pointAt(
        mode,
        widths.map((width, k) => (k === i || k === j ? sign * width : 0)),
      ),
    );
  const [above, below] = [1, -1].map((sign) => widths.map((_, i) => heightAt(sign, i)));
  const bend = (i: number, j: number) =>
    i === j ? 2 * height - above[i] - below[i] : above[i] + above[j] - heightAt(1, i, j) - height;
  return {
    gradient: widths.map((width, i) => (above[i] - below[i]) / (2 * width)),
    bends: widths.map((own, i) => widths.slice(0, i + 1).map((width, j) => bend(i, j) / (own * width))),
  };
}

function isDefinite(bends: readonly number[][], share: number): boolean {
  const rest = bends.map((row, i) => row.map((bend, j) => (i === j ? bend : share * bend)));
  return rest.every((_, i) => {
    for (let j = i + 1; j < rest.length; j++)
      for (let k = i + 1; k <= j; k++) rest[j][k] -= (rest[j][i] * rest[k][i]) / rest[i][i];
    return rest[i][i] > 0;
  });
}

/** Where a density is not concave there is no ridge to follow, so cross terms are shrunk together until it is. */
function concave(bends: readonly number[][]): number[][] {
  const floored = bends.map((row, i) =>
    row.map((bend, j) => (i === j ? Math.max(bend, WIDEST_SD ** -2) : Math.min(row[i], bends[j][j]) > 0 ? bend : 0)),
  );
  let share = 1 / MOST_CORRELATION;
  while (!isDefinite(floored, share)) share *= MOST_CORRELATION ** (share > 0.9 ? 1 : 20);
  return floored.map((row, i) => row.map((bend, j) => (i === j ? bends[i][i] : MOST_CORRELATION * share * bend)));
}

/** Eliminates the variables from the last to the first. `bends` is used up. `own` is each one's step, less what it makes by following. */
function newtonStep(
  gradient: readonly number[],
  bends: number[][],
): Omit<Spread, "at"> & Record<"step" | "own", number[]> {
  const sd = [...gradient];
  const step = [...gradient];
  const pulls = [...gradient];
  const slopes = bends.map((row) => row.slice(0, -1));
  const curvatureOf = (i: number) => Math.max(bends[i][i], WIDEST_SD ** -2);
  for (let i = gradient.length - 1; i >= 0; i--) {
    const curvature = curvatureOf(i);
    sd[i] = curvature ** -0.5;
    // The true curvature, however slight, lets a variable cross a plateau quickly.
    step[i] = Math.max(-LONGEST_STEP, Math.min(LONGEST_STEP, pulls[i] / Math.max(bends[i][i], 1e-12)));
    for (let j = 0; j < i; j++) {
      slopes[i][j] = -bends[i][j] / curvature;
      pulls[j] += slopes[i][j] * pulls[i];
      for (let k = 0; k <= j; k++) bends[j][k] -= curvature * slopes[i][j] * slopes[i][k];
    }
  }
  const own = [...step];
  slopes.forEach((row, i) => row.forEach((slope, j) => (step[i] += slope * step[j])));
  return { sd, slopes, step, own };
}

/** The slopes S″ with I − S″ = (I − S′)(I − S), where S′ is between the distances that S leaves. */
function composed(first: readonly number[][], second: readonly number[][]): number[][] {
  return first.map((row, i) =>
    row.map((slope, j) =>
      second[i].reduce((total, own, k) => total - (k > j ? own * first[k][j] : 0), slope + second[i][j]),
    ),
  );
}

/**
 * Newton's method with finite differences, for a few variables on a log scale. Differences are taken along the ridge
 * that earlier steps found, however narrow. It stops when a step promises less than `gain`.
 */
export function findMode(logDensity: LogDensity, start: Start, gain: number): Mode {
  const { at, sd, slopes = at.map((_, i) => at.slice(0, i).fill(0)), bendsFrom } = start;
  let mode: Mode = { at, sd, slopes, bendsFrom, height: logDensity(at) };
  for (let steps = 0, turns = 0; steps < MOST_STEPS && mode.height > -Infinity; steps++) {
    const from = mode;
    // Differences over a good share of an sd are not upset by rounding in the density.
    const widths = from.sd.map((own) => Math.min(0.5, 5 * Math.sqrt(gain)) * Math.min(own, 0.5));
    const { gradient, bends } = derivatives(logDensity, from, widths);
    if (!bends.every((row) => row.every(Number.isFinite))) break;
    const found = newtonStep(gradient, concave(bends));
    mode = { ...from, sd: found.sd, slopes: composed(from.slopes, found.slopes) };
    const promised = found.step.reduce((total, move, i) => total + (gradient[i] * move) / 2, 0);
    const longest = found.step.reduce((most, move) => Math.max(most, Math.abs(move)), LONGEST_STEP);
    for (let length = LONGEST_STEP / longest; length * promised > gain && mode.at === from.at; length /= 3) {
      const tried = movedBy(
        mode,
        found.own.map((move) => length * move),
      );
      const height = logDensity(tried.at);
      if (height > from.height) mode = { ...tried, height };
    }
    const hasTurned = found.slopes.some((row, i) =>
      row.some((slope, j) => Math.abs(slope) * found.sd[j] > found.sd[i]),
    );
    if (mode.at === from.at && !(hasTurned && turns++ < MOST_TURNS)) break;
  }
  return mode;
}

/** A density on a log scale with a smaller sd than this is near enough symmetric. */
const SKEWED_SD = 0.25;
/** Skew is judged this many sds from the mode, and moves the centre by `SKEW_SHIFT` times the sides' difference. */
const SKEW_REACH = 2.5;
const SKEW_SHIFT = 0.7;

/** Shifts and widens a mode's variables to cover a skewed density, judged by how it falls on either side. */
export function allowForSkew(logDensity: LogDensity, mode: Mode): Spread {
  const { sd, height } = mode;
  const sides = sd.map((own, i) =>
    [SKEW_REACH, -SKEW_REACH].map((sds) => {
      if (own < SKEWED_SD || height === -Infinity) return own;
      const fall =
        height -
        logDensity(
          pointAt(
            mode,
            sd.map((_, j) => (j === i ? sds * own : 0)),
          ),
        );
      return own * Math.max(0.5, Math.min(2.5, SKEW_REACH / Math.sqrt(2 * Math.max(fall, 0.01)) || 1));
    }),
  );
  const shifts = sides.map(([above, below]) => SKEW_SHIFT * (above - below));
  return { ...movedBy(mode, shifts), sd: sides.map(([above, below]) => (above + below) / 2) };
}

/** One normal distribution that covers several: their mean, with their sds widened by how their centres differ. */
export function covering(spreads: readonly Spread[]): Spread {
  const average = (of: (spread: Spread) => number) =>
    spreads.reduce((total, own) => total + of(own), 0) / spreads.length;
  const at = spreads[0].at.map((_, i) => average((own) => own.at[i]));
  const slopes = spreads[0].slopes.map((row, i) => row.map((_, j) => average((own) => own.slopes[i][j])));
  const centre = { at, slopes, sd: [], bendsFrom: spreads[0].bendsFrom };
  const sd = at.map((_, i) =>
    Math.sqrt(average((own) => own.sd[i] ** 2 + (own.at[i] - centreOf(centre, i, own.at)) ** 2)),
  );
  return { ...centre, sd };
}
