// What is particular to models with kernel smoothers: their syntax, what they cannot be mixed with, and their plan.
import type { Plan } from "../../ir/design.ts";
import { fail, type Faults, listOf, quote, suggest, type Warning } from "../../ir/diagnostics.ts";
import type { Assignment, Expression, Model } from "../../ir/model.ts";
import { printExpression, printNumber } from "../../ir/print.ts";
import { KERNELS, type Method, type SmootherChoice, SMOOTHERS } from "../../ir/smoothing.ts";
import { byName, callFrom, choiceFrom, numberFrom } from "./values.ts";

export function resolveSmoother(written: Expression): SmootherChoice {
  const call = callFrom(written, "a smoother", "local_linear");
  const smoother = SMOOTHERS.find((name) => name === call.name);
  if (!smoother)
    fail(
      "unknown-smoother",
      `There is no smoother ${quote(call.name)}.`,
      call.span,
      suggest(call.name, SMOOTHERS, "smoothers"),
    );
  if (call.args.length > 0)
    fail("arguments", `The arguments of ${smoother} need names.`, call.args[0].span, "Write kernel=gaussian or h=0.5.");
  const given = byName(call.named, ["kernel", "h"], smoother);
  const kernel = given.get("kernel");
  const h = given.get("h");
  return {
    smoother,
    kernel: kernel ? choiceFrom(kernel, "kernel", KERNELS) : "epanechnikov",
    h:
      h && printExpression(h) !== "gcv"
        ? numberFrom(h, "h", { positive: true }, "Give a bandwidth, or gcv to choose one.")
        : undefined,
  };
}

interface SmoothedTerm {
  name: string;
  smoother?: SmootherChoice;
  span?: Expression["span"];
}

const SAMPLING_SETTINGS = ["chains", "draws", "warmup", "thin", "seed"];

/** Refuses what smoothers cannot be mixed with, and warns of settings that they have no use for. */
export function checkSmoothers(
  model: Model,
  curves: readonly SmoothedTerm[],
  settings: readonly Assignment[],
  faults: Faults,
): Warning[] {
  const setting = (name: string) => settings.findLast((written) => written.name === name);
  const valueOf = (name: string, usual: string) =>
    printExpression(setting(name)?.value ?? { kind: "name", name: usual });
  const refuse = (message: string, span: Expression["span"], advice: string) =>
    faults.attempt(() => fail("smoother", message, span, advice));
  if (!curves.some(({ smoother }) => smoother)) {
    if (setting("method"))
      refuse(
        "method applies only to kernel smoothers.",
        setting("method")?.span,
        "Remove it, or write f(x) : smoother=local_linear.",
      );
    return [];
  }
  const mixed = "A model has smoothers or priors, not both.";
  for (const { name, smoother, span } of curves)
    if (!smoother)
      refuse(
        mixed,
        span,
        name.startsWith("(") ? "Use a prior in place of the smoother." : `Write ${name} : smoother=local_linear.`,
      );
  const inline = model.terms.flatMap(({ expression, options }) =>
    curves.some(({ span }) => span === expression.span) ? [] : options,
  );
  for (const { span } of [...model.priors, ...inline]) refuse(mixed, span, "Remove this prior.");
  const bayesian = "Use a prior in place of the smoother.";
  for (const name of ["weights", "sigma", "sigma2", "intercept"]) {
    if (setting(name)) refuse(`Kernel smoothers do not take ${name}.`, setting(name)?.span, bayesian);
  }
  if (valueOf("family", "gaussian") !== "gaussian")
    refuse("Kernel smoothers are only for family = gaussian.", setting("family")?.span, bayesian);
  for (const { name, span } of model.predictors ?? []) refuse(`Kernel smoothers cannot model ${name}.`, span, bayesian);
  if (!model.intercept)
    refuse("A kernel smoother always includes the intercept.", model.response.span, 'Remove the "0 +" or "- 1".');
  if (curves.length > 1 && valueOf("method", "speckman") === "gjs")
    refuse("method = gjs takes one curve.", setting("method")?.span, "For several, use method = speckman or backfit.");
  const unused = SAMPLING_SETTINGS.filter(setting);
  return unused.length > 0
    ? [{ code: "unused-setting", message: `Kernel smoothers draw nothing, so they have no use for ${listOf(unused)}.` }]
    : [];
}

const METHOD_WORDS = {
  backfit: "backfitting, to its fixed point",
  gjs: "Green, Jennison and Seheult's estimator",
  speckman: "Speckman's least squares on partial residuals",
};

export function smoothingPlan(coefficients: string[], curves: readonly SmoothedTerm[], method: Method): Plan {
  const describe = ({ name, smoother: choice }: SmoothedTerm) =>
    `${name} is ${choice?.smoother}: ${choice?.kernel} kernel, h ${choice?.h ? `= ${printNumber(choice.h)}` : "by GCV"}`;
  const parameters = [...coefficients, ...curves.map(({ name }) => name)];
  return {
    priors: [],
    blocks: [{ step: "smoother", parameters, method: [METHOD_WORDS[method], ...curves.map(describe)].join("; ") }],
  };
}
