// The bytes are the platform's own, which is little-endian wherever JavaScript runs.

export function encodeNumbers({ buffer, byteOffset, byteLength }: ArrayBufferView): string {
  return new Uint8Array(buffer, byteOffset, byteLength).toBase64();
}

export const decodeNumbers = (text: string): ArrayBuffer => Uint8Array.fromBase64(text).buffer;
