// npm run accuracy [-- "PRIOR"]: the defaults against mgcv on the same data, and the coverage of β's interval.
import { spawnSync } from "node:child_process";
import { fit } from "halfline";
import { column, mean, meanCell, printTable, rms, study } from "./common.js";
import { describe, errorsOf, OTHER_DESIGNS, PAPER_DESIGNS, simulate } from "./designs.js";

const DESIGNS = [...PAPER_DESIGNS, ...OTHER_DESIGNS];
const REPEATS = { error: 100, coverage: 1000 };
const MGCV = `
  rows <- read.csv(file("stdin"))
  for (set in split(rows, rows$set)) {
    model <- mgcv::gam(y ~ d + s(x, k = 30), data = set, method = "REML")
    cat(predict(model, transform(set, d = 0)), "\\n")
  }`;

const dataFor = ({ design, repeat, purpose }) => simulate(DESIGNS[design], `${purpose} ${design} ${repeat}`);

async function work(job) {
  const simulated = dataFor(job);
  return errorsOf(
    await fit(`y ~ d*beta + f(x) : prior=${job.prior}`, simulated.data, { chains: 1, seed: job.repeat, workers: 1 }),
    simulated,
  );
}

function mgcvErrors(sets) {
  const lines = sets.flatMap(({ data }, set) => data.x.map((x, row) => [set, data.y[row], data.d[row], x].join()));
  const { status, stdout } = spawnSync("Rscript", ["-e", MGCV], {
    input: `set,y,d,x\n${lines.join("\n")}\n`,
    encoding: "utf8",
  });
  if (status !== 0) return undefined;
  return stdout
    .trim()
    .split("\n")
    .map((line, set) =>
      rms(
        line
          .trim()
          .split(" ")
          .map((value, row) => value - sets[set].truth[row]),
      ),
    );
}

await study(import.meta.url, work, async (map) => {
  const prior = process.argv[2] ?? "gp(se)";
  const results = [];
  for (const [design, settings] of DESIGNS.entries()) {
    const jobs = (purpose) => column(REPEATS[purpose], (repeat) => ({ design, repeat, purpose, prior }));
    const label = describe(settings).join(", ");
    const ours = (await map(label, jobs("error"))).map(({ curve }) => curve);
    const covered = (await map(label, jobs("coverage"))).map(({ covers }) => 100 * covers);
    results.push({ cells: describe(settings), ours, covered, mgcv: mgcvErrors(jobs("error").map(dataFor)) });
  }
  const pooled = (name, group) => ({
    cells: ["", `**${name}**`, ""],
    ...Object.fromEntries(
      ["ours", "covered", "mgcv"].map((key) => [key, group[0][key] && group.flatMap((result) => result[key])]),
    ),
  });
  const [paper, other] = [results.slice(0, PAPER_DESIGNS.length), results.slice(PAPER_DESIGNS.length)];
  const rows = [...paper, pooled("the paper's designs", paper), ...other, pooled("the other curves", other)].map(
    ({ cells, ours, covered, mgcv }) => [
      ...cells,
      mean(ours).toFixed(3),
      mgcv ? mean(mgcv).toFixed(3) : "–",
      mgcv ? meanCell(ours.map((error, i) => error - mgcv[i])) : "–",
      meanCell(covered, 1),
    ],
  );
  printTable(
    `${prior} with default priors`,
    ["table", "f", "d", "RMSE(f)", "mgcv's", "difference", "β covered, %"],
    rows,
  );
});
