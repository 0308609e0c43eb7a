// Public data sets on which samplers struggle. `--data=FOLDER` holds them as CSV, and any that is not there is passed over.
import { readTable } from "halfline/node";
import { dataFile, heading, peer, row, timeFit } from "./harness.js";

const effects = (...columns) => columns.map((name) => `u(${name}) : prior=iid`).join(" + ");

const SETS = [
  {
    name: "retinopathy",
    model: "ret ~ f(dur) + f(gly) + f(bmi); family = bernoulli",
    stan: ["ret ~ s(dur) + s(gly) + s(bmi)", "binomial"],
  },
  {
    name: "ticks",
    model: `ticks ~ factor(year) + f(height) + ${effects("location", "brood", "chick")}; family = poisson`,
    stan: ["ticks ~ year + s(height)", "poisson", "~ (1|location) + (1|brood) + (1|chick)", "year"],
  },
  {
    name: "mackerel",
    model: `egg.count ~ f(lon, lat) + f(sqrt(b.depth)) + f(temp.20m) + offset(log(net.area)) + ${effects("vessel")}; family = negative_binomial`,
    stan: ["egg.count ~ s(lon, lat) + s(root.depth) + s(temp.20m)", "neg_binomial_2", "~ (1|vessel)"],
    addColumns: (data) => ({ ...data, "root.depth": data["b.depth"].map(Math.sqrt) }),
  },
];

export async function real() {
  heading("Real data", "data", "s", "worst ESS", "ESS/s", "warnings", "rstanarm's", "ratio", "target");
  for (const { name, model, stan, addColumns } of SETS) {
    const path = dataFile(name);
    if (!path) continue;
    const data = await readTable(path);
    const [formula, ...rest] = stan;
    const theirs = peer("stan", formula, addColumns?.(data) ?? path, ...rest);
    const stanRate = theirs && theirs.ess / theirs.seconds;
    const { seconds, ess, fitted } = await timeFit(model, data);
    const warnings = fitted.warnings.map(({ code }) => code).join(", ") || "none";
    row(name, seconds, ess, ess / seconds, warnings, stanRate, ess / seconds / stanRate, 30);
  }
}
