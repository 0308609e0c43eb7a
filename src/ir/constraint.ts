export const CONSTRAINTS = ["increasing", "decreasing", "convex", "concave"] as const;
export type Constraint = (typeof CONSTRAINTS)[number];

/** A constrained curve is a quadratic spline with these knots. */
export interface Constrained {
  constraints: Constraint[];
  knots: number[];
}

/** The signs that a curve's slope and its second derivative must have, or 0 where they are free. */
export function signsOf(constraints: readonly Constraint[]): { slope: number; bend: number } {
  const [up, down, convex, concave] = CONSTRAINTS.map((name) => Number(constraints.includes(name)));
  return { slope: up - down, bend: convex - concave };
}
