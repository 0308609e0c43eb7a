// Runs every sample in the manual. A "console" block is for things that a test cannot do, such as installing.
import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { compile, fit } from "../src/index.ts";
import { scratch } from "./support/command.ts";
import { example, root } from "./support/data.ts";

const file = scratch();
for (const folder of ["bin", "node_modules"]) mkdirSync(file(folder));
symlinkSync(root, file("node_modules/halfline"));
symlinkSync(join(root, "examples"), file("examples"));
chmodSync(file("bin/halfline", `#!/bin/sh\nexec "${process.execPath}" "${root}dist/cli.js" "$@"\n`), 0o755);
const inFolder = {
  cwd: file(""),
  encoding: "utf8",
  env: { ...process.env, PATH: file("bin") + delimiter + process.env.PATH },
} as const;

describe.each([
  "README.md",
  ...readdirSync(join(root, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
])("%s", (page) => {
  const text = readFileSync(join(root, page), "utf8");

  test("its samples run, and its links lead somewhere", async () => {
    for (const [, language, data, code] of text.matchAll(/^```(\w+)(?: data=(\w+))?\n(.*?)^```/gms)) {
      if (language === "plm")
        expect((await fit(code, await example(data), { draws: 50 })).summary().rmse).toBeGreaterThan(0);
      if (language !== "sh" && language !== "js") continue;
      const { status, stderr } =
        language === "sh"
          ? spawnSync("sh", ["-ec", code], inFolder)
          : spawnSync(process.execPath, [file("sample.mjs", code)], inFolder);
      expect([code, status, stderr]).toEqual([code, 0, ""]);
    }
    for (const [, model] of text.matchAll(/`(y ~ [^`]+)` +\|$/gm))
      expect(compile(model.replaceAll("\\|", "|")).ir.terms.length).toBeGreaterThan(0);
    for (const [, target] of text.matchAll(/\]\(([^)#]+)/g))
      expect([target, existsSync(join(root, dirname(page), target))]).toEqual([target, true]);
  });
});
