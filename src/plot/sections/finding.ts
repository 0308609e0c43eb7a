// The part of a report that answers the question: what is expected, and how much each column changes it.
import { intervalHeadings, printEstimate, printNumber, type Summary } from "../../index.ts";
import type { PlotOptions } from "../canvas.ts";
import { drawCentiles } from "../centiles.ts";
import { drawFinding, printSetting, printValue } from "../expected.ts";
import { columnsOf, type Finding } from "../findings.ts";
import { type Content, figure, figures, note, section, table } from "../html.ts";
import { MOST_FINDINGS, type Snapshot } from "../snapshot.ts";

export const percent = ({ level }: Summary) => `${printNumber(100 * level)}%`;

/** Says so where the rows that are drawn are not all that were fitted. */
export function sampleNote({ summary, residuals }: Snapshot): Content {
  const [shown, used] = [residuals?.rows.length ?? 0, summary.rows.used];
  const counted = (rows: number) => rows.toLocaleString("en");
  return (
    shown > 0 &&
    shown < used &&
    note(`The plots show a sample of ${counted(shown)} rows, and ${counted(used)} were fitted.`)
  );
}

function captionOf({ column, series, groups }: Finding): string {
  const [{ held, given }] = series;
  const rounded = Object.entries(held).map(([name, at]) => [
    name,
    typeof at === "number" ? Number(at.toPrecision(4)) : at,
  ]);
  const factors = Object.keys(given).join(" and ");
  return [
    `By ${column}`,
    factors && ` and ${factors}`,
    rounded.length > 0 && `, with ${printSetting(Object.fromEntries(rounded))}`,
    ".",
    series.length < groups && ` These are ${series.length} of the ${groups} groups.`,
  ]
    .filter(Boolean)
    .join("");
}

export function findingsSection(snapshot: Snapshot, options: PlotOptions): Content {
  const { summary, findings, unanswered, residuals, centiles } = snapshot;
  const columns = columnsOf(summary).length;
  const isRandom = Object.values(summary.curves).some(({ kind, within }) => kind === "labels" || within);
  const explanation = [
    `Each plot changes one column and holds the others at their means or commonest levels, with a ${percent(summary)} interval for the mean.`,
    residuals &&
      `Dots are ${summary.family.event === undefined ? "the rows as they were observed" : "the share of events in each tenth of the rows"}, with the other columns not held. An axis may leave out the outermost 1% of them.`,
    isRandom && "Random terms are at zero, as for a typical group.",
    columns > MOST_FINDINGS && `These are the first ${MOST_FINDINGS} of ${columns} columns.`,
  ];
  return (
    (columns > 0 || centiles !== undefined) &&
    section(
      "What the model finds",
      findings.length > 0 && note(explanation.filter(Boolean).join(" ")),
      sampleNote(snapshot),
      unanswered.map(note),
      figures([
        findings
          .toSorted((a, b) => Number(a.isDiscrete) - Number(b.isDiscrete))
          .map((finding) => figure(drawFinding(finding, residuals, options), captionOf(finding))),
        centiles &&
          figure(
            drawCentiles(centiles, centiles.column, summary.response, options),
            "Centiles: the lines have 3, 10, 25, 50, 75, 90 and 97% of new observations below them.",
          ),
      ]),
    )
  );
}

export function effectsSection({ summary, findings, residuals }: Snapshot): Content {
  const rows = findings.flatMap(({ column, series }) =>
    series.flatMap(({ given, changes }) =>
      changes.map((change) => {
        const [mean, , lower, upper] = printEstimate(change);
        const where = printSetting(given);
        const name = `${column} from ${printValue(change.from)} to ${printValue(change.to)}`;
        return [where ? `${name}, where ${where}` : name, mean, lower, upper];
      }),
    ),
  );
  const values = `The values are near the quartiles of ${residuals ? "the plotted rows" : "points along each column's range"}, and whole periods apart where there are seasons.`;
  return (
    rows.length > 0 &&
    section(
      "Effects",
      note(
        `The change in the ${findings[0].quantity} between two values, with the other columns held as above and not averaged over. ${values} A curve may rise and fall between them.`,
      ),
      table("numbers", ["", "change", ...intervalHeadings(summary.level)], rows),
    )
  );
}
