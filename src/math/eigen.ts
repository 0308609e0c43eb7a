import type { TridiagonalForm } from "./tridiagonal.ts";
import { indices } from "./vectors.ts";

export interface Eigensystem {
  values: Float64Array;
  vectors: Float64Array[];
}

/** Two rows of T count as apart once what joins them is under this share of their diagonal. */
const NEGLIGIBLE = 1e-11;

/** (a, b) ← (a cos − b sin, a sin + b cos) */
function turn(a: Float64Array, b: Float64Array, cosine: number, sine: number): void {
  for (let i = 0; i < a.length; i++) {
    const first = a[i];
    const second = b[i];
    a[i] = cosine * first - sine * second;
    b[i] = sine * first + cosine * second;
  }
}

/** The eigensystem of Q T Qᵀ, by implicit QR steps with Wilkinson's shift (Golub and Van Loan, section 8.3). */
export function eigensystemOf(form: TridiagonalForm): Eigensystem {
  const { size } = form;
  const values = form.diagonal.slice();
  const joins = form.offDiagonal.slice();
  const vectors = indices(size).map((i) => new Float64Array(size).with(i, 1));
  vectors.forEach((vector, i) => form.rotateBack(vector, 0, i));
  const isJoined = (i: number) => Math.abs(joins[i]) > NEGLIGIBLE * (Math.abs(values[i - 1]) + Math.abs(values[i]));
  for (let last = size - 1; last > 0; last--) {
    while (isJoined(last)) {
      let first = last - 1;
      while (isJoined(first)) first--;
      const half = (values[last - 1] - values[last]) / 2;
      const shift = values[last] - joins[last] ** 2 / (half + (half < 0 ? -1 : 1) * Math.hypot(half, joins[last]));
      // Each rotation clears the bulge that the one before left outside the band.
      for (let k = first, kept = values[k] - shift, bulge = joins[k + 1]; k < last; kept = joins[++k]) {
        const length = Math.hypot(kept, bulge);
        const [cosine, sine] = length > 0 ? [kept / length, -bulge / length] : [1, 0];
        const lever = sine * (values[k] - values[k + 1]) + 2 * cosine * joins[k + 1];
        if (k > first) joins[k] = length;
        values[k] -= sine * lever;
        values[k + 1] += sine * lever;
        joins[k + 1] = cosine * lever - joins[k + 1];
        if (k + 1 < last) [bulge, joins[k + 2]] = [-sine * joins[k + 2], cosine * joins[k + 2]];
        turn(vectors[k], vectors[k + 1], cosine, sine);
      }
    }
  }
  return { values, vectors };
}
