import { type Centiles, type Fit, HalflineError, type Residuals, type Summary } from "../index.ts";
import type { PlotOptions, Plottable } from "./canvas.ts";
import { columnsOf, type Finding, Findings, holdsText, ifAnswerable } from "./findings.ts";

/** All that a report shows of a fit, as values that can cross from a worker. */
export interface Snapshot {
  summary: Summary;
  residuals?: Residuals;
  findings: Finding[];
  /** Why a column has no finding. */
  unanswered: string[];
  centiles?: Centiles & { column: string };
  /** The chains of the parameters that mixed most slowly. */
  traces: Map<string, Float64Array[]>;
}

const MOST_TRACES = 6;
export const MOST_FINDINGS = 24;

export const residualsOf = (fit: Plottable, { data, fitted }: PlotOptions) => fit.residuals(data, { fitted });

/** The rows about a fit, unless it has none. */
export function residualsIfAny(fit: Plottable, options: PlotOptions): Residuals | undefined {
  return options.data ? residualsOf(fit, options) : ifAnswerable(() => residualsOf(fit, options));
}

/** Rows can be shown among centiles only where one column is all that they differ in. */
function centilesOf(fit: Fit, summary: Summary, { data }: PlotOptions): Snapshot["centiles"] {
  const [column, other] = fit.columns;
  const { event, levels } = summary.family;
  if (!column || other || event !== undefined || levels || holdsText(summary, column)) return undefined;
  const centiles = ifAnswerable(() => fit.centiles(column, { data }));
  return centiles && new Set(centiles.observed?.x ?? centiles.x).size > 2 ? { ...centiles, column } : undefined;
}

export function snapshotOf(fit: Fit, options: PlotOptions = {}): Snapshot {
  const [summary, residuals] = [fit.summary(), residualsIfAny(fit, options)];
  const [asker, unanswered] = [new Findings(fit, residuals), [] as string[]];
  const findings = columnsOf(summary)
    .slice(0, MOST_FINDINGS)
    .flatMap(
      (column) =>
        ifAnswerable(
          () => asker.of(column),
          (reason) => unanswered.push(`${column} is not drawn. ${reason}`),
        ) ?? [],
    );
  const slowest = Object.entries(summary.parameters)
    .filter(([name, { ess, rhat }]) => ess && rhat && name !== "sigma2")
    .sort(([, a], [, b]) => a.ess! - b.ess!)
    .slice(0, MOST_TRACES);
  return {
    summary,
    residuals,
    findings,
    unanswered,
    centiles: centilesOf(fit, summary, options),
    traces: new Map(slowest.map(([name]) => [name, fit.draws(name)])),
  };
}

export function plottable({ summary, residuals, traces }: Snapshot): Plottable {
  const noRows = () => {
    throw new HalflineError([{ code: "needs-data", message: "The fit holds no rows." }]);
  };
  return { summary: () => summary, residuals: () => residuals ?? noRows(), draws: (name) => traces.get(name)! };
}
