import { HalflineError } from "../ir/diagnostics.ts";

type Call = (a?: unknown, b?: unknown, c?: unknown, d?: unknown) => unknown;

/** These give more of the plugin's own functions. */
const MAKERS = ["structure", "forLevels"];

/** A copy of a plugin whose functions, if they throw, say whose they are. */
export function guarded<Plugin>(plugin: Plugin, owner: string, path = ""): Plugin {
  if (Array.isArray(plugin)) return plugin.map((item: unknown) => guarded(item, owner, path)) as Plugin;
  if (typeof plugin !== "object" || plugin === null) return plugin;
  const guard = (name: string, own: Call): Call => {
    const isMaker = MAKERS.includes(name);
    return (a, b, c, d) => {
      try {
        const result = own.call(plugin, a, b, c, d);
        return isMaker ? guarded(result, owner) : result;
      } catch (cause) {
        if (cause instanceof HalflineError) throw cause;
        const error = new HalflineError([
          { code: "plugin", message: `In ${owner}, ${path}${name}() threw ${String(cause)}` },
        ]);
        throw Object.assign(error, { cause });
      }
    };
  };
  const entries = Object.entries(plugin).map(([name, value]: [string, unknown]) => [
    name,
    typeof value === "function"
      ? guard(name, value as Call)
      : name === "finer"
        ? value
        : guarded(value, owner, `${path}${name}.`),
  ]);
  return Object.assign(
    Object.create(Object.getPrototypeOf(plugin) as object) as object,
    Object.fromEntries(entries),
  ) as Plugin;
}
