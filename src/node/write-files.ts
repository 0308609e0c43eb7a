import { chmod, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { fail } from "../ir/diagnostics.ts";
import { nameOf, refuseFile } from "./text.ts";

export interface Output {
  path: string;
  content: string | Iterable<string>;
}

/** Writes every file beside its place and then moves them all in, so that a failure leaves the old ones as they were. */
export async function writeFiles(outputs: readonly Output[]): Promise<void> {
  const moves: [string, string][] = [];
  try {
    for (const { path, content } of outputs) {
      const existing = await stat(path).catch(() => undefined);
      if (existing?.isDirectory()) fail("file", `Cannot write ${nameOf(path)}: it is a folder.`);
      // A pipe or a device cannot be replaced, only written to.
      const direct = existing !== undefined && !existing.isFile();
      const target = existing?.isFile() ? await realpath(path) : path;
      const written = direct ? path : `${target}.${process.pid}.tmp`;
      if (!direct) moves.push([written, target]);
      await writeFile(written, content).catch((error) => refuseFile("write", path, error));
      if (existing?.isFile()) await chmod(written, existing.mode);
    }
    for (const [from, to] of moves) await rename(from, to).catch((error) => refuseFile("write", to, error));
  } finally {
    await Promise.all(moves.map(([from]) => rm(from, { force: true }).catch(() => {})));
  }
}
