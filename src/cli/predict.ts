import { type Command, Option } from "commander";
import type { PredictOptions } from "../index.ts";
import { csv } from "./csv.ts";
import { DATA } from "./fit.ts";
import { type Flags, numberFlag, readData, readFit, readingOf, withReadingFlags } from "./inputs.ts";
import { scaleOption, WITHOUT } from "./questions.ts";
import { print, printJson, warn } from "./terminal.ts";

async function runPredict(fitPath: string, dataArgument: string, flags: Flags & PredictOptions): Promise<void> {
  const result = await readFit(fitPath, flags);
  const data = await readData(dataArgument, result.columns, { missing: result.missing, ...flags, everyRow: true });
  const { level, intervals, scale, without, quantiles } = flags;
  const prediction = result.predict(data, { level, intervals, scale, without, quantiles, ...readingOf(flags) });
  const inputs = Object.entries(data).map(
    ([name, cells]) => [Object.hasOwn(prediction, name) ? `input_${name}` : name, cells] as const,
  );
  if (flags.json) await printJson(prediction.rows());
  else await print(csv([...(Object.entries(prediction) as [string, ArrayLike<unknown>][]), ...inputs]));
  warn(prediction.warnings);
}

export function addPredictCommand(program: Command): void {
  const command = program
    .command("predict")
    .description("predict new rows from a saved fit, as CSV")
    .argument("<fit>", "a file made by fit --save")
    .argument("<data>", DATA)
    .option("--json", "print an array of rows")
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
