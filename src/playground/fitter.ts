// The page's worker. It reads the file and fits, and gives up a job as soon as a newer one comes.
import type { Columns } from "../data/files/grid.ts";
import { readFile } from "../data/files/read.ts";
import { csvBeside } from "../data/files/write.ts";
import { Table } from "../data/table.ts";
import {
  compare,
  type Expression,
  type Fit,
  fit,
  type FitOptions,
  HalflineError,
  parse,
  possibleColumns,
  print,
} from "../index.ts";
import { namesIn } from "../ir/model.ts";
import { ifAnswerable } from "../plot/findings.ts";
import { snapshotOf } from "../plot/snapshot.ts";
import { firstModelOf } from "./first-model.ts";
import type { Answer, Export, Job, PriorResult } from "./messages.ts";

const THREE_PRIORS = ["gp(se)", "fourier", "xprior"];

const refuse = (message: string) => new HalflineError([{ code: "playground", message }]);

let lastRead: { key: string; data: Columns } | undefined;
let lastFit: { result: Fit; data: Columns } | undefined;

async function read({ file, fileId, reading }: Job, columns?: string[]): Promise<Columns> {
  const key = JSON.stringify([fileId, reading, columns]);
  if (lastRead?.key === key) return lastRead.data;
  const options = { ...reading, columns, missing: reading.missing?.split(/\s+/) };
  const data = await readFile([new Uint8Array(await file.arrayBuffer())], file.name, options);
  lastRead = { key, data };
  return data;
}

/** The model with another prior on every `f` of one input. */
function withPrior(text: string, prior: string): string {
  const model = parse(text);
  const [option] = parse(`y ~ f(x) : prior=${prior}`).terms[0].options;
  const isCurve = (part: Expression): boolean =>
    part.kind === "binary"
      ? isCurve(part.left) || isCurve(part.right)
      : part.kind === "call" && part.name === "f" && part.args.length === 1;
  const curves = model.terms.filter(({ expression }) => isCurve(expression));
  if (curves.length === 0) throw refuse("To compare the three priors, the model needs a curve f(x) in one input.");
  for (const term of curves) term.options = [option, ...term.options.filter(({ name }) => name === "by")];
  return print({ ...model, settings: model.settings.filter(({ name }) => name !== "method") });
}

async function comparePriors(model: string, data: Columns, options: FitOptions): Promise<PriorResult[]> {
  const models = THREE_PRIORS.map((prior) => withPrior(model, prior));
  const results: PriorResult[] = [];
  for (const [i, score] of (await compare(models, data, options)).entries()) {
    results.push({ prior: THREE_PRIORS[i], score, snapshot: snapshotOf(await fit(models[i], data, options)) });
  }
  return results;
}

const diagnosticsOf = (error: unknown) => (error instanceof HalflineError ? error : refuse(String(error))).diagnostics;

async function run(job: Job, signal: AbortSignal, answer: (content: Answer) => void): Promise<void> {
  const model = ifAnswerable(() => parse(job.model));
  let data: Columns, table: Table;
  try {
    data = await read(job, model ? possibleColumns(model) : []);
    table = new Table(data);
    const suits = model && namesIn(model.response).every(({ name }) => table.has(name));
    if (job.isCarriedOver && !suits)
      return answer({ columns: table.names, firstModel: firstModelOf(new Table(await read(job))) });
  } catch (error) {
    return answer({ diagnostics: diagnosticsOf(error), isUnread: true });
  }
  answer({ columns: table.names });
  if (job.model.trim() !== "") {
    const options: FitOptions = { signal, onProgress: (progress) => answer({ progress }) };
    const result = await fit(job.model, data, options);
    lastFit = { result, data };
    answer({ snapshot: snapshotOf(result) });
    if (job.comparePriors) answer({ priors: await comparePriors(job.model, data, options) });
  }
  answer({ done: true });
}

async function save({ name }: Export, answer: (content: Answer) => void): Promise<void> {
  const { result, data } = lastFit!;
  const predicted = () => ifAnswerable(() => result.predict(data, { scale: "original" })) ?? result.predict(data);
  const parts = name === "fit.json" ? [JSON.stringify(result)] : [...csvBeside(predicted(), data)];
  answer({ saved: new File(parts, name) });
}

let running = new AbortController();
addEventListener("message", ({ data }: MessageEvent<Job | Export>) => {
  if ("file" in data) {
    running.abort();
    running = new AbortController();
  }
  const { signal } = running;
  const answer = (content: Answer) => void (signal.aborted || postMessage({ id: data.id, ...content }));
  ("file" in data ? run(data, signal, answer) : save(data, answer)).catch((error: unknown) =>
    answer({ diagnostics: diagnosticsOf(error) }),
  );
});
