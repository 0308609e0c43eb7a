import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { isMainThread, parentPort, Worker } from "node:worker_threads";
import seedrandom from "seedrandom";

export const modelFile = (name) => readFileSync(new URL(`../examples/${name}.plm`, import.meta.url), "utf8");
export const column = (rows, value) => Array.from({ length: rows }, (_, row) => value(row));
export const mean = (values) => values.reduce((a, b) => a + b, 0) / values.length;
export const rms = (values) => Math.sqrt(mean(values.map((value) => value * value)));

export function generator(seed) {
  const uniform = seedrandom.xor4096(seed).double;
  return { uniform, normal: () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform()) };
}

export function standardError(values) {
  const centre = mean(values);
  return rms(values.map((value) => value - centre)) / Math.sqrt(values.length - 1);
}

/** A mean over repeats, with its Monte Carlo error. */
export const meanCell = (values, digits = 3) =>
  `${mean(values).toFixed(digits)} ± ${standardError(values).toFixed(digits)}`;

export function printTable(title, header, rows) {
  console.log(
    `\n### ${title}\n\n${[header, header.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n")}`,
  );
}

/**
 * Runs a script's `main` on the main thread, and gives it a `map` that spreads jobs over a copy of the script on each
 * core, where `work` does them.
 */
export async function study(script, work, main) {
  if (!isMainThread) return void parentPort.on("message", async (job) => parentPort.postMessage(await work(job)));
  const workers = column(availableParallelism(), () => new Worker(new URL(script)));
  const started = performance.now();
  await main(async (label, jobs) => {
    const results = [];
    let [next, done] = [0, 0];
    const drain = async (worker) => {
      while (next < jobs.length) {
        const index = next++;
        worker.postMessage(jobs[index]);
        results[index] = await new Promise((resolve) => worker.once("message", resolve));
        if (process.stderr.isTTY) process.stderr.write(`\r${label}: ${++done} of ${jobs.length}\x1b[K`);
      }
    };
    await Promise.all(workers.map(drain));
    process.stderr.write(process.stderr.isTTY ? "\r\x1b[K" : `${label}: done\n`);
    return results;
  });
  await Promise.all(workers.map((worker) => worker.terminate()));
  console.log(`\nTook ${Math.round((performance.now() - started) / 1000)} s on ${workers.length} cores.`);
}
