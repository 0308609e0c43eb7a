import type { Command } from "commander";
import { csv } from "../data/files/write.ts";
import { check, type Fit, fit, HalflineError } from "../index.ts";
import { writeFiles } from "../node/index.ts";
import { formatCheck, formatSummary } from "./format.ts";
import {
  checkOutputs,
  columnsFor,
  fitOptionsOf,
  type Flags,
  isStandardOutput,
  readData,
  readModel,
  withReadingFlags,
  withSettingFlags,
} from "./inputs.ts";
import { print, printJson, warn } from "./terminal.ts";

interface FitFlags extends Flags {
  save?: string;
  report?: string;
  drawsCsv?: string;
}

function drawsCsv(result: Fit): Iterable<string> {
  const chains = Object.keys(result.parameters).map((name) => [name, result.draws(name)] as const);
  const [[, first]] = chains;
  return csv([
    [".chain", first.flatMap((draws, chain) => Array.from(draws, () => chain + 1))],
    [".iteration", first.flatMap((draws) => Array.from(draws, (_, draw) => draw + 1))],
    ...chains.map(([name, draws]) => [name, draws.flatMap((chain) => [...chain])] as const),
  ]);
}

async function runFit(modelArgument: string, dataArgument: string, flags: FitFlags): Promise<void> {
  const outputs = [
    { path: flags.save, make: (result: Fit) => JSON.stringify(result) },
    // Plots take a while to load, so only a report pays for them.
    { path: flags.report, make: async (result: Fit) => (await import("../plot/node.ts")).report(result) },
    { path: flags.drawsCsv, make: drawsCsv },
  ].flatMap(({ path, make }) => (path === undefined ? [] : [{ path, make }]));
  checkOutputs(
    [...outputs.map(({ path }) => path), ...(flags.json ? ["-"] : [])],
    [modelArgument, dataArgument, ...(flags.plugin ?? [])],
  );
  const model = await readModel(modelArgument);
  const data = await readData(dataArgument, columnsFor([model], flags), flags).catch(async (error: unknown) => {
    if (!(error instanceof HalflineError && error.diagnostics[0].code === "parquet-rows")) throw error;
    return (await import("../sql/index.ts")).parquetTable(dataArgument);
  });
  const result = await fit(model, data, await fitOptionsOf(flags));
  const summary = result.summary();
  const made = await Promise.all(outputs.map(async ({ path, make }) => ({ path, content: await make(result) })));
  const piped = made.find(({ path }) => isStandardOutput(path));
  await writeFiles(made.filter((output) => output !== piped));
  if (piped) await print(piped.content);
  else await (flags.json ? printJson(summary) : print(formatSummary(summary)));
  warn(summary.warnings);
}

async function runCheck(modelArgument: string, dataArgument: string | undefined, flags: Flags): Promise<void> {
  const model = await readModel(modelArgument);
  const data = dataArgument === undefined ? undefined : await readData(dataArgument, columnsFor([model], flags), flags);
  const result = check(model, data, await fitOptionsOf(flags));
  await (flags.json ? printJson(result) : print(formatCheck(result)));
  warn(result.warnings);
}

const MODEL = "a .plm file, or the model's text";
export const DATA =
  "a CSV, TSV, JSON, JSON Lines or xlsx file, which may be gzipped, a Parquet file, or - for standard input";

export function addFitCommands(program: Command): void {
  const fitCommand = program
    .command("fit")
    .description("fit a model and summarise it")
    .argument("<model>", MODEL)
    .argument("<data>", DATA)
    .option("--json", "print the summary as JSON")
    .option("--save <file>", "save the fit as JSON, for predict and the questions")
    .option("--report <file>", "write a report with plots, as one HTML file")
    .option("--draws-csv <file>", "write every parameter's draws as CSV");
  withSettingFlags(withReadingFlags(fitCommand)).action(runFit);

  const checkCommand = program
    .command("check")
    .description("show a model's errors, its priors and its plan, without fitting it")
    .argument("<model>", MODEL)
    .argument("[data]", DATA)
    .option("--json", "print them as JSON");
  withSettingFlags(withReadingFlags(checkCommand)).action(runCheck);
}
