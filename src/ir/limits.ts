/** Input past any of these is refused at once. Each is far above real use, and below what would exhaust memory. */
export const LIMITS = {
  modelCharacters: 100_000,
  nesting: 40,
  tokensInTerm: 500,
  columnsInData: 20_000,
  rows: 50_000_000,
  coefficients: 500,
  curves: 100,
  inputsOfCurve: 4,
  labels: 1_000_000,
  /** Of an ordered response. */
  responseLevels: 30,
  /** The effects of one label that may be correlated. */
  correlatedEffects: 8,
  /** Distinct pairs of a label and an input, under `within=` with a prior that is not Markov. */
  withinSites: 200_000,
  /** Distinct inputs of a Markov prior, and distinct points of a curve in three or more inputs. */
  markovSites: 2_000_000,
  scatteredSites: 20_000,
  /** The same where a lengthscale is sampled, which takes a basis at each of hundreds of shapes. */
  searchedSites: 4000,
  chains: 64,
  /** Over all chains. */
  draws: 1_000_000,
  /** Numbers held for the rows, or for the draws. */
  numbers: 200_000_000,
  /** Basis functions of one curve. */
  rank: 600,
} as const;
