import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { fail, HalflineError } from "../ir/diagnostics.ts";
import type { Prior } from "../ir/prior.ts";

function isPrior(value: unknown): value is Prior {
  return typeof value === "object" && value !== null && "structure" in value && "name" in value;
}

/** Runs a module, given as a path or as a package installed here, and returns every prior that it exports. */
export async function loadPlugin(module: string): Promise<Prior[]> {
  let exported: Record<string, unknown>;
  try {
    const path = existsSync(module) ? resolve(module) : createRequire(join(process.cwd(), "index.js")).resolve(module);
    exported = (await import(pathToFileURL(path).href)) as Record<string, unknown>;
  } catch (error) {
    if (error instanceof HalflineError) throw error;
    fail(
      "plugin",
      `Cannot load the plugin ${JSON.stringify(module)}: ${String((error as Error).message).split("\n")[0]}`,
    );
  }
  const priors = [...new Set(Object.values(exported).flat().filter(isPrior))];
  if (priors.length > 0) return priors;
  fail(
    "plugin",
    `The plugin ${JSON.stringify(module)} exports no prior.`,
    undefined,
    "Export the result of definePrior.",
  );
}
