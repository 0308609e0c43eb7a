import { type Command, InvalidArgumentError, Option } from "commander";
import {
  type Estimate,
  type Fit,
  type Held,
  intervalHeadings,
  printable,
  printEstimate,
  printNumber,
  type Profile,
  type QuestionOptions,
  type Setting,
} from "../index.ts";
import {
  collect,
  type Flags,
  numberFlag,
  readData,
  readFit,
  readingOf,
  withReadingFlags,
  wrongCall,
} from "./inputs.ts";
import { print, printJson, table, warn } from "./terminal.ts";

interface QuestionFlags<End = string> extends Flags, QuestionOptions {
  from?: End;
  to?: End;
  by?: number;
  data?: string;
  at?: string[];
  along?: string;
  lowest?: boolean;
  ratio?: boolean;
  without?: string[];
}

const SHOWN_POINTS = 11;

export const scaleOption = () =>
  new Option("--scale <scale>", "the response's, the link's, or that of y in log(y) or sqrt(y)").choices([
    "response",
    "link",
    "original",
  ]);
export const WITHOUT = [
  "--without <column>",
  "leave out this column's random terms; may be repeated",
  collect,
] as const;

function settingFlag(text: string, earlier: Setting = {}): Setting {
  const at = text.indexOf("=");
  if (at < 1) throw new InvalidArgumentError("It must be column=value.");
  return { ...earlier, [text.slice(0, at).trim()]: text.slice(at + 1) };
}

const optionsOf = ({ level, scale, given }: QuestionOptions): QuestionOptions => ({ level, scale, given });
const headings = (result: Fit, flags: Flags) => ["mean", "sd", ...intervalHeadings(flags.level ?? result.level)];
const shown = (value: number | string) => (typeof value === "number" ? printNumber(value, 6) : value.slice(0, 16));

function heldNote({ held = {} }: Partial<Held>): string {
  const settings = Object.entries(held).map(
    ([name, value]) => `${name} = ${typeof value === "number" ? shown(value) : value}`,
  );
  return settings.length > 0
    ? `\n\n${printable(`This is with ${settings.join(", ")}. --given sets other values.`)}`
    : "";
}

function answer(
  label: string,
  along: string,
  found: (Estimate | Profile) & Partial<Held>,
  result: Fit,
  flags: QuestionFlags<unknown>,
): Promise<void> {
  warn(found.warnings ?? []);
  if (flags.json) return printJson(found);
  if (!("x" in found))
    return print(
      table([
        ["", ...headings(result, flags)],
        [label, ...printEstimate(found)],
      ]) + heldNote(found),
    );
  const stride = flags.at ? 1 : Math.ceil((found.x.length - 1) / (SHOWN_POINTS - 1));
  const rows = found.x.flatMap((x, i) => {
    const estimate = { mean: found.mean[i], sd: found.sd[i], lower: found.lower[i], upper: found.upper[i] };
    return i % stride === 0 ? [[shown(x), ...printEstimate(estimate)]] : [];
  });
  return print(`${printable(label)}\n${table([[along, ...headings(result, flags)], ...rows])}${heldNote(found)}`);
}

async function runEffect(path: string, column: string, flags: QuestionFlags): Promise<void> {
  const result = await readFit(path, flags);
  const { from, to, by, without, ratio } = flags;
  const data =
    flags.data === undefined
      ? undefined
      : await readData(flags.data, result.columns, { missing: result.missing, ...flags });
  const change = `${from === undefined ? "" : ` from ${from}`} ${to === undefined ? `by ${by ?? 1}` : `to ${to}`}`;
  const found = result.effect(column, { from, to, by, data, without, ratio, ...optionsOf(flags), ...readingOf(flags) });
  await answer(`${ratio ? "ratio for " : ""}${column}${change}`, "", found, result, flags);
}

async function runSlope(path: string, column: string, flags: QuestionFlags): Promise<void> {
  const result = await readFit(path, flags);
  const { at } = flags;
  const found =
    at?.length === 1
      ? result.slope(column, { at: at[0], ...optionsOf(flags) })
      : result.slope(column, { at, ...optionsOf(flags) });
  await answer(`slope in ${column}${at?.length === 1 ? ` at ${at[0]}` : ""}`, column, found, result, flags);
}

async function runDifference(path: string, flags: QuestionFlags<Setting>): Promise<void> {
  const { from = {}, to = {}, along, at, ratio } = flags;
  if (at && along === undefined) wrongCall("--at needs --along, to say which column its values belong to.");
  const result = await readFit(path, flags);
  const options = { from, to, ratio, ...optionsOf(flags) };
  const words = (setting: Setting) =>
    Object.entries(setting)
      .map((entry) => entry.join("="))
      .join(", ");
  const found = along === undefined ? result.difference(options) : result.difference({ ...options, along, at });
  await answer(`(${words(to)}) ${ratio ? "over" : "less"} (${words(from)})`, along ?? "", found, result, flags);
}

async function runPeak(path: string, column: string, flags: QuestionFlags): Promise<void> {
  const result = await readFit(path, flags);
  const peak = result.peak(column, { lowest: flags.lowest, ...optionsOf(flags) });
  warn(peak.warnings);
  if (flags.json) return printJson(peak);
  const { mean, sd, lower, upper } = peak;
  const place =
    typeof mean === "number"
      ? printEstimate(peak as Estimate)
      : [mean, `${printNumber(sd, 2)} days`, lower, upper].map(shown);
  const rows = [
    ["", ...headings(result, flags)],
    [`${column} at the ${flags.lowest ? "lowest" : "highest"} point`, ...place],
    ["response there", ...printEstimate(peak.height)],
  ];
  await print(
    `${table(rows)}\n\nIt is at an end of the fitted range with probability ${peak.atEdge.toFixed(2)}.${heldNote(peak)}`,
  );
}

export function addQuestionCommands(program: Command): void {
  const question = (name: string, description: string) =>
    program
      .command(name)
      .description(description)
      .argument("<fit>", "a file made by fit --save")
      .option(
        "--given <column=value>",
        "hold another column here, and not at a typical value; may be repeated",
        settingFlag,
      )
      .option("--level <p>", "the probability inside intervals (the fit's own)", numberFlag)
      .addOption(scaleOption())
      .option("--json", "print the answer as JSON");
  const at = ["--at <value>", "where to look, and not along the whole range; may be repeated", collect] as const;
  const ratio = ["--ratio", "give the expected response after over that before"] as const;

  const commands = [
    question("effect", "the average change in the response when a column changes")
      .argument("<column>")
      .option("--from <value>", "the value before (each row's own)")
      .option("--to <value>", "the value after")
      .option("--by <amount>", "the change, in place of --to (1)", numberFlag)
      .option("--data <file>", "the rows to average over, where the effect differs between rows")
      .option(...WITHOUT)
      .option(...ratio)
      .action(runEffect),
    question("slope", "the slope of the response in a column")
      .argument("<column>")
      .option(...at)
      .action(runSlope),
    question("difference", "the difference between two settings, or between two groups' curves")
      .requiredOption("--from <column=value>", "the first setting; may be repeated", settingFlag)
      .requiredOption("--to <column=value>", "the second setting; may be repeated", settingFlag)
      .option("--along <column>", "give the difference at each value of this column")
      .option(...at)
      .option(...ratio)
      .action(runDifference),
    question("peak", "where along a column the response is highest")
      .argument("<column>")
      .option("--lowest", "find the lowest point")
      .action(runPeak),
  ];
  commands.forEach(withReadingFlags);
}
