import { existsSync, fstatSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { type Command, CommanderError, InvalidArgumentError, Option } from "commander";
import {
  type Fit,
  type FitOptions,
  HalflineError,
  LIMITS,
  load,
  parse,
  possibleColumns,
  type ReadingOptions,
} from "../index.ts";
import { type Columns, loadPlugin, type ReadOptions, readTable, readText } from "../node/index.ts";
import { progress, warn } from "./terminal.ts";

export type Flags = ReadOptions & FitOptions & { plugin?: string[]; json?: boolean };

export function numberFlag(text: string): number {
  if (text.trim() === "" || !Number.isFinite(Number(text))) throw new InvalidArgumentError("It must be a number.");
  return Number(text);
}

export function wholeFlag(least: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number, ${least} or more.`);
  };
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function withReadingFlags(command: Command): Command {
  return command
    .option("--plugin <module>", "a module that exports priors or families of your own; may be repeated", collect)
    .optionsGroup("Reading the data, where a file is ambiguous:")
    .option("--encoding <name>", "such as utf-8, windows-1252 or cp949")
    .option("--delimiter <character>", 'such as ";" or tab', (text) => (/^(?:tab|\\t)$/.test(text) ? "\t" : text))
    .addOption(new Option("--decimal <mark>", "the decimal mark").choices([".", ","]))
    .addOption(
      new Option("--dates <order>", "whether the day, month or year comes first").choices(["dmy", "mdy", "ymd"]),
    )
    .addOption(new Option("--case <choice>", "for labels that differ only in case").choices(["fold", "keep"]))
    .option("--missing <code>", "a code for a missing value, in place of the usual ones; may be repeated", collect)
    .option("--every-row", "keep rows that seem to be totals")
    .option("--sheet <name>", "the sheet of an xlsx workbook");
}

export function withSettingFlags(command: Command): Command {
  return command
    .optionsGroup("Settings, which override the model's own:")
    .option("--draws <n>", "draws kept in each chain (1000)", wholeFlag(1))
    .option("--chains <n>", "chains (4)", wholeFlag(1))
    .option("--warmup <n>", "draws dropped at the start of each chain (50)", wholeFlag(0))
    .option("--thin <n>", "sweeps for each kept draw (as many as mixing needs)", wholeFlag(1))
    .option("--seed <n>", "the random seed (1)", wholeFlag(0))
    .option("--level <p>", "the probability inside intervals (0.95)", numberFlag)
    .option("--family <family>", "the response's distribution (gaussian)")
    .option("--weights <column>", "a column of weights")
    .option("--method <method>", "for kernel smoothers: speckman, backfit or gjs (speckman)")
    .option("--timezone <zone>", "where dates have their local time, such as Europe/London")
    .option("--workers <n>", "the most threads to use (one for each core)", wholeFlag(1));
}

export function wrongCall(message: string): never {
  process.stderr.write(`error: ${message}\n`);
  throw new CommanderError(2, "halfline.usage", message);
}

async function pluginsOf({ plugin = [] }: Flags): Promise<FitOptions> {
  const all = (await Promise.all(plugin.map(loadPlugin))).flat();
  return { priors: all.filter((own) => "structure" in own), families: all.filter((own) => "logKernel" in own) };
}

export function readingOf({ decimal, dates, case: casing, missing }: Flags): ReadingOptions {
  return { decimal, dates, case: casing, missing };
}

export async function fitOptionsOf(flags: Flags): Promise<FitOptions> {
  const { draws, chains, warmup, thin, seed, level, family, weights, method, timezone, workers } = flags;
  const onProgress: FitOptions["onProgress"] = ({ phase, fraction }) => progress.update(phase, fraction);
  return {
    draws,
    chains,
    warmup,
    thin,
    seed,
    level,
    family,
    weights,
    method,
    timezone,
    workers,
    onProgress,
    ...(await pluginsOf(flags)),
    ...readingOf(flags),
  };
}

/** An argument is a file if there is one of that name, or if it could not be a model. */
export async function readModel(argument: string): Promise<string> {
  const isText = !existsSync(argument) && (/[~∼～=\s]/.test(argument) || argument === "") && !argument.endsWith(".plm");
  return isText ? argument : readText(argument, {}, LIMITS.modelCharacters);
}

/** The columns that some models and the flags could use. */
export function columnsFor(models: readonly string[], { weights, family }: Flags): string[] {
  const overrides = family === undefined ? [] : [`family = ${family}\n1 ~ 1`];
  return [
    ...[...models, ...overrides].flatMap((model) => possibleColumns(parse(model))),
    ...(weights === undefined ? [] : [weights]),
  ];
}

export function readData(argument: string, columns: readonly string[], flags: Flags): Promise<Columns> {
  const { encoding, delimiter, sheet, everyRow } = flags;
  const onProgress = (fraction: number) => progress.update("reading", fraction);
  return readTable(argument === "-" ? process.stdin : argument, {
    columns,
    encoding,
    delimiter,
    sheet,
    everyRow,
    onProgress,
    ...readingOf(flags),
  });
}

/** No answer from draws that have not converged can be trusted, so that warning is given again. */
export async function readFit(path: string, flags: Flags): Promise<Fit> {
  const result = load(
    await readText(path === "-" ? process.stdin : path, { encoding: "utf-8" }),
    await pluginsOf(flags),
  );
  warn(result.warnings.filter(({ code }) => code === "convergence"));
  return result;
}

/** Whether an output is to go to standard output, which may itself have been sent to a file. */
export function isStandardOutput(path: string): boolean {
  if (path === "-" || path === "/dev/stdout") return true;
  const [own, standard] = [statSync(path, { throwIfNoEntry: false }), fstatSync(1)];
  return own !== undefined && own.isFile() && own.dev === standard.dev && own.ino === standard.ino;
}

/** Fails before a long fit, and not after it, and never lets an output replace an input or another output. */
export function checkOutputs(outputs: readonly string[], inputs: readonly string[]): void {
  const identity = (path: string) => {
    const found = existsSync(path) ? statSync(path) : undefined;
    return found?.isFile() ? `${found.dev}:${found.ino}` : resolve(path);
  };
  if (outputs.filter(isStandardOutput).length > 1) wrongCall("Only one result can go to standard output.");
  const taken = inputs.filter((path) => path !== "-").map(identity);
  for (const path of outputs.filter((output) => output !== "-")) {
    if (taken.includes(identity(path)))
      wrongCall(`${JSON.stringify(path)} is already an input or an output of this command.`);
    taken.push(identity(path));
    if (!existsSync(dirname(path))) {
      throw new HalflineError([
        { code: "file", message: `Cannot write ${JSON.stringify(path)}: its folder does not exist.` },
      ]);
    }
  }
}
