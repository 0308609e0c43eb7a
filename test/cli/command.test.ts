import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync, readdirSync, readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { load } from "../../src/index.ts";
import { halfline, scratch } from "../support/command.ts";
import { root } from "../support/data.ts";

const file = scratch();
const WAGE = ["examples/wage.plm", "examples/data/wage.csv"];

test("fit prints a summary with a sketch of the curve", () => {
  const { status, stdout, stderr } = halfline(["fit", ...WAGE]);
  expect([status, stderr]).toEqual([0, ""]);
  expect(stdout).toMatch(/^beta +0\.08\d+ +0\.007\d /m);
  expect(stdout).toMatch(/f\(exper\).*\nunder gp\(se\)\n.*│/);
});

test("a question about a fit that has not converged says so", () => {
  halfline(["fit", ...WAGE, "--draws", "10", "--save", file("short.json")]);
  const { status, stderr } = halfline(["peak", file("short.json"), "exper"]);
  expect([status, stderr]).toEqual([0, expect.stringMatching(/^warning: .*(chains|effective)/)]);
});

test("a saved fit predicts as the library does, and the draws are all written", () => {
  const args = [
    "--json",
    "--save",
    file("fit.json"),
    "--draws-csv",
    file("draws.csv"),
    "--draws",
    "300",
    "--chains",
    "2",
  ];
  const summary = JSON.parse(
    halfline(["fit", "log(wage) ~ educ + f(exper)", "-", ...args], { input: readFileSync(WAGE[1]) }).stdout,
  );
  const saved = load(readFileSync(file("fit.json"), "utf8"));
  expect(summary.parameters).toEqual(saved.summary().parameters);

  const draws = readFileSync(file("draws.csv"), "utf8").trim().split("\n");
  expect(draws).toHaveLength(601);
  expect(draws[0]).toBe(".chain,.iteration,intercept,educ,sigma2,sigma,f(exper).variance,f(exper).lengthscale");
  expect(Number(draws[301].split(",")[3])).toBe(saved.draws("educ")[1][0]);

  const { stdout, stderr } = halfline(["predict", file("fit.json"), file("new.csv", "educ,exper\n12,5\n12,\n12,70\n")]);
  const [header, ...rows] = stdout
    .trim()
    .split("\n")
    .map((line) => line.split(","));
  expect(header).toEqual(["mean", "sd", "lower", "upper", "new_lower", "new_upper", "outside", "educ", "exper"]);
  expect(Number(rows[0][0])).toBe(saved.predict([{ educ: 12, exper: 5 }]).mean[0]);
  expect(rows.map((row) => [row[0] === "", row[6]])).toEqual([
    [false, "false"],
    [true, "false"],
    [false, "true"],
  ]);
  expect(stderr).toContain("No prediction for 1 row (2)");
});

test("check prints every default as resolved, and the plan", () => {
  expect(halfline(["check", ...WAGE]).stdout).toMatchInlineSnapshot(`
    "log(wage) ~ educ*beta + married + tenure + f(exper) : prior=gp(se)

    526 rows used
    read as numbers: wage, educ, married, tenure, exper

    Priors
      intercept             ~ normal(1.623, 2.655) at the columns' means  (default)
      beta                  ~ normal(0, 0.9648), jointly                  (default)
      married               ~ normal(0, 5.624), jointly                   (default)
      tenure                ~ normal(0, 0.38), jointly                    (default)
      sigma                 ~ half_t(3, 1.328)                            (default)
      f(exper).sd           ~ half_t(3, 1.328)                            (default)
      f(exper).lengthscale  ~ lognormal(2.603, 1)                         (default)

    Plan
      1. slice: sigma2, f(exper).variance, f(exper).lengthscale
         with the coefficients and f(exper) integrated out
      2. conjugate: intercept, beta, married, tenure, f(exper)
         Gaussian
         f(exper) is gp(se): a kernel, in as low a rank as leaves the posterior unchanged
    "
  `);
});

