/** Every way to estimate a curve in one input, as a term's option. */
export const PRIORS = [
  "prior=gp(se)",
  "prior=fourier",
  "prior=xprior",
  "prior=gp(matern12)",
  "prior=gp(matern32)",
  "prior=gp(matern52)",
];

export const SMOOTHERS = ["local_linear", "nadaraya_watson", "gasser_muller", "priestley_chao"].map(
  (name) => `smoother=${name}`,
);
