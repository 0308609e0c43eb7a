import { decoded, gunzipped, isGzip, peek, refuseGarbled } from "../data/files/bytes.ts";
import type { FormatOptions } from "../data/files/read.ts";
import { fail } from "../ir/diagnostics.ts";
import { nameOf, type Source, withBytes } from "./sources.ts";

/** A whole file as text, such as a model, unpacked if it is gzipped. It stops with an error past `limit` characters. */
export function readText(
  source: Source,
  { encoding }: Pick<FormatOptions, "encoding"> = {},
  limit = 500_000_000,
): Promise<string> {
  return withBytes(source, async (bytes) => {
    const [opening, chunks] = await peek(bytes, 2);
    let text = "";
    for await (const chunk of decoded(isGzip(opening) ? gunzipped(chunks) : chunks, encoding)) {
      if (encoding === undefined) refuseGarbled(chunk, () => `The file ${nameOf(source)}`);
      if ((text += chunk).length > limit)
        fail("limit", `Cannot read ${nameOf(source)}: it is longer than ${limit} characters.`);
    }
    return text;
  });
}
