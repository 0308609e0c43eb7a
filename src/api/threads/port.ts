// Node's modules are asked for at run time, so that the same file loads in a browser.
export const node = globalThis.process?.getBuiltinModule as typeof process.getBuiltinModule | undefined;

export interface Port<In, Out> {
  send(message: Out): void;
  listen(onMessage: (message: In) => void): void;
}

export function webPort<In, Out>(target: Pick<Worker, "postMessage" | "addEventListener">): Port<In, Out> {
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
