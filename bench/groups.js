// Random effects beside lme4, and the cost of a curve for each subject. `--data=FOLDER` holds ratings.csv.
import { readTable } from "halfline/node";
import { column, generator } from "../studies/common.js";
import { seed } from "./data.js";
import { dataFile, heading, peer, row, timeFit } from "./harness.js";

const RATINGS = "y ~ service + (1 | student) + (1 | lecturer) + (1 | dept)";

function subjects(count) {
  const { normal, uniform } = generator(`subjects ${seed}`);
  return column(count, (id) => {
    const [level, height, phase] = [normal(), normal(), 2 * Math.PI * uniform()];
    return column(20, uniform).map((t) => ({
      id,
      t,
      y: Math.sin(5 * t) + level + height * Math.sin(4 * t + phase) + 0.3 * normal(),
    }));
  }).flat();
}

export async function groups() {
  const path = dataFile("ratings");
  if (path) {
    heading("Crossed random effects", "data", "s", "worst ESS", "lmer's s", "ratio");
    const theirs = peer("lmer", RATINGS, path);
    const { seconds, ess } = await timeFit(RATINGS, await readTable(path));
    row("ratings", seconds, ess, theirs?.seconds, theirs?.seconds / seconds);
  }
  heading("Curves within subjects of 20 rows", "term", "100 subjects, s", "1,000, s", "ratio", "worst ESS");
  for (const term of ["g(t) : within=id", "e(t) : prior=ar1, within=id"]) {
    const model = `y ~ f(t) + ${term}`;
    const [few, many] = [await timeFit(model, subjects(100)), await timeFit(model, subjects(1000))];
    row(`\`${term}\``, few.seconds, many.seconds, many.seconds / few.seconds, Math.min(few.ess, many.ess));
  }
}
