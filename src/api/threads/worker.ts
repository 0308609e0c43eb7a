import { Outgrown } from "../../engines/adapt/resolution.ts";
import { prepareSampler, runChain } from "../../engines/chains/run.ts";
import type { Sampler } from "../../engines/steps/sampler.ts";
import type { Reply, Request } from "./messages.ts";
import { parentPort } from "./platform.ts";
import { unpack } from "./portable.ts";

function finish<Result>(work: Generator<unknown, Result, void>): Result {
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
  }
}

const port = parentPort<Request, Reply>();
let sampler: Sampler;

// Tuning is deterministic, so this thread's sampler is the same as the caller's.
port.listen((request) => {
  try {
    if ("problem" in request) sampler = finish(prepareSampler(unpack(request.problem)));
    port.send("problem" in request ? {} : { record: finish(runChain(sampler, request.sampling, request.chain)) });
  } catch (error) {
    // The caller comes to the same end, and starts again with other threads.
    if (!(error instanceof Outgrown)) throw error;
  }
});
