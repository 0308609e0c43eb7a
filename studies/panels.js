// npm run panels [-- REPEATS]: how often the interval of a treatment-by-time effect covers, when errors are correlated within subjects.
import { fit } from "halfline";
import { column, generator, meanCell, printTable, study } from "./common.js";

const [SUBJECTS, VISITS, RHO, EFFECT] = [40, 12, 0.7, 0.1];
const MODELS = [
  "y ~ arm + t + arm*t*b + (1 | id) + e(t) : prior=ar1, within=id",
  "y ~ arm + t + arm*t*b + e(t) : prior=ar1, within=id",
  "y ~ arm + t + arm*t*b + (1 | id)",
];

function panel(seed) {
  const { normal } = generator(`panel ${seed}`);
  return column(SUBJECTS, (id) => {
    const [arm, level] = [id % 2, normal()];
    let error = normal();
    return column(VISITS, (t) => {
      error = RHO * error + Math.sqrt(1 - RHO ** 2) * normal();
      return { id, arm, t, y: 5 + level + 0.5 * arm + (0.2 + EFFECT * arm) * t + error };
    });
  }).flat();
}

async function covers({ model, repeat }) {
  const { lower, upper } = (await fit(model, panel(repeat), { seed: repeat, workers: 1 })).parameters.b;
  return 100 * (lower < EFFECT && EFFECT < upper);
}

await study(import.meta.url, covers, async (map) => {
  const repeats = Number(process.argv[2] ?? 200);
  const rows = [];
  for (const model of MODELS) {
    const jobs = column(repeats, (repeat) => ({ model, repeat }));
    rows.push([`\`${model.replace("|", "\\|")}\``, meanCell(await map(model, jobs), 1)]);
  }
  printTable(`Coverage over ${repeats} panels`, ["model", "covered, %"], rows);
});
