import { stat, writeFile } from "node:fs/promises";
import { Readable } from "node:stream";
import { createGzip } from "node:zlib";
import { refuseFile } from "./sources.ts";

export interface Output {
  path: string;
  content: string | Iterable<string>;
}

/** Writes every file beside its place and then moves them all in, so that a failure leaves the old ones as they were. A `.gz` is gzipped. */
export async function writeFiles([output, ...others]: readonly Output[]): Promise<void> {
  if (!output) return;
  const { path, content } = output;
  const fill = async (target: string) => {
    await writeFile(target, /\.gz$/i.test(path) ? Readable.from(content).compose(createGzip()) : content, {
      flag: "a",
    });
    await writeFiles(others);
  };
  const existing = await stat(path).catch(() => undefined);
  // A pipe, a device or an open descriptor cannot be replaced, only added to.
  const isStream = existing && (!existing.isFile() || /^\/(?:dev\/(?:std|fd\/)|proc\/)/.test(path));
  const { default: writeAtomically } = await import("write-file-atomic");
  // The library's own write takes no pieces and ignores a short write, so its hook fills the file.
  await (isStream ? fill(path) : writeAtomically(path, "", { tmpfileCreated: fill })).catch((error) =>
    refuseFile("write", path, error),
  );
}
