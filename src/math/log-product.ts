/** A product this far from 1 is moved into the logarithm, which leaves room for any factor within 10^±200. */
const SMALLEST = 1e-100;
const LARGEST = 1e100;

/** Σ log(factor), with one logarithm for many factors. */
export class LogProduct {
  private log = 0;
  private product = 1;

  multiply(factor: number): void {
    const product = (this.product *= factor);
    if (product < LARGEST && product > SMALLEST) return;
    this.log += Math.log(product);
    this.product = 1;
  }

  get value(): number {
    return this.log + Math.log(this.product);
  }
}
