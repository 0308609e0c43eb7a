import { expect, test } from "vitest";
import { convergenceOf } from "../../src/results/diagnostics/convergence.ts";

/** Four autoregressive chains, from a generator that is easy to repeat in R. */
function chains(length, correlation, change = (value, _chain) => value) {
  let state = 1;
  const uniform = () => (state = (state * 48271) % 2147483647) / 2147483647;
  return [0, 1, 2, 3].flatMap((chain) => {
    let value = 0;
    return Array.from({ length }, () => change((value = correlation * value + uniform() - 0.5), chain));
  });
}

// ess_bulk, ess_tail and rhat of R's posterior 1.4.0.
test.each([
  ["independent", chains(500, 0), 2096.250048, 1979.275094, 0.9992011508],
  ["skewed, slow and of odd length", chains(501, 0.9, (v) => Math.exp(3 * v)), 116.5068943, 232.3990443, 1.030434428],
  ["antithetic", chains(300, -0.5), 3488.623897, 1110.674299, 1.001620866],
  ["apart in location", chains(400, 0.5, (v, chain) => v + chain / 5), 12.95027385, 99.36260058, 1.240368142],
  ["apart in scale", chains(400, 0.3, (v, chain) => v * (1 + chain)), 874.162337, 109.4534836, 1.1789186],
  ["tied", chains(400, 0.8, (v) => Math.round(5 * v)), 174.2633051, 437.2295269, 1.011291081],
  ["far from zero", chains(200, 0.5, (v) => 1e9 + v), 280.8423383, 376.3099525, 1.000643892],
])("%s chains get R's figures", (_, draws, ess, essTail, rhat) => {
  const got = convergenceOf(Float64Array.from(draws), 4);
  expect(got.ess).toBeCloseTo(ess, 4);
  expect(got.essTail).toBeCloseTo(essTail, 4);
  expect(got.rhat).toBeCloseTo(rhat, 7);
});
