import { FILE_NOTES, Table } from "../../data/table.ts";
import { Outgrown } from "../../engines/adapt/resolution.ts";
import { prepareSampler, runChain } from "../../engines/chains/run.ts";
import type { Sampler } from "../../engines/steps/sampler.ts";
import type { Work } from "../../engines/work.ts";
import { HalflineError } from "../../ir/diagnostics.ts";
import { libraryFrom } from "../library.ts";
import { pace } from "../pace.ts";
import { bindTo } from "../request.ts";
import { sample } from "../sample.ts";
import type { ChainReply, ChainRequest, WholeFit, WholeReply, WholeRequest } from "./messages.ts";
import { parentPort } from "./port.ts";
import { unpack } from "./portable.ts";

function finish<Result>(work: Generator<unknown, Result, void>): Result {
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
  }
}

const port = parentPort<ChainRequest | WholeRequest, ChainReply | WholeReply>();
let sampler: Sampler;

function* wholeFit({ request, columns, notes }: WholeRequest): Work<WholeFit> {
  const binding = bindTo(request, libraryFrom({}), new Table({ ...columns, [FILE_NOTES]: notes }));
  const { record, fit } = yield* sample(binding);
  return { record, parameters: fit.parameters, dropped: binding.bound.dropped };
}

function answerWhole(request: WholeRequest): Promise<WholeReply> {
  return pace(wholeFit(request), { onProgress: (progress) => port.send(progress) }).catch((error: unknown) =>
    error instanceof HalflineError
      ? { diagnostics: error.diagnostics, source: error.source }
      : { diagnostics: [{ code: "thread", message: `The fit failed on its thread: ${String(error)}` }] },
  );
}

// Tuning is deterministic, so this thread's sampler is the same as the caller's.
port.listen((request) => {
  if ("request" in request) return void answerWhole(request).then((reply) => port.send(reply));
  try {
    if ("problem" in request) sampler = finish(prepareSampler(unpack(request.problem)));
    port.send("problem" in request ? {} : { record: finish(runChain(sampler, request.sampling, request.chain)) });
  } catch (error) {
    // The caller comes to the same end, and starts again with other threads.
    if (!(error instanceof Outgrown)) throw error;
  }
});
