import { createReadStream } from "node:fs";
import type { Readable } from "node:stream";
import AutoDetectDecoderStream from "autodetect-decoder-stream";
import iconv from "iconv-lite";
import { fail, HalflineError, quote } from "../ir/diagnostics.ts";

/** A path, or a stream of bytes such as standard input. */
export type Source = string | URL | Readable;

export interface TextOptions {
  /** Any name that iconv-lite knows, such as "windows-1252" or "cp949". Left out, it is detected. */
  encoding?: string;
}

const DETECTION_BYTES = 1 << 16;
const REASONS: Record<string, string> = {
  ENOENT: "there is no such file or folder",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
  ENOTDIR: "part of its path is not a folder",
  ENOSPC: "the disk is full",
};

export function nameOf(source: Source): string {
  return typeof source === "string" || source instanceof URL ? JSON.stringify(String(source)) : "the input";
}

export function refuseFile(verb: "read" | "write", source: Source, error: unknown): never {
  if (error instanceof HalflineError) throw error;
  const { code = "", message } = error as NodeJS.ErrnoException;
  fail("file", `Cannot ${verb} ${nameOf(source)}: ${REASONS[code] ?? message}.`);
}

export function bytesOf(source: Source): Readable {
  return typeof source === "string" || source instanceof URL ? createReadStream(source) : source;
}

export async function* textChunks(
  source: Source,
  { encoding }: TextOptions,
  bytes = bytesOf(source),
): AsyncGenerator<string> {
  if (encoding !== undefined && !iconv.encodingExists(encoding)) {
    fail(
      "encoding",
      `There is no encoding ${quote(encoding)}.`,
      undefined,
      "Try utf-8, utf-16, windows-1252 or cp949.",
    );
  }
  const decoder = encoding
    ? iconv.decodeStream(encoding)
    : new AutoDetectDecoderStream({ consumeSize: DETECTION_BYTES });
  bytes.on("error", (error) => decoder.emit("error", error)).pipe(decoder);
  try {
    for await (const chunk of decoder as AsyncIterable<string>) {
      if (chunk.includes("\0") || (!encoding && chunk.includes("\ufffd"))) {
        const advice = "If it is text, name its encoding, as in --encoding windows-1252 or --encoding utf-16le.";
        fail(
          "encoding",
          `Cannot read ${nameOf(source)}: some of its bytes are not text in the encoding that it seems to have.`,
          undefined,
          advice,
        );
      }
      yield chunk;
    }
  } catch (error) {
    refuseFile("read", source, error);
  } finally {
    bytes.destroy();
  }
}

/** A whole file as text, such as a model. It stops with an error past `limit` characters. */
export async function readText(source: Source, options: TextOptions = {}, limit = 500_000_000): Promise<string> {
  let text = "";
  for await (const chunk of textChunks(source, options)) {
    if ((text += chunk).length > limit)
      fail("limit", `Cannot read ${nameOf(source)}: it is longer than ${limit} characters.`);
  }
  return text;
}
