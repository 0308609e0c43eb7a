export const SMOOTHERS = ["local_linear", "nadaraya_watson", "gasser_muller", "priestley_chao"] as const;
export const KERNELS = ["epanechnikov", "gaussian"] as const;
export const METHODS = ["speckman", "backfit", "gjs"] as const;

export type Method = (typeof METHODS)[number];

export interface SmootherChoice {
  smoother: (typeof SMOOTHERS)[number];
  kernel: (typeof KERNELS)[number];
  /** The bandwidth. Left out, it is chosen by generalised cross-validation. */
  h?: number;
}

/** A model with kernel smoothers, bound to its data. */
export interface SmoothingProblem {
  /** Less any offset. */
  response: Float64Array;
  /** Without the intercept, which is estimated at their means. */
  columns: Float64Array[];
  names: string[];
  curves: (SmootherChoice & { label: string; input: Float64Array })[];
  method: Method;
}
