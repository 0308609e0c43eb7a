import { readTable } from "halfline/node";
import { heading, inProject, peer, row, timeFit } from "./harness.js";

async function race(label, models, formula, data, family) {
  const stan = peer("stan", formula, data, family);
  const stanRate = stan && stan.ess / stan.seconds;
  for (const [name, model, target] of models) {
    const { seconds, ess } = await timeFit(model, data);
    row(label, name, 1000 * seconds, ess, ess / seconds, stanRate, ess / seconds / stanRate, target);
  }
}

const PRIORS = [
  ["gp(se)", 50],
  ["fourier", 50],
  ["xprior", 10],
];
const eachPrior = (terms) => PRIORS.map(([prior, target]) => [prior, `${terms} : prior=${prior}`, target]);

export async function samplers() {
  heading("Effective draws a second", "data", "model", "ms", "worst ESS", "ESS/s", "rstanarm's", "ratio", "target");
  const wage = await readTable(inProject("examples/data/wage.csv"));
  await race(
    "wage",
    eachPrior("log(wage) ~ educ + married + tenure + f(exper)"),
    "log(wage) ~ educ + married + tenure + s(exper)",
    wage,
  );
}
