// A stamp is an instant, which trends use, and a reading of a local clock, which calendars and cycles use.
import type { Clock } from "../ir/design.ts";
import type { Values } from "./column.ts";
import { dateOf, DAY } from "./dates.ts";

export function isTimezone(name: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone: name }));
  } catch {
    return false;
  }
}

/** The clock's offset at an instant, in days. Asking a zone is slow, so it is asked once a day unless it changes. */
export function offsetsOn({ timezone, offset }: Clock): (instant: number) => number {
  if (timezone === undefined) return () => offset;
  const at = (instant: number) => {
    const moment = Temporal.Instant.fromEpochMilliseconds(dateOf(instant).getTime() || 0);
    return moment.toZonedDateTimeISO(timezone).offsetNanoseconds / 1e6 / DAY;
  };
  const known = new Map<number, number>();
  const atMidnight = (day: number) => known.getOrInsertComputed(day, at);
  return (instant) => {
    const day = Math.floor(instant);
    return atMidnight(day) === atMidnight(day + 1) ? atMidnight(day) : at(instant);
  };
}

/** The clock for a column that is being fitted. Dates with no times are days of the calendar in any zone. */
export function clockFor({ values, offsets }: Values, timezone: string | undefined): Clock {
  if (timezone !== undefined && (offsets || values.some((value) => value % 1))) return { timezone, offset: 0 };
  const counts = new Map<number, number>();
  for (const offset of offsets ?? []) if (!Number.isNaN(offset)) counts.set(offset, (counts.get(offset) ?? 0) + 1);
  return { offset: [...counts].sort((a, b) => b[1] - a[1] || a[0] - b[0])[0]?.[0] ?? 0 };
}

const plus = (days: number, offset: number) => (offset === 0 ? days : Math.round((days + offset) * DAY) / DAY);

/** Gives stamps their instants and their local times. One that names no zone is a reading of the local clock. */
export function onClock<Stamps extends Values>(stamps: Stamps, clock: Clock | undefined): Stamps {
  const { values, offsets } = stamps;
  if (!clock || (clock.timezone === undefined && clock.offset === 0 && !offsets?.some(Boolean))) return stamps;
  const offsetAt = offsetsOn(clock);
  const hasZone = (row: number) => offsets !== undefined && !Number.isNaN(offsets[row]);
  return {
    ...stamps,
    values: values.map((value, row) => (hasZone(row) ? value : plus(value, -offsetAt(value - offsetAt(value))))),
    local: values.map((value, row) =>
      hasZone(row) ? plus(value, clock.timezone === undefined ? offsets![row] : offsetAt(value)) : value,
    ),
  };
}
