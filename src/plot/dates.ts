export const DAY = 86_400_000;

/** Dates are placed by their milliseconds, and a local time as the same time in UTC. */
export const position = (x: number | string) => (typeof x === "string" ? Date.parse(x.replace(/T[\d:.]+$/, "$&Z")) : x);
