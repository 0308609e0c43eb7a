import { Fit } from "../results/fit.ts";
import { fromSaved } from "../results/saved/format.ts";
import { libraryFrom, type PluginOptions } from "./library.ts";

/** Opens a saved fit, as JSON text or parsed. It runs no code from the file. */
export function load(saved: string | object, options: PluginOptions = {}): Fit {
  return new Fit(fromSaved(saved instanceof Fit ? saved.toJSON() : saved), libraryFrom(options));
}
