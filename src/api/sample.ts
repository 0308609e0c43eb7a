import type { Bound } from "../compile/bind.ts";
import type { Settings } from "../compile/resolve/settings.ts";
import { Outgrown } from "../engines/adapt/resolution.ts";
import type { ChainRecord } from "../engines/chains/record.ts";
import { prepareSampler } from "../engines/chains/run.ts";
import { summariseChains } from "../engines/chains/summarise.ts";
import type { Remote } from "../engines/statistics/sums.ts";
import type { Sampler } from "../engines/steps/sampler.ts";
import { checkRoom } from "../engines/chains/storage.ts";
import { smooth } from "../engines/smoothers/run.ts";
import type { Work } from "../engines/work.ts";
import type { Estimated } from "../ir/posterior.ts";
import { recordOf } from "../results/finish.ts";
import { Fit } from "../results/fit.ts";
import type { FitRecord } from "../results/record.ts";
import { type FitOptions, libraryFrom } from "./options.ts";
import { asPart } from "./pace.ts";
import { Pool } from "./threads/pool.ts";

/** A fit with the working that led to it. A kernel smoother has no sampler. */
export interface Run {
  fit: Fit;
  record: FitRecord;
  sampler?: Sampler;
  chains?: ChainRecord[];
}

/** A run is repeated with more sweeps to a draw if any parameter's effective share of the draws is below the first. */
const [LEAST_SHARE, WANTED_SHARE] = [0.15, 0.35];
const MOST_THIN = 32;
/** Multiplications that a repeat may take: about half a minute's, or a tenth of that if the model needs changing. */
const MOST_WORK = 2e10;
/** A run that has not converged may take this many times as much, though only to reach the least share. */
const TO_CONVERGE = 10;
const MISFITS = ["overdispersion", "rank-limit", "uneven-noise", "constraint"];
/** With fewer draws than this in all, mixing cannot be judged. */
const FEWEST_JUDGED = 1000;

/** Of the progress, tuning takes the first share. A run takes the second of what is left, since it may be repeated. */
const [TUNING_SHARE, RUN_SHARE] = [0.3, 0.9];

/** The sweeps for each draw that a run should have had. It depends on the draws alone, so a seed still repeats it. */
function betterThin({ fit, record: { posterior, warnings } }: Run, sweepWork: number): number {
  const { chains, draws, thin } = posterior;
  if (chains * draws < FEWEST_JUDGED) return thin;
  const needsChanging = warnings.some(({ code }) => MISFITS.includes(code));
  const share = Math.min(...Object.values(fit.parameters).map(({ ess }) => ess ?? Infinity)) / (chains * draws);
  const doubtful = draws >= FEWEST_JUDGED && fit.warnings.length > warnings.length;
  if (share >= LEAST_SHARE && !doubtful) return thin;
  const affordable = (needsChanging ? MOST_WORK / 10 : MOST_WORK) / (sweepWork * chains * draws);
  const thinFor = (target: number) => Math.ceil(thin * Math.max(2, target / share));
  const least = thinFor(LEAST_SHARE);
  const allowed = doubtful && least <= TO_CONVERGE * affordable ? Math.max(least, affordable) : affordable;
  const wanted = Math.min(MOST_THIN, Math.floor(allowed), thinFor(WANTED_SHARE));
  return wanted >= 2 * thin ? wanted : thin;
}

/** With `remoteOf`, the bound rows only sketch the data. */
export function* sample(
  model: string,
  bound: Bound,
  settings: Settings,
  options: FitOptions,
  remoteOf?: (bound: Bound) => Remote,
): Work<Run> {
  const { problem, table, dropped } = bound;
  const { chains, draws, seed, level } = settings;
  const finish = (estimated: Estimated): Run => {
    const record = recordOf({ model, seed, level }, bound, estimated, libraryFrom(options));
    return { record, fit: new Fit(record, libraryFrom(options), remoteOf ? undefined : { table, dropped }) };
  };
  if (bound.smoothing) return finish(yield* smooth(bound.smoothing));

  const pool = new Pool(problem, chains, remoteOf ? 1 : options.workers);
  try {
    const sampler = yield* asPart(prepareSampler(problem, remoteOf?.(bound)), 0, TUNING_SHARE);
    const ofRoom = sampler.predictors.flatMap((tuned) => checkRoom(tuned, chains * draws));
    for (let [{ thin }, done] = [settings, TUNING_SHARE]; ;) {
      const sampling = { ...settings, thin };
      const records = yield* asPart(pool.run(sampler, sampling), done, (done += RUN_SHARE * (1 - done)));
      const estimated = yield* summariseChains(problem, sampler, records, sampling);
      const run = {
        ...finish({ ...estimated, warnings: [...estimated.warnings, ...ofRoom] }),
        sampler,
        chains: records,
      };
      thin = settings.thin ?? betterThin(run, sampler.work);
      if (thin === run.record.posterior.thin) return run;
    }
  } catch (error) {
    if (!(error instanceof Outgrown)) throw error;
    pool.close();
    return yield* sample(model, bound.refined(error.labels), settings, options, remoteOf);
  } finally {
    pool.close();
  }
}
