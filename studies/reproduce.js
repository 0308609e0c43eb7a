// npm run reproduce [-- TRAFFIC.csv]
import { fit } from "halfline";
import { readTable } from "halfline/node";
import { column, generator, meanCell, modelFile, printTable, rms, standardError, study } from "./common.js";
import { describe, errorsOf, PAPER_DESIGNS, simulate } from "./designs.js";

const PRIORS = { gp: "GP", fourier: "Fourier", xprior: "X-prior" };
const MODELS = { ...PRIORS, linear: "linear" };
const REPEATS = 100;
const ANCOVA_REPEATS = 400;

async function partiallyLinear({ design, repeat }) {
  const simulated = simulate(PAPER_DESIGNS[design], `design ${design}, repeat ${repeat}`);
  const errors = {};
  for (const model of Object.keys(MODELS)) {
    errors[model] = errorsOf(
      await fit(modelFile(`papers/${model}`), simulated.data, { chains: 1, seed: repeat, workers: 1 }),
      simulated,
    );
  }
  return errors;
}

async function ancova({ smoother, method, repeat }) {
  const { normal } = generator(`ancova ${repeat}`);
  const group = column(40, (row) => row % 2);
  const x = group.map((value) => (value ? 0.25 : -0.25) + normal());
  const y = x.map((value) => value / (1 + Math.abs(value) ** (2 / 3)) + 0.2 * normal());
  const { parameters, rmse } = (await fit(modelFile(`papers/${smoother}`), { y, x, group }, { method })).summary();
  return { bias: parameters.beta.mean, mase: rmse ** 2 };
}

async function simulations(map) {
  for (const table of [1, 2, 3]) {
    const rows = [];
    for (const [index, design] of PAPER_DESIGNS.entries()) {
      if (design.table !== table) continue;
      const results = await map(
        describe(design).join(", "),
        column(REPEATS, (repeat) => ({ design: index, repeat })),
      );
      for (const [i, model] of Object.keys(table === 1 ? PRIORS : MODELS).entries()) {
        const of = (name) => results.map((result) => result[model][name]);
        const betaError = `${rms(of("beta")).toFixed(3)} ± ${(standardError(of("beta").map((error) => error ** 2)) / (2 * rms(of("beta")))).toFixed(3)}`;
        const printed = (figures) => figures[i]?.toFixed(3) ?? "–";
        rows.push([
          ...describe(design).slice(1),
          MODELS[model],
          meanCell(of("curve")),
          meanCell(of("overDraws")),
          printed(design.curveErrors),
          betaError,
          printed(design.betaErrors),
        ]);
      }
    }
    printTable(`Table ${table}`, ["f", "d", "prior", "RMSE(f)", "over draws", "printed", "RMSE(β)", "printed"], rows);
  }
}

/** Fits the paper's three priors to real data, by renaming the simulation's terms. */
async function fitEach(data, response, terms, input) {
  const fits = {};
  for (const prior of Object.keys(PRIORS)) {
    fits[prior] = (
      await fit(
        modelFile(`papers/${prior}`).replace("y ~ d*beta + f(x)", `${response} ~ ${terms} + f(${input})`),
        data,
        { draws: 5000 },
      )
    ).summary();
  }
  return fits;
}

function compareEstimates(title, fits, names, printed) {
  const cell = ({ mean: value, sd, ess }) => `${value.toFixed(4)} ± ${(sd / Math.sqrt(ess)).toFixed(4)}`;
  const rows = Object.entries(fits).flatMap(([prior, { parameters, rmse }]) => [
    [PRIORS[prior], ...names.map((name) => (parameters[name] ? cell(parameters[name]) : "–")), rmse.toFixed(4)],
    ["printed", ...printed[prior].map((value) => value.toFixed(4))],
  ]);
  printTable(title, ["", ...names, "RMSE(y)"], rows);
}

async function traffic(path) {
  const seasons = ["spring", "summer", "fall"].map((season) => `(${season} - winter)*b_${season}`).join(" + ");
  const fits = await fitEach(await readTable(path), "ln_number", `ln_unemp + ${seasons}`, "month");
  const names = ["intercept", "ln_unemp", "b_spring", "b_summer", "b_fall", "sigma2"];
  compareEstimates("Table 4: road accidents", fits, names, {
    gp: [4.5759, -0.5177, -0.0558, -0.0833, 0.0141, 0.0208, 0.1438],
    fourier: [4.4267, -0.4555, -0.0572, -0.0953, 0.024, 0.035, 0.1601],
    xprior: [4.1557, -0.4613, -0.0559, -0.0955, 0.0207, 0.0256, 0.1581],
  });
  const rhats = Object.entries(fits).map(([prior, { parameters }]) => [
    PRIORS[prior],
    ...names.map((name) => parameters[name].rhat.toFixed(3)),
  ]);
  printTable(
    "Table 5: R-hat on road accidents",
    ["", ...names],
    [...rhats, ["X-prior, printed", 1.33, 1.15, 1.05, 1.02, 1.02, "1.00"]],
  );
}

async function wages() {
  const data = await readTable(new URL("../examples/data/wage.csv", import.meta.url));
  for (const first of ["intercept", "female"]) {
    const fits = await fitEach(
      data,
      "log(wage)",
      `${first === "female" ? "female + " : ""}married + educ + tenure`,
      "exper",
    );
    compareEstimates(
      `Table 6: wages, reading its "constant" as ${first}`,
      fits,
      [first, "married", "educ", "tenure", "sigma2"],
      {
        gp: [-0.2492, 0.1258, 0.1083, 0.0182, 0.1845, 0.4297],
        fourier: [-0.2156, 0.1647, 0.1267, 0.0212, 0.1972, 0.4394],
        xprior: [-0.2793, 0.1666, 0.0907, 0.0138, 0.1768, 0.4193],
      },
    );
  }
}

async function secondPaper(map) {
  const rows = [];
  for (const [smoother, method, bias, mase] of [
    ["nadaraya_watson", "gjs", 0.0283, 0.0374],
    ["nadaraya_watson", "backfit", 0.0007, 0.0325],
    ["local_linear", "gjs", 0.0269, 0.0294],
    ["local_linear", "backfit", 0.0007, 0.0273],
  ]) {
    const results = await map(
      `${smoother}, ${method}`,
      column(ANCOVA_REPEATS, (repeat) => ({ smoother, method, repeat })),
    );
    rows.push([
      smoother,
      method,
      meanCell(
        results.map((result) => result.bias),
        4,
      ),
      bias,
      meanCell(
        results.map((result) => result.mase),
        4,
      ),
      mase,
    ]);
  }
  printTable("Ahn and Song's table", ["smoother", "method", "bias", "printed", "MASE", "printed"], rows);
}

await study(
  import.meta.url,
  (job) => (job.smoother ? ancova(job) : partiallyLinear(job)),
  async (map) => {
    await simulations(map);
    if (process.argv[2]) await traffic(process.argv[2]);
    await wages();
    await secondPaper(map);
  },
);
