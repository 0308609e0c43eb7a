import { createReadStream } from "node:fs";
import type { Readable } from "node:stream";
import { fail, HalflineError } from "../ir/diagnostics.ts";

/** A path, or a stream of bytes such as standard input. */
export type Source = string | URL | Readable;

const REASONS: Record<string, string> = {
  ENOENT: "there is no such file or folder",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
  ENOTDIR: "part of its path is not a folder",
  ENOSPC: "the disk is full",
};

export const isPath = (source: Source) => typeof source === "string" || source instanceof URL;

export function nameOf(source: Source): string {
  return isPath(source) ? JSON.stringify(String(source)) : "the input";
}

export function refuseFile(verb: "read" | "write", source: Source, error: unknown): never {
  if (error instanceof HalflineError) throw error;
  const { code = "", message } = error as NodeJS.ErrnoException;
  fail("file", `Cannot ${verb} ${nameOf(source)}: ${REASONS[code] ?? message}.`);
}

/** Gives a source's bytes to `read`, and closes it afterwards. */
export async function withBytes<Result>(
  source: Source,
  read: (bytes: AsyncIterable<Uint8Array>) => Promise<Result>,
): Promise<Result> {
  async function* bytes(): AsyncGenerator<Uint8Array> {
    for await (const chunk of isPath(source) ? createReadStream(source) : source)
      yield typeof chunk === "string" ? Buffer.from(chunk) : chunk;
  }
  const chunks = bytes();
  try {
    return await read(chunks);
  } catch (error) {
    refuseFile("read", source, error);
  } finally {
    await chunks.return(undefined);
  }
}
