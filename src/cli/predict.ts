import { type Command, Option } from "commander";
import { csv, csvBeside } from "../data/files/write.ts";
import type { PredictOptions } from "../index.ts";
import { writeFiles } from "../node/index.ts";
import { DATA } from "./fit.ts";
import {
  checkOutputs,
  type Flags,
  isStandardOutput,
  numberFlag,
  readData,
  readFit,
  readingOf,
  withReadingFlags,
  wrongCall,
} from "./inputs.ts";
import { scaleOption, WITHOUT } from "./questions.ts";
import { print, printJson, warn } from "./terminal.ts";

interface PredictFlags extends Flags, PredictOptions {
  /** Without a file, they take the place of the prediction. */
  drawsCsv?: string | true;
  new?: boolean;
}

async function runPredict(fitPath: string, dataArgument: string, flags: PredictFlags): Promise<void> {
  const drawsPath = flags.drawsCsv === true ? "-" : flags.drawsCsv;
  if (flags.new && !drawsPath) wrongCall("--new needs --draws-csv. A prediction already has new_lower and new_upper.");
  checkOutputs(drawsPath ? [drawsPath, ...(flags.json ? ["-"] : [])] : [], [
    fitPath,
    dataArgument,
    ...(flags.plugin ?? []),
  ]);
  const result = await readFit(fitPath, flags);
  const data = await readData(dataArgument, result.columns, { missing: result.missing, ...flags, everyRow: true });
  const { level, intervals, scale, without, quantiles, strict } = flags;
  const options = { scale, without, strict, ...readingOf(flags) };
  const prediction = result.predict(data, { level, intervals, quantiles, ...options });
  warn(prediction.warnings);
  if (drawsPath) {
    const draws = result.predictDraws(data, { ...options, new: flags.new });
    const content = csv([
      [".draw", Array.from(draws[0] ?? [], (_, draw) => draw + 1)],
      ...draws.map((own, row) => [`row[${row + 1}]`, own] as const),
    ]);
    if (isStandardOutput(drawsPath)) return print(content);
    await writeFiles([{ path: drawsPath, content }]);
  }
  await (flags.json ? printJson(prediction.rows()) : print(csvBeside(prediction, data)));
}

export function addPredictCommand(program: Command): void {
  const command = program
    .command("predict")
    .description("predict new rows from a saved fit, as CSV")
    .argument("<fit>", "a file made by fit --save")
    .argument("<data>", DATA)
    .option("--json", "print an array of rows")
    .option("--strict", "stop at a cell that cannot be read, or a level that was not fitted")
    .option("--draws-csv [file]", "write joint draws of the expected response, with a column for each row")
    .option("--new", "make those draws of a new observation")
    .addOption(scaleOption())
    .option(...WITHOUT)
    .option("--quantiles <list>", "quantiles of a new observation, such as 0.03,0.5,0.97", (text) =>
      text.split(",").map(numberFlag),
    )
    .option("--level <p>", "the probability inside intervals (the fit's own)", numberFlag)
    .addOption(
      new Option("--intervals <from>", "take intervals from the draws' moments or their quantiles").choices([
        "moments",
        "draws",
      ]),
    );
  withReadingFlags(command).action(runPredict);
}
