import { fourCurves, oneCurve } from "./data.js";
import { heading, peer, row, timed, timeFit } from "./harness.js";
import { fourTerms } from "./samplers.js";

async function race(label, models, formula, data) {
  const bam = peer("bam", formula, data);
  for (const [name, model, target] of models) {
    const { seconds, ess } = await timeFit(model, data);
    row(label, name, seconds, ess, bam?.seconds, bam?.seconds / seconds, target);
  }
}

const withPriors = (priors, target) => priors.map((prior) => [prior, `y ~ d + f(x) : prior=${prior}`, target]);

export async function large() {
  heading(
    "A whole posterior against bam's point estimate",
    "data",
    "model",
    "s",
    "worst ESS",
    "bam's s",
    "ratio",
    "target",
  );
  for (const spacing of ["even", "skewed", "tied"]) {
    await race(
      `10⁶ rows, ${spacing} x`,
      withPriors(["gp(adaptive)", "gp(se)", "fourier"], 5),
      "y ~ d + s(x)",
      oneCurve(1e6, spacing),
    );
  }
  await race("10⁶ rows", [["four curves", fourTerms("f"), 2]], fourTerms("s"), fourCurves(1e6));
  await race("10⁶ rows, tied x", withPriors(["xprior", "gp(matern32)"]), "y ~ d + s(x)", oneCurve(1e6, "tied"));
  for (const rows of [1e4, 1e5]) {
    await race(
      `${rows.toLocaleString("en")} distinct x`,
      withPriors(["xprior", "gp(matern32)"]),
      "y ~ d + s(x)",
      oneCurve(rows),
    );
  }

  heading("Predicting 10⁶ rows, with intervals", "model", "s", "predict.bam's s", "ratio", "target");
  for (const [name, model, formula, data] of [
    ["one curve", "y ~ d + f(x)", "y ~ d + s(x)", oneCurve(1e6)],
    ["four curves", fourTerms("f"), fourTerms("s"), fourCurves(1e6)],
  ]) {
    const { fitted } = await timeFit(model, data);
    const [{ seconds }, bam] = [await timed(() => fitted.predict(data).mean.length), peer("predict", formula, data)];
    row(name, seconds, bam?.seconds, bam?.seconds / seconds, 1);
  }
}
