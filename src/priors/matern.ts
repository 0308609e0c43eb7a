import { definePrior, lengthscale, type Prior, squaredDistance } from "../ir/prior.ts";

/**
 * A Matérn process in one input, as a Markov chain. With time τ measured in lengthscales over √(2ν), the state moves
 * by e⁻ᵗ times a matrix of polynomials in τ. Each polynomial is its coefficients, constant first.
 */
interface Form {
  variant: string;
  transition: number[][][];
}

const FORMS: Form[] = [
  { variant: "matern12", transition: [[[1]]] },
  {
    variant: "matern32",
    transition: [
      [
        [1, 1],
        [0, 1],
      ],
      [
        [0, -1],
        [1, -1],
      ],
    ],
  },
  {
    variant: "matern52",
    transition: [
      [
        [1, 1, 0.5],
        [0, 1, 1],
        [0, 0, 0.5],
      ],
      [
        [0, 0, -0.5],
        [1, 1, -1],
        [0, 1, -0.5],
      ],
      [
        [0, -1, 0.5],
        [0, -3, 1],
        [1, -2, 0.5],
      ],
    ],
  },
];

/** ∫ τⁿ e^(−2τ) from 0 to `time`, for each n up to `degree`, without the cancellation that a short time would bring. */
function decayMoments(time: number, degree: number): number[] {
  const x = Math.min(2 * time, 700);
  const terms = [Math.exp(-x)];
  for (let k = 1; k <= degree + 1; k++) terms.push((terms[k - 1] * x) / k);
  // The chance that a Poisson count with mean x exceeds n, from the top down.
  let tail = 0;
  if (x < 3) for (let k = degree + 2, term = terms[degree + 1]; term > 1e-17 * tail; term *= x / k++) tail += term;
  else tail = terms.slice(0, -1).reduce((rest, term) => rest - term, 1);
  const moments = terms.slice(0, -1);
  for (let n = degree; n >= 0; tail += terms[n--]) moments[n] = (tail * [1, 1, 2, 6, 24][n]) / 2 ** (n + 1);
  return moments;
}

function polynomial(coefficients: number[], x: number): number {
  return coefficients.reduceRight((total, coefficient) => total * x + coefficient, 0);
}

function matern({ variant, transition }: Form): Prior {
  const order = transition.length;
  const rate = Math.sqrt(2 * order - 1);
  const correlation = [[1], [1, 1], [1, 1, 1 / 3]][order - 1];
  // White noise drives the last derivative, so the noise's covariance integrates products of the last column.
  const response = transition.map((row) => row[order - 1]);
  const gathered = (time: number, strength: number) => {
    const moments = decayMoments(time, 2 * order - 2);
    const integral = (a: number[], b: number[]) => {
      let total = 0;
      for (let k = 0; k < order; k++) for (let l = 0; l < order; l++) total += a[k] * b[l] * moments[k + l];
      return strength * total;
    };
    return response.map((a) => response.map((b) => integral(a, b)));
  };
  const strength = 1 / gathered(Infinity, 1)[0][0];

  return definePrior({
    name: "gp",
    variant,
    severalInputs: true,
    hyperparameters: { lengthscale },
    structure: ({ inputs }) =>
      inputs.length > 1
        ? {
            kind: "kernel",
            covariance(a, b, hyper) {
              const distance = rate * Math.sqrt(squaredDistance(a, b, hyper.lengthscale));
              return polynomial(correlation, distance) * Math.exp(-distance);
            },
          }
        : {
            kind: "markov",
            start: () => gathered(Infinity, strength),
            step(gap, hyper) {
              const time = (rate * gap) / hyper.lengthscale[0];
              const decay = Math.exp(-time);
              return {
                transition: transition.map((row) => row.map((entry) => decay * polynomial(entry, time))),
                noise: gathered(time, strength),
              };
            },
          },
  });
}

export const materns = FORMS.map(matern);
