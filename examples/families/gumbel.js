// The distribution of a maximum, such as a year's highest flood. The predictor is its mode.
import { defineFamily, distribution } from "halfline";

const EULER = 0.5772156649015329;

export const gumbel = defineFamily({
  name: "gumbel",
  link: "identity",
  discrete: false,
  parameters: [{ name: "scale", isSpread: true, default: ({ sd }) => distribution("half_t", 3, 2.5 * sd) }],
  start: (y) => y,
  logKernel: (y, mode, _size, [scale]) => (mode - y) / scale - Math.exp((mode - y) / scale),
  logConstant: (_y, _size, [scale]) => -Math.log(scale),
  score: (y, mode, _size, [scale]) => (1 - Math.exp((mode - y) / scale)) / scale,
  information: (y, mode, _size, [scale]) => Math.exp((mode - y) / scale) / scale ** 2,
  mean: (mode, _size, [scale]) => mode + EULER * scale,
  variance: (_mode, _size, [scale]) => (Math.PI * scale) ** 2 / 6,
  cdf: (y, mode, _size, [scale]) => Math.exp(-Math.exp((mode - y) / scale)),
});
