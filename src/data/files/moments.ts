// How likely a row of data would be to match the sum or the mean of others by chance.

/** A sum has at least this many addends. */
export const FEWEST_ROWS = 2;

/** The size of a number's last digit that is not zero. */
function lastDigit(value: number): number {
  const [digits, exponent] = Number(value.toPrecision(12)).toExponential().split("e");
  return 10 ** (Number(exponent) - (digits.split(".")[1]?.length ?? 0));
}

/** One column's numbers in some rows. */
export class Moments {
  count = 0;
  nonZero = 0;
  total = 0;
  sizes = 0;
  squares = 0;
  least = Infinity;
  most = -Infinity;

  /** These with a run of rows more. */
  add(values: Float64Array, from = 0, to = values.length): Moments {
    let { count, nonZero, total, sizes, squares, least, most } = this;
    for (let row = from; row < to; row++) {
      const value = values[row];
      if (Number.isNaN(value)) continue;
      count++;
      nonZero += +(value !== 0);
      total += value;
      sizes += Math.abs(value);
      squares += value * value;
      if (value < least) least = value;
      if (value > most) most = value;
    }
    return Object.assign(new Moments(), { count, nonZero, total, sizes, squares, least, most });
  }

  get largest(): number {
    return Math.max(this.most, -this.least, 0);
  }

  /** The chance that a row of data would be as near the sum as `value` is, or 1 if it is not near. */
  chanceOfSum(value: number): number {
    const { count, nonZero, total, sizes, largest } = this;
    if (!value || nonZero < FEWEST_ROWS) return 1;
    const [miss, digit] = [Math.abs(value - total), lastDigit(value)];
    // Rounded addends each carry their own error.
    if (miss > Math.min(digit * Math.sqrt(count), 1e-3 * Math.abs(value))) return 1;
    // In a series that doubles, every row is the sum of those before it.
    if (nonZero > 3 && Math.abs(largest / sizes - 0.5) < 0.04 && Math.abs(sizes ** 2 / this.squares - 3) < 0.4)
      return 1;
    const width = Math.max(2 * miss, Math.min(digit, 1));
    // A row is seldom as large as many others together, unless their signs cancel.
    const rarity = (nonZero * Math.abs(value / sizes)) ** -3;
    // Matching the largest addend alone says nothing, since rows often nearly repeat.
    return Math.min(1, (width / Math.min(Math.abs(value), sizes - largest)) * Math.min(1, rarity));
  }

  /** Whether a value is their count, an extreme or, to two digits, their mean or sd. */
  isStatistic(value: number): boolean {
    const { count, least, most, total, squares } = this;
    const spread = squares - (total * total) / count;
    const rounded = [total / count, Math.sqrt(spread / count), Math.sqrt(spread / (count - 1))];
    return [count, least, most].includes(value) || rounded.some((own) => Math.abs(value / own - 1) < 0.01);
  }

  /** Like `chanceOfSum` for the mean, but NaN if it is not near. */
  chanceOfMean(value: number): number {
    const mean = this.total / this.count;
    const sd = Math.sqrt(this.squares / this.count - mean * mean);
    const digit = Math.min(lastDigit(value), Math.max(1, sd));
    if (!(Math.abs(value - mean) <= 0.501 * digit)) return NaN;
    // An experiment's centre point is its mean by design.
    return this.count > 2 && value === (this.least + this.most) / 2 ? 1 : Math.min(1, digit / (2.5 * sd)) || 1;
  }
}
