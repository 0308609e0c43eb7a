// The curves that a constrained one is a positive sum of. Each obeys the constraints, so every sum does, and a stretch
// that none of the chosen ones touches is exactly flat or straight (after Bornkamp and Ickstadt, 2009).
import { type Constrained, signsOf } from "../../ir/constraint.ts";
import { QuadraticSpline } from "../../math/spline.ts";
import { evenlySpaced, extent, sum } from "../../math/statistics.ts";
import { dot, indices } from "../../math/vectors.ts";

/** The prior probability of each kind of ramp. */
const KINDS = { even: 0.35, corner: 0.12, curving: 0.12, log: 0.16, sigmoid: 0.22, jump: 0.03 };
/** A log's distance from its pole, and a sigmoid's sd, as shares of the range. */
const [POLES, SDS] = [
  [0.003, 0.01, 0.03, 0.1, 0.3],
  [1 / 4, 1 / 8, 1 / 16, 1 / 32],
];

/** Where a curve rises or bends: each piece's share of the way through the pieces, and its place and length in the range. */
interface Piece {
  along: number;
  place: number;
  length: number;
}

/** How much of a ramp's whole rise, or of its whole change of slope, a piece takes. */
type Profile = (piece: Piece) => number;

const withMirror = (profile: Profile): Profile[] => [
  profile,
  ({ along, place, length }) => profile({ along: 1 - along, place: 1 - place, length }),
];

function profilesOf(pieces: readonly Piece[]): Record<keyof typeof KINDS, Profile[][]> {
  const starts = (count: number) => indices(count).map((i) => i / count);
  return {
    even: [[({ length }) => length]],
    corner: [
      starts(16)
        .slice(1)
        .flatMap((from) => withMirror(({ along, length }) => (along > from ? length : 0))),
    ],
    curving: [starts(8).flatMap((from) => withMirror(({ along, length }) => length * Math.max(0, along - from)))],
    log: [1, 2].map((power) =>
      POLES.flatMap((pole) => withMirror(({ place, length }) => length / (place + pole) ** power)),
    ),
    sigmoid: SDS.map((sd) =>
      evenlySpaced(0, 1, 1 / sd + 1).map(
        (centre): Profile =>
          ({ along }) =>
            Math.exp(-(((along - centre) / sd) ** 2) / 2),
      ),
    ),
    jump: [pieces.map((own) => (piece) => Number(piece === own))],
  };
}

export interface Ramps {
  /** Each one's weights in the spline's basis. It spans 1, and its mean is 0. */
  all: Float64Array[];
  /** The first few are always there, with either sign: the level, and under convex or concave alone a line. */
  free: number;
  /** The prior probability of each of the others. */
  chances: number[];
}

/** `means` are those of the basis's functions over the rows. */
export function rampsOf({ constraints, knots }: Constrained, means: Float64Array): Ramps {
  const { slope, bend } = signsOf(constraints);
  const { greville, size, unitOfRise } = new QuadraticSpline(knots);
  const places = [...greville].map((point) => (point - greville[0]) / (greville[size - 1] - greville[0]));
  const between = (points: number[]) => points.slice(1).map((point, i) => [(point + points[i]) / 2, point - points[i]]);
  const runs = between(places).map(([, length]) => length);
  const pieces = between(bend ? between(places).map(([middle]) => middle) : places).map(
    ([place, length], i, { length: count }) => ({ along: (i + 0.5) / count, place, length }),
  );
  const cumulative = (changes: number[], reached = 0) => [reached, ...changes.map((change) => (reached += change))];
  const risesOf = (profile: Profile) => {
    if (!bend) return pieces.map((piece) => slope * profile(piece));
    const slopes = cumulative(pieces.map((piece) => bend * profile(piece)));
    // It is level at the end where its slope is held to be least steep, or else it ends where it began.
    const level = slope ? slopes.at(slope === bend ? 0 : -1)! : sum(slopes.map((own, i) => own * runs[i]));
    return slopes.map((own, i) => (own - level) * runs[i]);
  };
  const asWeights = (rises: number[]) => {
    const [lowest, highest] = extent(cumulative(rises));
    const weights = Float64Array.of(0, ...rises.map((rise) => rise / (highest - lowest) / unitOfRise));
    return weights.with(0, -dot(weights, 0, means, 0, size));
  };

  const free = [new Float64Array(size).with(0, 1), ...(slope ? [] : [asWeights(runs)])];
  const others = Object.entries(profilesOf(pieces)).flatMap(([kind, groups]) =>
    groups.flatMap((group) =>
      group.map((profile) => ({
        rises: risesOf(profile),
        chance: KINDS[kind as keyof typeof KINDS] / groups.length / group.length,
      })),
    ),
  );
  if (slope && bend) others.push({ rises: runs.map((run) => slope * run), chance: KINDS.even });
  const kept = others.filter(({ rises }) => rises.some(Boolean));
  const total = sum(kept.map(({ chance }) => chance));
  return {
    all: [...free, ...kept.map(({ rises }) => asWeights(rises))],
    free: free.length,
    chances: [...free.map(() => 0), ...kept.map(({ chance }) => chance / total)],
  };
}
