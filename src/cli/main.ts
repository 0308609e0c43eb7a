#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { formatDiagnostic, HalflineError, printable } from "../index.ts";
import { withFlags } from "./advice.ts";
import { addCompareCommand } from "./compare.ts";
import { addFitCommands } from "./fit.ts";
import { addPlaygroundCommand } from "./playground.ts";
import { addPredictCommand } from "./predict.ts";
import { addQuestionCommands } from "./questions.ts";
import { progress } from "./terminal.ts";

function exitStatusFor(error: unknown): number {
  progress.clear();
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  const messages =
    error instanceof HalflineError
      ? error.diagnostics.map((diagnostic) => formatDiagnostic(withFlags(diagnostic), error.source))
      : [printable(error instanceof Error ? error.message : String(error))];
  process.stderr.write(messages.map((message) => `error: ${message}\n`).join("\n"));
  return 1;
}

// A reader that has seen enough, as head does, is no fault.
process.stdout.on("error", (error: NodeJS.ErrnoException) =>
  process.exit(error.code === "EPIPE" ? 0 : exitStatusFor(error)),
);

const program = new Command("halfline")
  .description(manifest.description)
  .version(manifest.version)
  .exitOverride()
  .showHelpAfterError("Add --help to see how to call it.")
  .addHelpText("after", '\nExample:\n  halfline fit "log(wage) ~ educ + f(exper)" wage.csv');
addFitCommands(program);
addPredictCommand(program);
addQuestionCommands(program);
addCompareCommand(program);
addPlaygroundCommand(program);

program.parseAsync().catch((error: unknown) => (process.exitCode = exitStatusFor(error)));
