import type { Column } from "../data/column.ts";
import type { Table } from "../data/table.ts";
import { ifAnswerable } from "../plot/findings.ts";
import { printName } from "../ir/print.ts";

const [MOST_COLUMNS, MOST_TERMS, MOST_CURVES] = [40, 6, 3];
/** A number with fewer values gets a straight line, and labels with more get a random term. */
const MANY_VALUES = 12;
/** A column with more of its cells missing would cost too many rows. */
const MOST_MISSING = 0.2;
const RESPONSE = /^(y|outcome|response|target)$/i;
const IDENTIFIER = /(^|[\s_.])id$|^(subject|patient|participant)$/i;

function describe(name: string, { kind, values }: Column) {
  const present = values.filter((value) => !Number.isNaN(value));
  const distinct = new Set(present).size;
  const isLabels = kind === "text" || IDENTIFIER.test(name);
  const countsRows = kind === "number" && values.every((value, row) => value === row + 1) && !/^[txy]$/.test(name);
  const isCount = present.includes(0) && present.every((value) => Number.isInteger(value) && value >= 0);
  const isUseless =
    distinct < 2 ||
    present.length < (1 - MOST_MISSING) * values.length ||
    countsRows ||
    (isLabels && distinct > present.length / 2);
  return isUseless ? [] : [{ name, kind, distinct, isLabels, isCount }];
}

/** A model to start from: the first number, or a column named as a response is, on the columns that could explain it. */
export function firstModelOf(table: Table): string {
  const columns = table.names
    .slice(0, MOST_COLUMNS)
    .flatMap((name) => ifAnswerable(() => describe(name, table.column(name))) ?? []);
  const possible = columns.filter(({ kind, isLabels, distinct }) => kind !== "date" && (!isLabels || distinct === 2));
  const response =
    possible.find(({ name }) => RESPONSE.test(name)) ??
    possible.find(({ name, isLabels }) => !isLabels && !/^(x|t|age|day|month|year|time)$/i.test(name)) ??
    possible[0];
  if (!response) return "";
  let curves = 0;
  const terms = columns
    .filter((column) => column !== response)
    .slice(0, Math.min(MOST_TERMS, Math.ceil(table.rows / 10)))
    .map(({ name, kind, distinct, isLabels }) => {
      const printed = printName(name);
      if (isLabels)
        return distinct > MANY_VALUES ? `(1 | ${printed})` : kind === "text" ? printed : `factor(${printed})`;
      return distinct > MANY_VALUES && curves++ < MOST_CURVES ? `f(${printed})` : printed;
    });
  return [
    "# A first guess from the columns. Change it to ask your own question.",
    `${printName(response.name)} ~ ${terms.join(" + ") || 1}`,
    ...(response.distinct === 2 ? ["family = bernoulli"] : response.isCount ? ["family = negative_binomial"] : []),
  ].join("\n");
}
