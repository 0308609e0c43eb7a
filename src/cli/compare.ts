import type { Command } from "commander";
import { compare, type Comparison, printNumber } from "../index.ts";
import { DATA } from "./fit.ts";
import {
  columnsFor,
  fitOptionsOf,
  type Flags,
  readData,
  readModel,
  withReadingFlags,
  withSettingFlags,
} from "./inputs.ts";
import { print, printJson, table, warn } from "./terminal.ts";

function formatComparison(results: readonly Comparison[]): string {
  const fixed = (value: number | null) => value?.toFixed(1) ?? "–";
  const factor = ({ logBayesFactor: log }: Comparison) =>
    log === null ? "–" : log > -700 ? printNumber(Math.exp(log), 2) : "0";
  const rows = results.map((result, i) => [
    String(i + 1),
    ...[result.elpd, result.se, result.elpdDifference, result.differenceSe].map(fixed),
    result.paretoK?.toFixed(2) ?? "exact",
    fixed(result.logMarginal),
    factor(result),
  ]);
  return [
    table(
      results.map(({ model }, i) => [String(i + 1), model.trim().replace(/\s+/g, " ")]),
      2,
    ),
    table([["", "elpd", "se", "difference", "se", "Pareto k", "log marginal", "Bayes factor"], ...rows]),
    `On ${results[0].rows} rows. A higher elpd predicts better, and a difference within two of its se is not clear.`,
  ].join("\n\n");
}

async function runCompare(modelArguments: string[], flags: Flags & { data: string }): Promise<void> {
  const models = await Promise.all(modelArguments.map(readModel));
  const data = await readData(flags.data, columnsFor(models, flags), flags);
  const results = (await compare(models, data, await fitOptionsOf(flags))).map((result, i) => ({
    ...result,
    model: modelArguments[i],
  }));
  await (flags.json ? printJson(results) : print(formatComparison(results)));
  warn(
    results.flatMap(({ warnings }, i) =>
      warnings.map((warning) => ({ ...warning, message: `model ${i + 1}: ${warning.message}` })),
    ),
  );
}

export function addCompareCommand(program: Command): void {
  const command = program
    .command("compare")
    .description("compare models by leave-one-out prediction and by marginal likelihood")
    .argument("<models...>", ".plm files, or models' text")
    .requiredOption("--data <file>", DATA)
    .option("--json", "print the comparison as JSON");
  withSettingFlags(withReadingFlags(command)).action(runCompare);
}
