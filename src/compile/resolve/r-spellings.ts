// How to write here what an R user reaches for. Each spelling must give the same model, arguments included.
import type { Call } from "../../ir/model.ts";
import { printExpression } from "../../ir/print.ts";
import { indices } from "../../math/vectors.ts";

/** mgcv's cyclic bases, and scam's constrained ones. */
const OPTION_OF_BASIS = new Map([
  ["cc", "prior=gp(periodic, period=…)"],
  ["cp", "prior=gp(periodic, period=…)"],
  ["mpi", "constraint=increasing"],
  ["mpd", "constraint=decreasing"],
  ["cx", "constraint=convex"],
  ["cv", "constraint=concave"],
  ["micx", "constraint=[increasing, convex]"],
  ["micv", "constraint=[increasing, concave]"],
  ["mdcx", "constraint=[decreasing, convex]"],
  ["mdcv", "constraint=[decreasing, concave]"],
]);

/** The spelling of one of mgcv's or brms's smooths. */
export function smoothFromR({ name, args, named }: Call): string {
  const inputs = args.map((argument) => printExpression(argument));
  const given = (key: string) => named.find((argument) => argument.name === key)?.value;
  const [basis, by] = [given("bs"), given("by")].map((value) => value && printExpression(value).replaceAll('"', ""));
  const curve = `f(${inputs.join(", ") || "x"})`;
  if (basis === "re") return `Write (${inputs.length > 1 ? `0 + ${inputs.slice(1).join("*")}` : "1"} | ${inputs[0]}).`;
  if (basis === "fs") return `Write g(${inputs[0]}) : prior=gp(se), within=${inputs.at(-1)}.`;
  if (basis === "sz") return `For a curve in each group, write f(${inputs[0]}) : by=${inputs.at(-1)}.`;
  if (name === "ti" && inputs.length > 1) return `Write ${curve} in place of this term and its main effects.`;
  const option = OPTION_OF_BASIS.get(basis ?? "");
  const prior = option ? [option] : [];
  const term = (head: string, options: string[]) => (options.length > 0 ? `${head} : ${options.join(", ")}` : head);
  if (!by) return `Write ${term(curve, prior)}.`;
  return `Write ${term(curve, [...prior, `by=${by}`])} for groups, or ${term(`${curve}*${by}`, prior)} for a number.`;
}

function polynomialFromR({ args, named }: Call): string {
  const [input, degree = named.find(({ name }) => name === "degree")?.value] = args;
  const x = input ? printExpression(input, 5) : "x";
  const count = degree?.kind === "number" && degree.value <= 20 ? degree.value : 2;
  const powers = indices(count).map((i) => (i === 0 ? x : `${x}^${i + 1}`));
  return `Write ${powers.join(" + ")}, or f(${input ? printExpression(input) : x}).`;
}

export function spellingFromR(call: Call): string | undefined {
  const { name, args, named } = call;
  const printed = args.map((argument) => printExpression(argument));
  const [first = "x", second = "y"] = printed;
  if (["s", "te", "ti", "t2", "gp"].includes(name)) return smoothFromR(call);
  if (name === "poly") return polynomialFromR(call);
  const reference = named.find((argument) => argument.name === "ref")?.value ?? args[1];
  const spellings: [string[], string][] = [
    [["ns", "bs", "lo", "rcs"], `f(${first})`],
    [["mo"], `f(${first}) : constraint=increasing, or decreasing`],
    [["as.factor", "C", "ordered"], `factor(${first})`],
    [["relevel"], `factor(${first}, ref=${reference ? printExpression(reference) : "…"})`],
    [["I"], `${args[0] ? printExpression(args[0], 2) : "x^2"}*beta, where beta names the coefficient`],
    [["ln"], `log(${first})`],
    [["log10"], `log(${first})/log(10)`],
    [["log2"], `log(${first})/log(2)`],
    [["log1p"], `log(1 + ${first})`],
    [["pmin"], `min(${printed.join(", ")})`],
    [["pmax"], `max(${printed.join(", ")})`],
    [["wday", "weekdays"], `factor(weekday(${first})), where 1 is Monday`],
    [["scale"], `${first} as it is, since default priors scale with the data`],
    [["cbind"], `${first} ~ …, and on its own line family = binomial(trials=${first} + ${second})`],
  ];
  const found = spellings.find(([names]) => names.includes(name));
  return found && `Write ${found[1]}.`;
}