test.each([
  [["fit", "wage ~ educ*tenur", WAGE[1]], 1, 'Did you mean "tenure"?'],
  [["fit", "y ~ x", file("bad.csv", "y,x\n1,2\n2,12.5kg\n3,4\n")], 1, 'Row 2 of column "x" holds "12.5kg"'],
  [["fit", "missing.plm", WAGE[1]], 1, "no such file"],
  [["fit", ...WAGE, "--draws-csv", file("")], 1, "it is a folder"],
  [["fit", ...WAGE, "--draws", "many"], 2, "whole number"],
  [["fit", WAGE[0]], 2, "missing required argument"],
  [["fit", WAGE[0], file("kept.json")], 2, "already an input"],
])("%j fails with status %d and leaves the old output", (args, status, message) => {
  const kept = file("kept.json", "precious");
  const result = halfline([...args, "--save", kept]);
  expect([result.status, result.stdout]).toEqual([status, ""]);
  expect(result.stderr).toContain(message);
  expect(result.stderr).not.toMatch(/\n\s+at /);
  expect(readFileSync(kept, "utf8")).toBe("precious");
  expect(readdirSync(file("")).filter((name) => name.endsWith(".tmp"))).toEqual([]);
});

test.each(["-", "/dev/stdout"])("draws sent to %s are added to a log", (target) => {
  const log = file("log.txt", "earlier\n");
  const descriptor = openSync(log, "a");
  halfline(["fit", ...WAGE, "--draws", "50", "--draws-csv", target], { stdio: ["ignore", descriptor, "ignore"] });
  closeSync(descriptor);
  expect(readFileSync(log, "utf8")).toMatch(/^earlier\n\.chain,/);
  expect(readdirSync(root)).not.toContain("-");
});

test("an output named .gz is gzipped, and a fit opens whether or not it is", () => {
  const [saved, draws] = [file("fit.json.gz"), file("draws.csv.gz")];
  expect(halfline(["fit", ...WAGE, "--draws", "50", "--save", saved, "--draws-csv", draws]).status).toBe(0);
  expect(String(gunzipSync(readFileSync(draws)))).toMatch(/^\.chain,/);
  const plain = file("plain.json.gz", String(gunzipSync(readFileSync(saved))));
  const [first, second] = [saved, plain].map((path) => halfline(["predict", path, WAGE[1]]));
  expect([first.status, first.stdout]).toEqual([0, second.stdout]);
});

test("an interrupted write leaves the old file and no other", async () => {
  const folder = file("interrupted");
  mkdirSync(folder);
  const target = file("interrupted/fit.json", "old");
  const script = `
    import { writeFiles } from "./dist/node.js";
    function* endless() { console.log("writing"); for (;;) yield "new"; }
    await writeFiles([{ path: process.argv[1], content: endless() }]);`;
  const child = spawn(process.execPath, ["--input-type=module", "-e", script, target], { cwd: root });
  await once(child.stdout, "data");
  child.kill("SIGINT");
  await once(child, "exit");
  expect([readdirSync(folder), readFileSync(target, "utf8")]).toEqual([["fit.json"], "old"]);
});

test("advice about a file names the command's flags", () => {
  const tabs = file("tabs.tsv", "y\tx\n1\t1.200\n3\t2.400\n2\t900\n");
  expect(halfline(["fit", "y ~ x", tabs]).stderr).toContain('--decimal ","');
  const coded = file("coded.csv", "y,x\n1,1\n2,2\n4,-999\n3,3\n5,4\n");
  const { stdout, stderr } = halfline(["check", "y ~ x", coded]);
  expect(stdout + stderr).toContain("--missing=-999");
  expect(halfline(["fit", "y ~ x", coded, "--missing=-999", "--json"]).stdout).toMatch(/"used": ?4/);
});
