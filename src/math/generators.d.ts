// These packages' main entries would bundle 200 kB of other generators, and only those entries have types.

declare module "seedrandom/lib/xor4096.js" {
  export default function xor4096(seed: string): { double: () => number; int32: () => number };
}

declare module "@stdlib/random-base-improved-ziggurat/lib/improved_ziggurat.js" {
  export default function ziggurat(uniform: () => number, integer: () => number): () => number;
}
