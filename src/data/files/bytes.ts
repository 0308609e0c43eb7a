// From a file's bytes to its text.
import { fail, quote } from "../../ir/diagnostics.ts";

export type Chunks<Piece> = AsyncIterable<Piece> | Iterable<Piece>;

export function joined(chunks: readonly Uint8Array[]): Uint8Array<ArrayBuffer> {
  const whole = new Uint8Array(chunks.reduce((length, chunk) => length + chunk.length, 0));
  chunks.reduce((start, chunk) => (whole.set(chunk, start), start + chunk.length), 0);
  return whole;
}

async function* inTurn<Piece>(...parts: Chunks<Piece>[]): AsyncGenerator<Piece> {
  for (const part of parts) yield* part;
}

/** The first `length` bytes or more, and then all the chunks again. */
export async function peek(
  chunks: Chunks<Uint8Array>,
  length: number,
): Promise<[Uint8Array, AsyncGenerator<Uint8Array>]> {
  const rest = inTurn(chunks);
  const opening: Uint8Array[] = [];
  for (let read = 0; read < length;) {
    const next = await rest.next();
    if (next.done) break;
    read += next.value.length;
    opening.push(next.value);
  }
  return [opening.length === 1 ? opening[0] : joined(opening), inTurn(opening, rest)];
}

export const isGzip = (opening: Uint8Array) => opening[0] === 0x1f && opening[1] === 0x8b;

export async function* gunzipped(chunks: AsyncIterator<Uint8Array>): AsyncGenerator<Uint8Array> {
  const packed = new ReadableStream<BufferSource>({
    async pull(controller) {
      const next = await chunks.next();
      if (next.done) controller.close();
      else controller.enqueue(next.value as BufferSource);
    },
  });
  const reader = packed.pipeThrough(new DecompressionStream("gzip")).getReader();
  const read = () => reader.read().catch(() => fail("gzip", "The gzip file is cut short or damaged."));
  for (let next = await read(); !next.done; next = await read()) yield next.value;
}

/** An encoding is judged from this many bytes, starting with the first chunk that is not plain ASCII. */
const DETECTION_BYTES = 1 << 16;
/** chardet's confidence in UTF-8 when no byte is against it. English text alone can score higher as Latin-1. */
const VALID_UTF8 = 80;

async function detect(sample: Uint8Array): Promise<string> {
  const matches = (await import("chardet")).analyse(sample).filter(({ confidence }) => confidence > 0);
  const best = matches.find(({ name, confidence }) => name === "UTF-8" && confidence >= VALID_UTF8) ?? matches[0];
  // The web's standard reads Latin-1, and text that gives no clue, as its superset.
  return !best || best.name === "ISO-8859-1" ? "windows-1252" : best.name.toLowerCase();
}

/** Decodes chunks. Without an `encoding`, it is detected where the text stops being ASCII, and told to `onGuess`. */
export async function* decoded(
  chunks: Chunks<Uint8Array>,
  encoding?: string,
  onGuess?: (encoding: string) => void,
): AsyncGenerator<string> {
  let rest = inTurn(chunks);
  const plain = new TextDecoder("utf-8", { ignoreBOM: true });
  while (encoding === undefined) {
    const next = await rest.next();
    if (next.done) return;
    const text = plain.decode(next.value);
    if (text.length === next.value.length && !text.includes("\0") && !text.includes("\ufffd")) {
      yield text;
      continue;
    }
    const first = text.search(/[^\t-~]/);
    // An even start keeps UTF-16 in step.
    const start = Math.max(0, first - DETECTION_BYTES / 2) & ~3;
    let opening;
    [opening, rest] = await peek(inTurn([next.value], rest), start + DETECTION_BYTES);
    encoding = await detect(opening.subarray(start, start + DETECTION_BYTES));
    onGuess?.(encoding);
  }
  const { default: iconv } = await import("iconv-lite");
  if (!iconv.encodingExists(encoding))
    fail(
      "encoding",
      `There is no encoding ${quote(encoding)}.`,
      undefined,
      "Try utf-8, utf-16, windows-1252 or cp949.",
    );
  const decoder = iconv.getDecoder(encoding);
  for await (const chunk of rest) yield decoder.write(chunk);
  yield decoder.end() ?? "";
}

/** Refuses text in which the decoder met bytes that it could not read, since labels that differ there would merge. */
export function refuseGarbled(text: string, place: () => string): void {
  if (!text.includes("\ufffd") && !text.includes("\0")) return;
  const advice =
    'If it is text, name its encoding, as in { encoding: "windows-1252" }. Others are windows-1250 in central Europe, windows-1251 for Cyrillic, shift_jis, macintosh and utf-16le.';
  fail("encoding", `${place()} has bytes that are not text in the encoding that it was read in.`, undefined, advice);
}
