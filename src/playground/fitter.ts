// The page's worker. It reads the file and fits, and gives up a job as soon as a newer one comes.
import type { Columns } from "../data/files/grid.ts";
import { readFile } from "../data/files/read.ts";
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
import type { Answer, Job, PriorResult, Snapshot } from "./messages.ts";

const LARGEST_FILE = 200_000_000;
const THREE_PRIORS = ["gp(se)", "fourier", "xprior"];

const refuse = (message: string) => new HalflineError([{ code: "playground", message }]);

let lastRead: { key: string; data: Columns } | undefined;

async function read({ file, fileId, reading }: Job, columns: string[]): Promise<Columns> {
  const key = JSON.stringify([fileId, reading, columns]);
  if (lastRead?.key === key) return lastRead.data;
  if (file.size > LARGEST_FILE)
    throw refuse("The playground reads files of up to 200 MB. Use the command for this one.");
  const options = { ...reading, columns, missing: reading.missing?.split(/\s+/) };
  const data = await readFile([new Uint8Array(await file.arrayBuffer())], file.name, options);
  lastRead = { key, data };
  return data;
}

function snapshotOf(result: Fit): Snapshot {
  const summary = result.summary();
  const names = summary.sampling ? Object.keys(summary.parameters) : [];
  return { summary, residuals: result.residuals(), draws: new Map(names.map((name) => [name, result.draws(name)])) };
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

async function run(job: Job, signal: AbortSignal): Promise<void> {
  const answer = (content: Answer) => postMessage({ id: job.id, ...content });
  try {
    const data = await read(job, job.model.trim() === "" ? [] : possibleColumns(parse(job.model)));
    answer({ columns: new Table(data).names });
    const options: FitOptions = { signal, onProgress: (progress) => answer({ progress }) };
    if (job.model.trim() !== "") answer({ snapshot: snapshotOf(await fit(job.model, data, options)) });
    if (job.model.trim() !== "" && job.comparePriors) answer({ priors: await comparePriors(job.model, data, options) });
    answer({ done: true });
  } catch (error) {
    if (!signal.aborted)
      answer({ diagnostics: (error instanceof HalflineError ? error : refuse(String(error))).diagnostics });
  }
}

let running = new AbortController();
addEventListener("message", ({ data }: MessageEvent<Job>) => {
  running.abort();
  running = new AbortController();
  void run(data, running.signal);
});
