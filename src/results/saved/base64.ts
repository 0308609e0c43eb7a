import { fromByteArray, toByteArray } from "base64-js";

// The bytes are the platform's own, which is little-endian wherever JavaScript runs.

export function encodeNumbers({ buffer, byteOffset, byteLength }: ArrayBufferView): string {
  return fromByteArray(new Uint8Array(buffer, byteOffset, byteLength));
}

export function decodeNumbers(text: string): ArrayBuffer {
  if (/[^A-Za-z0-9+/=]/.test(text)) throw new RangeError("Not base64");
  return toByteArray(text).buffer as ArrayBuffer;
}
