import {
  type Check,
  type CurveSummary,
  intervalHeadings,
  type Plan,
  printable,
  printEstimate,
  printNumber,
  type Summary,
} from "../index.ts";
import { sketch } from "./sketch.ts";
import { table } from "./terminal.ts";

function describeData(
  rows: Summary["rows"],
  columns: Summary["columns"],
  { encoding, decimal }: Summary["guessed"] = {},
): string {
  const guesses = [
    encoding && `the encoding ${encoding}`,
    decimal && `a decimal ${decimal === "," ? "comma" : "point"}`,
  ].filter(Boolean);
  const readings = [...new Set(columns.map(({ reading }) => reading))];
  const named = (reading: string) => columns.filter((column) => column.reading === reading).map(({ name }) => name);
  const dropped = rows.reasons.map(({ reason, count }) => `${count} where ${reason}`).join(", ");
  return [
    `${rows.used} rows used${dropped ? `; dropped ${dropped}` : ""}`,
    ...(guesses.length > 0 ? [`the file was taken to have ${guesses.join(" and ")}`] : []),
    ...readings.map((reading) => `read as ${reading}: ${named(reading).join(", ")}`),
  ]
    .map(printable)
    .join("\n");
}

function parameterTable({ parameters, level }: Summary): string {
  const sampled = Object.values(parameters).some(({ kind }) => kind === "sampled");
  const rows = Object.entries(parameters).map(([name, parameter]) => {
    const { kind, mean, sd, ess, essTail, rhat } = parameter;
    if (kind !== "sampled" && sd === 0) return [name, printNumber(mean), `(${kind})`];
    return [
      name,
      ...printEstimate(parameter),
      ...(sampled ? [ess?.toFixed(0), essTail?.toFixed(0), rhat?.toFixed(3)].map((text) => text ?? "") : []),
    ];
  });
  return table([
    [
      "",
      ...(sampled ? ["mean", "sd"] : ["estimate", "se"]),
      ...intervalHeadings(level),
      ...(sampled ? ["ess", "tail", "rhat"] : []),
    ],
    ...rows,
  ]);
}

function describeFamily({ family: { name, link, event, levels }, response }: Summary): string {
  if (link === "identity") return "";
  const order = levels ? `; ${levels.join(" < ")}` : "";
  return `${printable(`${name} with a ${link} link${order}${event === undefined ? "" : `; the event is ${response} = ${event}`}`)}\n`;
}

function describePredicted({ family: { predicted = {} } }: Summary): string {
  return Object.entries(predicted)
    .map(
      ([name, link]) => `${printable(`the terms of ${name} have a${link === "identity" ? "n" : ""} ${link} link`)}\n`,
    )
    .join("");
}

function ratioTable({ ratios = {}, family, level }: Summary): string[] {
  const rows = Object.entries(ratios).map(([name, ratio]) => [
    name,
    ...[ratio.median, ratio.lower, ratio.upper].map((value) => printNumber(value)),
  ]);
  return rows.length > 0 ? [table([[family.ratio!, "median", ...intervalHeadings(level)], ...rows])] : [];
}

const modelText = (model: string) =>
  model
    .trim()
    .split(/\r\n?|\n/)
    .map((line) => printable(line.replaceAll("\t", " ")))
    .join("\n");

function describeShape({ kind, prior, forms, constraints }: CurveSummary): string {
  if (kind !== "curve") return "";
  const shares = Object.entries(forms ?? {}).map(([name, share]) => `${name} ${Math.round(100 * share)}%`);
  const text = constraints
    ? `kept ${constraints.join(" and ")}`
    : `under ${prior}${forms ? `: ${shares.join(", ")}` : ""}`;
  return `${printable(text)}\n`;
}

export function formatSummary(summary: Summary): string {
  const { model, rows, columns, sampling, smoothing, curves, rmse, level } = summary;
  const thinned = sampling && sampling.thin > 1 ? `, ${sampling.thin} sweeps apart` : "";
  const how = sampling
    ? `${sampling.chains} chains of ${sampling.draws} draws${thinned}, seed ${sampling.seed}`
    : `method ${smoothing?.method}`;
  const scores = smoothing
    ? `, GCV score ${printNumber(smoothing.gcv)}, ${smoothing.edf.toFixed(1)} effective degrees of freedom`
    : "";
  const sketches = Object.entries(curves).map(([label, curve]) => {
    const band = curve.kind === "curve" && !curve.within ? `, with its ${printNumber(100 * level)}% band` : "";
    return `${printable(label)}${band}: ${curve.edf.toFixed(1)} effective degrees of freedom\n${describeShape(curve)}${sketch(curve, level)}`;
  });
  return [
    modelText(model),
    `${describeData(rows, columns, summary.guessed)}\n${describeFamily(summary)}${describePredicted(summary)}${[how, ...(summary.plan.approximations ?? []).map(printable)].join("\n")}`,
    parameterTable(summary),
    ...ratioTable(summary),
    `rmse ${printNumber(rmse)}${scores}`,
    ...sketches,
  ].join("\n\n");
}

function formatPlan({ priors, blocks }: Plan): string[] {
  const sign = (prior: string) => (prior === "eb" || !Number.isNaN(Number(prior)) ? "=" : "~");
  const priorRows = priors.map(({ name, prior, default: isDefault }) => [
    `  ${name}`,
    `${sign(prior)} ${prior}`,
    isDefault ? "(default)" : "",
  ]);
  const steps = blocks.map(({ step, parameters, method }, i) =>
    [`  ${i + 1}. ${step}: ${parameters.join(", ")}`, ...method.split("; ").map((part) => `     ${part}`)]
      .map(printable)
      .join("\n"),
  );
  return [...(priors.length > 0 ? [`Priors\n${table(priorRows, 3)}`] : []), `Plan\n${steps.join("\n")}`];
}

export function formatCheck({ model, rows, columns, guessed, plan }: Check): string {
  const data =
    rows && columns
      ? describeData(rows, columns, guessed)
      : "Give the data too, to check the columns and see the default priors.";
  return [modelText(model), data, ...formatPlan(plan)].join("\n\n");
}
