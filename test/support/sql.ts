// Cases that every SQL engine must fit as rows in memory are fitted.
import { expect, test } from "vitest";
import { fit, load } from "../../src/index.ts";
import { column, expectWithin, generator } from "./data.ts";

export const HOSTILE = 'a"; drop table t; --';
const LABELS = ["north", "south ", "south", "o'hare'); drop table t; --"];

const { normal, uniform } = generator(18);
const effects = column(30, normal);

/** It has calendar years, a skewed column, unequal groups, a label spelt in two ways, and missing cells. */
export const rows = column(4000, (i) => {
  const [x, skewed, level, id] = [uniform(), Math.exp(1.5 * normal()), Math.floor(4 * uniform() ** 2), i % 30];
  const [year, day, w, d] = [
    2000 + Math.floor(20 * uniform()),
    Math.floor(900 * uniform()),
    0.5 + uniform(),
    x + normal(),
  ];
  const truth = Math.sin(5 * x) * (level === 0 ? 1.5 : 1) + Math.log(skewed) / 3 + d + level / 2 + effects[id] / 3;
  return {
    y: truth + ((year - 2010) / 10) ** 2 + Math.sin(day / 58.13) / 2 + (normal() * 0.5) / Math.sqrt(w),
    x: i % 97 === 0 ? null : x,
    skewed,
    g: i % 211 === 0 ? "" : LABELS[level],
    id,
    year,
    day: new Date(Date.UTC(2020, 0, 1 + day)).toISOString().slice(0, 10),
    w,
    [HOSTILE]: d,
    flag: uniform() < 0.3,
    said: uniform() < 0.5 ? "yes" : "no",
  };
});

const TYPES = { g: "VARCHAR", said: "VARCHAR", id: "BIGINT", year: "INTEGER", day: "DATE", flag: "BOOLEAN" };
const names = Object.keys(rows[0]);

function cell(value, name) {
  if (value === null) return "NULL";
  if (name === "day") return `DATE '${value}'`;
  return typeof value === "string" ? `'${value.replaceAll("'", "''")}'` : TYPES[name] ? value : value.toExponential();
}

/** Makes the table t. */
export async function fill(query) {
  await query(
    `CREATE TABLE t (${names.map((name) => `"${name.replaceAll('"', '""')}" ${TYPES[name] ?? "DOUBLE"}`).join()})`,
  );
  for (let from = 0; from < rows.length; from += 1000) {
    const tuples = rows.slice(from, from + 1000).map((row) => `(${names.map((name) => cell(row[name], name)).join()})`);
    await query(`INSERT INTO t VALUES ${tuples.join()}`);
  }
}

const [d, se] = [`\`${HOSTILE}\``, "prior=gp(se)"];
const MODELS = [
  `y ~ ${d} + g + f(x) + f(log(skewed)) : ${se}; weights = w`,
  `y ~ ${d}*g + year + year^2 + flag + said + (g == "North")*x*e + factor(weekday(day)) + offset(w / 2)`,
  `y ~ ${d} + f(x) : ${se}, by=g + (1 | id)`,
  `y ~ ${d} + f(skewed) : prior=gp(matern52) + (day >= "2021-03-01") + max(x, 0.5) + month(day)`,
  `y ~ ${d} + f(x, w) + f(year) : prior=xprior`,
  `y ~ ${d}*b + g*c + f(x) : ${se} + h(x)*year : ${se} + s(day) : prior=gp(periodic, period=years(1)); b = 1; \`c[south]\` = 0.5`,
  `y ~ ${d} + f(year) : constraint=convex + (1 + x || id)`,
];

export function testAgainstMemory(tableOf) {
  test.each(MODELS)("%s is the same from sums as from rows", async (model) => {
    const options = { workers: 1, thin: 1, draws: 750 };
    const [got, wanted] = [load(JSON.stringify(await fit(model, tableOf(), options))), await fit(model, rows, options)];
    const [own, expected] = [got.summary(), wanted.summary()];
    expect(Object.keys(own.parameters)).toEqual(Object.keys(expected.parameters));
    expect(own.rows.reasons.map(({ reason, count }) => [reason, count])).toEqual(
      expected.rows.reasons.map(({ reason, count }) => [reason, count]),
    );
    expectWithin(own.rmse, expected.rmse, 3e-4 * expected.rmse);
    for (const name of [...expected.coefficients, "sigma"]) {
      const [{ mean, sd }, other] = [own.parameters[name], expected.parameters[name]];
      const error = Math.sqrt(1 / (own.parameters[name].ess ?? 1) + 1 / (other.ess ?? 1));
      expectWithin(mean, other.mean, 4 * error * other.sd, name);
      expectWithin(sd, other.sd, 4 * error * other.sd, name);
    }
    const [predicted, truly] = [got, wanted].map((result) => result.predict(rows.slice(1, 20)));
    truly.sd.forEach((sd, row) => {
      expectWithin(predicted.mean[row], truly.mean[row], 0.15 * sd);
      expectWithin(predicted.sd[row], sd, 0.1 * sd);
    });
  });
}
