import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { fail, HalflineError } from "../ir/diagnostics.ts";
import type { Family } from "../ir/family.ts";
import type { Prior } from "../ir/prior.ts";

function isPlugin(value: unknown): value is Prior | Family {
  return (
    typeof value === "object" && value !== null && "name" in value && ("structure" in value || "logKernel" in value)
  );
}

/** Runs a module, given as a path or as a package installed here, and returns the priors and families that it exports. */
export async function loadPlugin(module: string): Promise<(Prior | Family)[]> {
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
  const all = [...new Set(Object.values(exported).flat().filter(isPlugin))];
  if (all.length > 0) return all;
  const message = `The plugin ${JSON.stringify(module)} exports no prior or family.`;
  fail("plugin", message, undefined, "Export the result of definePrior or defineFamily.");
}
