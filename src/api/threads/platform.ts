import { version } from "../../../package.json";
import { node, type Port, webPort } from "./port.ts";

export interface Thread<In, Out> extends Port<In, Out> {
  stop(): void;
  /** Whether a process waits for it before it exits. */
  keepsAlive(keeps: boolean): void;
}

export function coreCount(): number {
  return node?.("node:os").availableParallelism() ?? globalThis.navigator?.hardwareConcurrency ?? 1;
}

/** The build puts this in a licence comment of the worker's script. Bundlers keep those, though not their brackets. */
const WORKER_MARK = `*! halfline ${version} worker *`;

const WORKER_FILE = "./halfline-worker.js";

/** It throws where threads cannot be made, and calls `onError` where the script cannot be found or fails. */
export function startThread<In, Out>(onError: (cause?: unknown) => void): Thread<In, Out> {
  if (node) {
    // In a bundle, this is a place in someone else's folder. Given a literal, a bundler would copy the file for browsers too.
    const script = new URL(WORKER_FILE, import.meta.url);
    if (!node("node:fs").readFileSync(script, "utf8").includes(WORKER_MARK))
      throw new Error("The worker's script is not halfline's.");
    const worker = new (node("node:worker_threads").Worker)(script, { execArgv: [] });
    worker.on("error", onError).on("exit", onError);
    return {
      send: (message) => worker.postMessage(message),
      listen: (onMessage) => worker.on("message", onMessage),
      stop: () => void worker.terminate(),
      keepsAlive: (keeps) => (keeps ? worker.ref() : worker.unref()),
    };
  }
  // Bundlers look for exactly this form.
  const worker = new Worker(new URL("./halfline-worker.js", import.meta.url), { type: "module" });
  worker.addEventListener("error", (event) => {
    event.preventDefault();
    onError();
  });
  return { ...webPort(worker), stop: () => worker.terminate(), keepsAlive() {} };
}
