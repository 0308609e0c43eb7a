/** The top of a log density in at most two variables, and the normal distribution that fits it there. */
export interface Mode {
  at: [number, number];
  height: number;
  /** The first variable's sd, and the second's given the first. */
  sd: [number, number];
  /** How far the second variable moves with the first. */
  slope: number;
}

const LONGEST_STEP = 3;
const WIDEST_SD = 4;
const MOST_STEPS = 60;

/**
 * Newton's method with finite differences, for variables on a log scale. A variable that is not `free` stays put.
 * It stops when a step promises less than `gain`.
 */
export function findMode(
  logDensity: (first: number, second: number) => number,
  start: Pick<Mode, "at" | "sd">,
  free: readonly [boolean, boolean],
  gain: number,
): Mode {
  let [x, y] = start.at;
  let height = logDensity(x, y);
  const mode: Mode = { at: [x, y], height, sd: [start.sd[0], start.sd[1]], slope: 0 };
  if (!free[0] && !free[1]) return mode;

  for (let step = 0; step < MOST_STEPS && height > -Infinity; step++) {
    // Differences over a good share of an sd are not upset by rounding in the density.
    const share = Math.min(0.5, 5 * Math.sqrt(gain));
    const dx = share * Math.min(mode.sd[0], 0.5);
    const dy = share * Math.min(mode.sd[1], 0.5);
    const [right, left] = free[0] ? [logDensity(x + dx, y), logDensity(x - dx, y)] : [height, height];
    const [up, down] = free[1] ? [logDensity(x, y + dy), logDensity(x, y - dy)] : [height, height];
    const corner = free[0] && free[1] ? logDensity(x + dx, y + dy) : right + up - height;
    if (!Number.isFinite(right + left + up + down + corner)) break;

    const gradientX = (right - left) / (2 * dx);
    const gradientY = (up - down) / (2 * dy);
    const bendY = (2 * height - up - down) / (dy * dy);
    const bendX = Math.max((2 * height - right - left) / (dx * dx), WIDEST_SD ** -2);
    const curvatureY = Math.max(bendY, WIDEST_SD ** -2);
    const mostTwist = 0.995 * Math.sqrt(bendX * curvatureY);
    const twist = Math.max(-mostTwist, Math.min(mostTwist, (right + up - corner - height) / (dx * dy)));
    mode.slope = -twist / curvatureY;
    const curvatureX = Math.max(bendX + twist * mode.slope, WIDEST_SD ** -2);
    mode.sd = [curvatureX ** -0.5, curvatureY ** -0.5];

    let moveX = free[0] ? (gradientX + mode.slope * gradientY) / curvatureX : 0;
    // The true curvature, however slight, lets a variable cross a plateau quickly.
    let moveY = free[1] ? gradientY / Math.max(bendY, 1e-12) + mode.slope * moveX : 0;
    const cut = Math.min(1, LONGEST_STEP / Math.max(Math.abs(moveX), Math.abs(moveY)));
    moveX *= cut;
    moveY *= cut;
    let next = -Infinity;
    for (; (gradientX * moveX + gradientY * moveY) / 2 > gain; moveX /= 3, moveY /= 3) {
      next = logDensity(x + moveX, y + moveY);
      if (next > height) break;
    }
    if (!(next > height)) break;
    x += moveX;
    y += moveY;
    height = next;
  }
  mode.at = [x, y];
  mode.height = height;
  return mode;
}

/** Shifts and widens a mode's second variable to cover a skewed density, judged by how it falls on either side. */
export function allowForSkew(logDensity: (first: number, second: number) => number, mode: Mode): Mode {
  const { at, sd, height } = mode;
  const [above, below] = [2.5, -2.5].map((sds) => {
    const fall = height - logDensity(at[0], at[1] + sds * sd[1]);
    return sd[1] * Math.max(0.5, Math.min(2.5, 2.5 / Math.sqrt(2 * Math.max(fall, 0.01)) || 1));
  });
  return { ...mode, at: [at[0], at[1] + 0.7 * (above - below)], sd: [sd[0], (above + below) / 2] };
}
