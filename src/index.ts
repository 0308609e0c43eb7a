export { checkFamily, type FamilyReport } from "./api/check-family.ts";
export { checkPrior, type PriorReport } from "./api/check-prior.ts";
export { compare, type Comparison } from "./api/compare.ts";
export { type Check, check, compile, type CompiledModel, fit } from "./api/compile.ts";
export { complete, type Completions } from "./api/complete.ts";
export type { PluginOptions } from "./api/library.ts";
export { load } from "./api/load.ts";
export type { FitOptions } from "./api/options.ts";
export type { ReadingOptions } from "./data/reading.ts";
export type { Data } from "./data/table.ts";
export { type Token, tokenize } from "./dsl/highlight.ts";
export { parse } from "./dsl/parse.ts";
export type { Progress } from "./engines/work.ts";
export { builtInFamilies, type FamilyName } from "./families/index.ts";
export type { Code } from "./ir/codes.ts";
export type { ColumnReading, Plan } from "./ir/design.ts";
export {
  type Diagnostic,
  formatDiagnostic,
  HalflineError,
  printable,
  type Span,
  type Warning,
} from "./ir/diagnostics.ts";
export { type Distribution, distribution } from "./ir/distributions.ts";
export {
  defineFamily,
  type Family,
  type FamilyParameter,
  type FamilyValues,
  type OfRow,
  type ResponseScale,
} from "./ir/family.ts";
export type { LinkName } from "./ir/links.ts";
export { LIMITS } from "./ir/limits.ts";
export { type Expression, type Model, possibleColumns } from "./ir/model.ts";
export { printModel as print, printNumber } from "./ir/print.ts";
export {
  type ArgumentSpec,
  type BasisStructure,
  type DataScale,
  definePrior,
  type Form,
  type Hyperparameters,
  type HyperparameterSpec,
  type InputScale,
  type KernelStructure,
  type LabelStructure,
  lengthscale,
  type MarkovStructure,
  type Matrix,
  type Point,
  type Prior,
  type PriorContext,
  type PriorDefinition,
  squaredDistance,
  type Structure,
} from "./ir/prior.ts";
export type { Range } from "./ir/ranges.ts";
export { builtInPriors } from "./priors/index.ts";
export type { CurveSummary } from "./results/bands.ts";
export { type Estimate, intervalHeadings, printEstimate } from "./results/estimate.ts";
export type { Fit } from "./results/fit.ts";
export type { DrawsOptions } from "./results/predict/draws.ts";
export type { Prediction, PredictOptions } from "./results/predict/predict.ts";
export type { CentileOptions, Centiles } from "./results/questions/centiles.ts";
export type { Effect, EffectOptions } from "./results/questions/effect.ts";
export type { Expected } from "./results/questions/expected.ts";
export type { Held } from "./results/questions/held.ts";
export type { Answer, ChangeOptions, QuestionOptions } from "./results/questions/options.ts";
export type { Peak } from "./results/questions/peak.ts";
export type { DifferenceOptions, Profile } from "./results/questions/profiles.ts";
export type { ResidualOptions, Residuals } from "./results/diagnostics/residuals.ts";
export type { Scale } from "./results/scales.ts";
export type { Setting } from "./results/scenario.ts";
export type { ParameterSummary, Summary } from "./results/summary.ts";
export type { Cell } from "./results/typical.ts";
