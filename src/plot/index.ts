export type { PlotOptions } from "./canvas.ts";
export { plotCentiles } from "./centiles.ts";
export { plotNeighbours, plotPredictive, plotResiduals, plotSpread } from "./checks.ts";
export { plotCurve, plotOverlay } from "./curves.ts";
export { plotExpected, plotGroups } from "./expected.ts";
export { plotCoefficients, plotTrace } from "./parameters.ts";
export { report } from "./report.ts";
