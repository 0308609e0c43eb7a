// What is kept of each curve's draws. Each kept draw is whole, so no correlation is lost.
import { count, fail, type Warning } from "../../ir/diagnostics.ts";
import { LIMITS } from "../../ir/limits.ts";
import { sum } from "../../math/statistics.ts";
import type { Knots } from "../solvers/solver.ts";
import type { Tuned } from "../steps/sampler.ts";

/** A term with up to this many numbers in a draw keeps them all, in every draw. So does one expansion of any rank. */
const SMALL = 270;
/** Larger terms keep this share of the draws, or more while that takes under `ROOM` numbers, which save to about 1.5 MB. */
const LEAST_SHARE = 1 / 4;
const USUAL_DRAWS = 4000;
const ROOM = 1.08e6;
/** Past this many numbers they keep fewer, down to the fewest that can measure an sd to a tenth. */
const MOST_ROOM = 2e7;
const FEWEST_DRAWS = 50;
/** With fewer draws than this, an sd is off by more than 5%. */
const FEW_DRAWS = 200;

export interface Storage {
  /** Left out, a draw is the weights of its expansions. */
  knots?: Knots;
  /** The numbers in a draw. */
  width: number;
  /** One draw in this many is kept. */
  every: number;
}

/** What a run of this many draws in all keeps of each curve. */
export function storageOf({ centre, slices, system }: Tuned, draws: number): Storage[] {
  const all = centre.solvers.map(({ storage }, curve) => {
    const ratio = centre.amplitudes[curve][0] / centre.noise;
    const knots = "knots" in storage ? storage.knots(SMALL, ratio) : undefined;
    const sizes = slices[curve].pseudoTarget.components.map(({ solver }) => solver.basis.size);
    return { knots, width: knots ? knots.sites.length * knots.order : Math.max(...sizes) };
  });
  const isLarge = all.map(
    ({ knots, width }, curve) => width > SMALL && (knots ?? system.curves[curve].within) !== undefined,
  );
  const large = sum(all.map(({ width }, curve) => (isLarge[curve] ? width : 0)));
  const least = Math.max(Math.min(LEAST_SHARE * Math.max(draws, USUAL_DRAWS), MOST_ROOM / large), FEWEST_DRAWS);
  // Whoever asks for more draws wants precision more than a small file.
  const room = Math.min(MOST_ROOM, ROOM * Math.max(1, draws / USUAL_DRAWS) ** 2);
  const every = Math.max(1, Math.min(Math.ceil((draws * large) / room), Math.floor(draws / least)));
  return all.map((own, curve) => ({ ...own, every: isLarge[curve] ? every : 1 }));
}

/** Refuses a run whose draws would not fit in memory, and says where few of them will be kept. */
export function checkRoom(tuned: Tuned, draws: number): Warning[] {
  const storage = storageOf(tuned, draws);
  const widths = storage.map(({ width, every }) => width / every);
  const most = Math.floor(LIMITS.numbers / 2 / (sum(widths) + tuned.system.linear.count + 1));
  if (draws > most) {
    const message = `There is room for ${count(most, "draw")} of this model, over all chains.`;
    fail("limit", message, undefined, "Ask for fewer draws.");
  }
  return storage.flatMap(({ every }, curve) => {
    const kept = Math.ceil(draws / every);
    if (kept === draws || kept >= FEW_DRAWS) return [];
    const { label } = tuned.system.curves[curve];
    const error = Math.round(100 / Math.sqrt(2 * kept));
    const message = `There is room for only ${kept} draws of ${label}, so the sds of predictions are uncertain by about ${error}%.`;
    return { code: "few-draws", message };
  });
}
