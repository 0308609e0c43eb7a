// Node's modules are asked for at run time, so that the same file loads in a browser.
import { version } from "../../../package.json";

export interface Port<In, Out> {
  send(message: Out): void;
  listen(onMessage: (message: In) => void): void;
}

export interface Thread<In, Out> extends Port<In, Out> {
  stop(): void;
}

const node = globalThis.process?.getBuiltinModule as typeof process.getBuiltinModule | undefined;

export function coreCount(): number {
  return node?.("node:os").availableParallelism() ?? globalThis.navigator?.hardwareConcurrency ?? 1;
}

/** The build puts this at the top of the worker's script. */
const WORKER_MARK = `/*! halfline ${version} worker */`;

/** It throws where threads cannot be made, and calls `onError` where the script cannot be found or fails. */
export function startThread<In, Out>(onError: () => void): Thread<In, Out> {
  if (node) {
    // In a bundle, this is a place in someone else's folder.
    const script = new URL("./halfline-worker.js", import.meta.url);
    if (!node("node:fs").readFileSync(script, "utf8").includes(WORKER_MARK)) throw new Error("It is not halfline's.");
    const worker = new (node("node:worker_threads").Worker)(script, { execArgv: [] });
    worker.on("error", onError).on("exit", onError);
    return {
      send: (message) => worker.postMessage(message),
      listen: (onMessage) => worker.on("message", onMessage),
      stop: () => void worker.terminate(),
    };
  }
  // Bundlers look for exactly this form.
  const worker = new Worker(new URL("./halfline-worker.js", import.meta.url), { type: "module" });
  worker.addEventListener("error", (event) => {
    event.preventDefault();
    onError();
  });
  return { ...webPort(worker), stop: () => worker.terminate() };
}

function webPort<In, Out>(target: Pick<Worker, "postMessage" | "addEventListener">): Port<In, Out> {
  return {
    send: (message) => target.postMessage(message),
    listen: (onMessage) => target.addEventListener("message", ({ data }) => onMessage(data as In)),
  };
}

/** A worker's own end of its channel. */
export function parentPort<In, Out>(): Port<In, Out> {
  const port = node?.("node:worker_threads").parentPort;
  if (!port) return webPort(globalThis as unknown as Worker);
  return { send: (message) => port.postMessage(message), listen: (onMessage) => port.on("message", onMessage) };
}
