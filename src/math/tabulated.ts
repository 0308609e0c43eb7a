const SIZE = 512;

/** Remembers a costly function at small whole numbers, for as long as its second argument stays the same. */
export function tabulated(of: (whole: number, setting: number) => number): (whole: number, setting: number) => number {
  const values = new Float64Array(SIZE);
  const settings = new Float64Array(SIZE).fill(NaN);
  return (whole, setting) => {
    if (whole >= SIZE) return of(whole, setting);
    if (settings[whole] !== setting) values[whole] = of(whole, (settings[whole] = setting));
    return values[whole];
  };
}

/** Remembers a costly function's last value. */
export function lastOf(of: (x: number) => number): (x: number) => number {
  const last = Float64Array.of(NaN, NaN);
  return (x) => (x === last[0] ? last[1] : (last[1] = of((last[0] = x))));
}
