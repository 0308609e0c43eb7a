import ziggurat from "@stdlib/random-base-improved-ziggurat/lib/improved_ziggurat.js";
import xor4096 from "seedrandom/lib/xor4096.js";

export class Random {
  /** Uniform on (0, 1), with 53 bits. */
  readonly uniform: () => number;
  readonly normal: () => number;

  /** Each `stream` of a seed is independent of the others. */
  constructor(seed: number, stream: string) {
    const { double, int32 } = xor4096(`${stream}:${seed}`);
    this.uniform = double;
    // A normal takes 39 bits: 7 for its strip of the ziggurat, and 32 within it.
    this.normal = ziggurat(() => (int32() + 0.5) / 2 ** 32 + 0.5, int32);
  }

  fillNormal(target: Float64Array, count = target.length): Float64Array {
    const { normal } = this;
    for (let i = 0; i < count; i++) target[i] = normal();
    return target;
  }
}
