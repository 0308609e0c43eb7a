import type { Bound } from "../compile/bind.ts";
import type { Settings } from "../compile/settings.ts";
import { type ChainRecord, checkRoom } from "../engines/sampler/record.ts";
import { prepareSampler, runChain, summariseChains } from "../engines/sampler/run.ts";
import type { Sampler } from "../engines/sampler/sampler.ts";
import { smooth } from "../engines/smoothing/run.ts";
import type { Work } from "../engines/work.ts";
import type { Warning } from "../ir/diagnostics.ts";
import type { Posterior } from "../ir/posterior.ts";
import type { Prior } from "../ir/prior.ts";
import type { Sampling } from "../ir/problem.ts";
import { Fit } from "../results/fit.ts";
import type { FitRecord } from "../results/record.ts";
import { asPart } from "./pace.ts";

/** A run is repeated with more sweeps to a draw if any parameter's effective share of the draws is below the first. */
const [LEAST_SHARE, WANTED_SHARE] = [0.15, 0.3];
const MOST_THIN = 16;
/** Multiplications that the repeat may take: about half a minute's. */
const MOST_WORK = 2e10;
/** With fewer draws than this, mixing cannot be judged. */
const FEWEST_JUDGED = 1000;

/** A fit with the working that led to it. A kernel smoother has no sampler. */
export interface Run {
  fit: Fit;
  record: FitRecord;
  sampler?: Sampler;
  chains?: ChainRecord[];
}

export function* sample(model: string, bound: Bound, settings: Settings, priors: readonly Prior[]): Work<Run> {
  const { design, problem, plan, rows, table, dropped } = bound;
  const { chains, draws, seed, level } = settings;
  const finish = (posterior: Posterior, warnings: Warning[]): Run => {
    const record = { model, design, plan, rows, seed, level, posterior, warnings: [...bound.warnings, ...warnings] };
    return { record, fit: new Fit(record, priors, { table, dropped }) };
  };
  if (bound.smoothing) {
    const { posterior, warnings } = yield* smooth(bound.smoothing);
    return finish(posterior, warnings);
  }
  const sampler = yield* prepareSampler(problem);
  checkRoom(sampler, chains * draws);

  function* run(sampling: Sampling): Work<Run> {
    const records: ChainRecord[] = [];
    for (let chain = 0; chain < chains; chain++) {
      records.push(yield* asPart(runChain(sampler, sampling, chain), chain / chains, (chain + 1) / chains));
    }
    return {
      ...finish(yield* summariseChains(problem, sampler, records, sampling), sampler.warnings),
      sampler,
      chains: records,
    };
  }

  const first = yield* run(settings);
  if (settings.thin !== undefined || chains * draws < FEWEST_JUDGED) return first;
  const share = Math.min(...Object.values(first.fit.parameters).map(({ ess }) => ess ?? Infinity)) / (chains * draws);
  const affordable = Math.floor(MOST_WORK / (sampler.work * chains * draws));
  const thin = Math.min(MOST_THIN, affordable, Math.ceil(WANTED_SHARE / share));
  return share >= LEAST_SHARE || thin < 2 ? first : yield* run({ ...settings, thin });
}
