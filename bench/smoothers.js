import { readTable } from "halfline/node";
import { heading, inProject, peer, row, timeFit } from "./harness.js";

export async function smoothers() {
  heading("Kernel smoothers on wage, h by GCV", "smoother", "method", "ms", "npplregbw's ms", "ratio", "target");
  const wage = await readTable(inProject("examples/data/wage.csv"));
  const np = peer("np", "lwage ~ educ + married + tenure | exper", { ...wage, lwage: wage.wage.map(Math.log) });
  for (const [smoother, method] of [
    ["local_linear", "backfit"],
    ["local_linear", "gjs"],
    ["nadaraya_watson(kernel=gaussian)", "speckman"],
  ]) {
    const { seconds } = await timeFit(`log(wage) ~ educ + married + tenure + f(exper) : smoother=${smoother}`, wage, {
      method,
    });
    row(smoother, method, 1000 * seconds, 1000 * np?.seconds, np?.seconds / seconds, 20);
  }
}
