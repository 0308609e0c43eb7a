import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { root } from "./data.ts";

/** Runs the built command. */
export function halfline(args, options = {}) {
  return spawnSync(process.execPath, [join(root, "dist/cli.js"), ...args], {
    encoding: "utf8",
    cwd: root,
    maxBuffer: 2 ** 28,
    ...options,
  });
}

/** Names files in a folder that lasts for one test file, and writes those that are given content. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "halfline-"));
  afterAll(() => rmSync(folder, { recursive: true }));
  return (name, content?) => {
    if (content !== undefined) writeFileSync(join(folder, name), content);
    return join(folder, name);
  };
}
