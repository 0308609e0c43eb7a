// What an app feels: how long fits hold the event loop, how large a saved fit is, and how soon it answers for one row.
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout } from "node:timers/promises";
import { fit, load } from "halfline";
import { oneCurve } from "./data.js";
import { heading, row, timed } from "./harness.js";

const MODEL = "y ~ d + f(x)";
const PRIORS = ["gp(adaptive)", "gp(se)", "fourier", "xprior", "gp(matern12)", "gp(matern32)", "gp(matern52)"];

const asRows = ({ y, d, x }) => Array.from(y, (_, i) => ({ y: y[i], d: d[i], x: x[i] }));

/** The longest that the event loop waited, in ms, and the whole time in seconds. */
async function stallOf(work) {
  const delays = monitorEventLoopDelay({ resolution: 1 });
  delays.enable();
  await setTimeout(5);
  const started = performance.now();
  await work();
  const seconds = (performance.now() - started) / 1000;
  await setTimeout(5);
  delays.disable();
  return [delays.max / 1e6, seconds];
}

async function stalls() {
  heading("The event loop", "work", "longest stall, ms", "s", "the same off the thread, ms", "s", "target, ms");
  const [few, many] = [200, 300_000].map((rows) => asRows(oneCurve(rows)));
  for (const [name, work] of [
    ["twenty fits at once", (options) => Promise.all(Array.from({ length: 20 }, () => fit(MODEL, few, options)))],
    ["300,000 row objects", (options) => fit(MODEL, many, options)],
  ]) {
    row(name, ...(await stallOf(() => work({}))), ...(await stallOf(() => work({ offThread: true }))), 100);
  }
}

export async function serving() {
  await stalls();
  heading("A saved fit of one curve", "prior", "rows", "MB", "to load, ms", "first row, ms", "later rows, ms");
  for (const [rows, prior] of [500, 1e5].flatMap((count) => PRIORS.map((own) => [count, own]))) {
    if (rows > 500 && prior === "gp(matern12)") continue;
    const data = oneCurve(rows);
    const saved = JSON.stringify(await fit(`${MODEL} : prior=${prior}`, data, { workers: 1 }));
    const { seconds, result: loaded } = await timed(() => load(saved));
    const asked = asRows(oneCurve(2000)).map(({ x }) => [{ d: 0, x: 0.05 + 0.9 * x }]);
    const times = asked.map((one) => {
      const started = performance.now();
      loaded.predict(one);
      return performance.now() - started;
    });
    row(prior, rows, saved.length / 1e6, 1000 * seconds, times[0], times.slice(1000).reduce((a, b) => a + b) / 1000);
  }
}
