export type { PlotOptions } from "./canvas.ts";
export { plotCentiles } from "./centiles.ts";
export { plotPredictive, plotResiduals } from "./checks.ts";
export { plotCurve, plotGroups, plotOverlay } from "./curves.ts";
export { plotCoefficients, plotTrace } from "./parameters.ts";
export { report } from "./report.ts";
