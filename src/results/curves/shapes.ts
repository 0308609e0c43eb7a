import type { PriorDraws } from "../../ir/posterior.ts";

/** For each shape, its part in the posterior mean of the amplitude. */
export function amplitudeByShape({ shapes, shape, amplitude }: PriorDraws): Float64Array {
  const parts = new Float64Array(shapes.length);
  for (let draw = 0; draw < shape.length; draw++) parts[shape[draw]] += amplitude[draw] / shape.length;
  return parts;
}
