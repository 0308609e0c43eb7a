// All that differs between engines. Users' text reaches SQL only through `identifier` and `literal`.

export interface Dialect {
  isNan(number: string): string;
  isFinite(number: string): string;
  /** Roughly how many distinct values there are. */
  distinct(value: string): string;
  /** A date or a timestamp in days since 1970. One with no zone is read as UTC. */
  days(value: string, hasZone: boolean): string;
  /** The way back, from whole milliseconds. */
  timestamp(milliseconds: string): string;
  /** The field that counts weekdays from Monday as 1. */
  weekday: string;
}

export const DIALECTS = {
  duckdb: {
    isNan: (number) => `isnan(${number})`,
    isFinite: (number) => `isfinite(${number})`,
    distinct: (value) => `approx_count_distinct(${value})`,
    days: (value) => `epoch_ms(${value}) / 864e5`,
    timestamp: (milliseconds) => `epoch_ms(CAST(${milliseconds} AS BIGINT))`,
    weekday: "ISODOW",
  },
  trino: {
    isNan: (number) => `is_nan(${number})`,
    isFinite: (number) => `is_finite(${number})`,
    distinct: (value) => `approx_distinct(${value})`,
    days: (value, hasZone) =>
      `round(1e3 * to_unixtime(${hasZone ? value : `with_timezone(CAST(${value} AS TIMESTAMP), 'UTC')`})) / 864e5`,
    timestamp: (milliseconds) => `from_unixtime(${milliseconds} / 1e3, 'UTC')`,
    weekday: "DOW",
  },
} satisfies Record<string, Dialect>;

export const identifier = (name: string) => `"${name.replaceAll('"', '""')}"`;

/** With an exponent, a number is a double and not a decimal. */
export const literal = (value: string | number) =>
  typeof value === "string" ? `'${value.replaceAll("'", "''")}'` : `(${value.toExponential()})`;

export const isAmong = (value: string, among: readonly (string | number)[]) =>
  among.length > 0 ? `${value} IN (${among.map(literal).join(", ")})` : "FALSE";
