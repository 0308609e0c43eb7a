import { defineFamily } from "../ir/family.ts";
import { LogProduct } from "../math/log-product.ts";
import { logistic } from "../math/special.ts";
import { binomial } from "./binomial.ts";

export const bernoulli = defineFamily({
  ...binomial,
  name: "bernoulli",
  size: undefined,
  isBinary: true,
  refuses: (y) => (y === 0 || y === 1 ? undefined : "0 or 1"),
  cdf: (y, logit) => (y >= 1 ? 1 : logistic(-logit)),
  // Multiplying the rows' terms takes one logarithm for hundreds of rows.
  sumKernel(y, logits) {
    let total = 0;
    const normaliser = new LogProduct();
    for (let row = 0; row < y.length; row++) {
      const size = Math.abs(logits[row]);
      total += y[row] * logits[row] - (logits[row] + size) / 2;
      normaliser.multiply(1 + Math.exp(-size));
    }
    return total - normaliser.value;
  },
});
