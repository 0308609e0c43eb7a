// Small inputs of the kinds that break tools like this one, each across everything that it applies to.
import { describe, expect, test } from "vitest";
import { compare, fit, load } from "../../src/index.ts";
import { halfline, scratch } from "../support/command.ts";
import { average, codesOf, column, errorOf, expectWithin, generator, pick, rms } from "../support/data.ts";
import { familyData, OTHER_FAMILIES, PRIORS, SMOOTHERS } from "../support/models.ts";

const file = scratch();
const quick = (model, data) => fit(model, data, model.includes("smoother") ? {} : { chains: 2, draws: 250 });
const messageOf = async (action) => (await errorOf(action)).message;
const allFinite = (prediction) => [...prediction.mean, ...prediction.sd].every(Number.isFinite);

function noisy(x, curve, sd = 0.1, seed = 1) {
  const { normal } = generator(seed);
  return { x, y: x.map((value, i) => curve(value, i) + sd * normal()) };
}

describe.each([...PRIORS, ...SMOOTHERS])("under %s", (option) => {
  const model = `y ~ f(x) : ${option}`;

  test("new rows are not centred again", async () => {
    const result = await quick(
      model,
      noisy(
        column(20, (i) => i + 1),
        (x) => (x * x) / 10,
      ),
    );
    for (const x of [
      [5, 6, 7],
      [15, 16, 17],
    ])
      expect(
        rms(
          result.predict({ x }).mean,
          x.map((value) => (value * value) / 10),
        ),
      ).toBeLessThan(0.3);
  });

  test("the basis does not follow the new rows", async () => {
    const result = await quick(
      model,
      noisy(
        column(40, (i) => i + 1),
        (x) => Math.sin(x / 4),
      ),
    );
    expect(result.predict({ x: [10] }).mean[0]).toBe(result.predict({ x: column(48, (i) => i + 1) }).mean[9]);
  });

  test("rows beyond the range are flagged, and never wrapped or mirrored", async () => {
    const prediction = (
      await quick(
        model,
        noisy(
          column(51, (i) => i / 5),
          (x) => x,
        ),
      )
    ).predict({ x: [10, 10.01, 12, 100] });
    const { mean, sd, outside } = prediction;
    expect(outside).toEqual([false, true, true, true]);
    if (option.includes("fourier"))
      return void expect([Array.from(mean.subarray(1)), prediction.warnings[0].suggestion]).toEqual([
        [NaN, NaN, NaN],
        expect.stringContaining("range"),
      ]);
    expectWithin(mean[1], 10, 0.5);
    expect(allFinite(prediction)).toBe(true);
    expect(option.includes("smoother") || (sd[2] > sd[1] && sd[3] > sd[2])).toBe(true);
  });

  test("a huge offset in x changes nothing", async () => {
    const data = noisy(
      column(60, (i) => i),
      (x) => 3 + 2 * x,
      0.01,
    );
    const far = { ...data, x: data.x.map((x) => 1.7e12 + 1000 * x) };
    const [near, moved] = [(await quick(model, data)).predict(data), (await quick(model, far)).predict(far)];
    expect(rms(near.mean, moved.mean)).toBeLessThan(0.2 * average([...near.sd]));
  });

  test("few distinct x give a fit, then a line with a note, then an error", async () => {
    const doses = (levels) =>
      noisy(
        column(20, (i) => levels[i % levels.length]),
        Math.sqrt,
      );
    expect(
      rms((await quick(model, doses([0, 1, 3, 10]))).predict({ x: [0, 1, 3, 10] }).mean, [0, 1, 3, 10].map(Math.sqrt)),
    ).toBeLessThan(0.12);
    const two = await quick(model, doses([0, 4]));
    expect(codesOf(two)).toContain("two-values");
    const { mean } = two.predict({ x: [0, 2, 4] });
    expectWithin(mean[1], (mean[0] + mean[2]) / 2, 1e-6);
    expect(await messageOf(() => quick(model, doses([3])))).toContain('needs "x" to vary');
  });

  test("near ties give finite results", async () => {
    const data = noisy([0, 0, 1e-12, ...column(10, (i) => (i + 1) / 10)], (x) => x * x);
    const result = await quick(model, data);
    expect(allFinite(result.predict({ x: [...data.x, 5e-13, 0.05] }))).toBe(true);
    expect(rms(result.predict(data).mean, data.y)).toBeLessThan(0.2);
  });

  test("fine detail is recovered", async () => {
    const curve = (x) => Math.sin(30 * Math.PI * x);
    // A prior as rough as Matérn 1/2 passes through the points, so its error is the noise's own 0.1.
    const data = noisy(
      column(400, (i) => i / 399),
      curve,
    );
    expect(rms((await quick(model, data)).predict(data).mean, data.x.map(curve))).toBeLessThan(
      option.includes("matern12") ? 0.12 : 0.1,
    );
  });

  test("no noise gives a finite fit, and a constant response an error", async () => {
    const x = column(30, (i) => i);
    const prediction = (await quick(model, { x, y: x.map((value) => 2 * value + 1) })).predict({ x: [10.5] });
    expect(allFinite(prediction)).toBe(true);
    expectWithin(prediction.mean[0], 22, 0.6);
    expect(await messageOf(() => quick(model, { x, y: x.map(() => 4) }))).toContain(
      'The response "y" is the same in every row',
    );
  });

  test("with d confounded with x, β's interval still covers", { tags: ["slow"] }, async () => {
    const covered = [];
    for (let seed = 0; seed < 40; seed++) {
      const { x, y: d } = noisy(
        column(60, (i) => (i + 0.5) / 60),
        (value) => 2 * (value - 0.5),
        0.1,
        seed,
      );
      const { y } = noisy(x, (value, i) => 2 * d[i] + Math.sin(12 * value), 0.3, 100 + seed);
      const result = await fit(
        `y ~ d + f(x) : ${option}`,
        { x, d, y },
        option.includes("prior") ? { chains: 1, draws: 200 } : { method: "speckman" },
      );
      covered.push(Number(result.parameters.d.lower < 2 && result.parameters.d.upper > 2));
    }
    // Forty repeats fall this low once in a hundred at a true 93%. "npm run accuracy" has a thousand.
    expect(average(covered)).toBeGreaterThanOrEqual(0.825);
  });
});

describe.each(["prior=gp(se)", "prior=xprior", "prior=gp(matern32)"])("under %s", (option) => {
  const { normal, uniform } = generator(2);
  test.each([
    [
      "lognormal",
      noisy(
        column(500, () => Math.exp(2 * normal())),
        Math.log,
        0.2,
      ),
      Math.log,
    ],
    [
      "a thousand ranges away once",
      noisy(
        column(500, (i) => (i > 0 ? uniform() : 1000)),
        (x) => Math.sin(8 * x),
        0.2,
      ),
      (x) => Math.sin(8 * x),
    ],
  ])("x that is %s keeps σ and the bulk of the curve", async (_, data, curve) => {
    const result = await quick(`y ~ f(x) : ${option}`, data);
    expectWithin(result.parameters.sigma.mean, 0.2, 0.07);
    const x = column(20, (i) => 0.2 + i / 25);
    expect(rms(result.predict({ x }).mean, x.map(curve))).toBeLessThan(0.12);
  });
});

const CASES = [
  ...[...PRIORS, ...SMOOTHERS].map((option) => [`f(x) : ${option}`, "student_t"]),
  ...OTHER_FAMILIES.map((family) => [`f(x); family = ${family}`, family]),
];

describe.each(CASES)("with %s", (rest, family) => {
  const data = () => ({
    ...familyData(family, 45, 3),
    g: column(45, (i) => "abc"[i % 3]),
    unused: column(45, () => 1),
  });

  test("an unseen level is an error, and any subset of levels predicts", async () => {
    const result = await quick(`y ~ g + ${rest}`, data());
    expect(await messageOf(() => result.predict([{ x: 0.5, g: "z", n: 1 }]))).toMatch(
      /"z" for "g".*\n.*"a", "b" and "c"/,
    );
    const all = [...result.predict(data()).mean];
    expect([...result.predict(pick(data(), [2])).mean]).toEqual([all[2]]);
    expect([
      ...result.predict(
        pick(
          data(),
          column(45, (i) => 44 - i),
        ),
      ).mean,
    ]).toEqual(all.toReversed());
    expect(result.predict([]).mean).toHaveLength(0);
  });

  test("missing values drop their rows with the reason, and prediction keeps them", async () => {
    const holed = data();
    holed.y[1] = holed.x[4] = holed.unused[6] = "";
    const result = await quick(`y ~ d + ${rest}`, holed);
    expect(result.summary().rows.reasons).toEqual([
      { reason: "y is missing", count: 1, rows: [2] },
      { reason: "x is missing", count: 1, rows: [5] },
    ]);
    expect([...result.predict(holed).mean].flatMap((value, row) => (Number.isNaN(value) ? [row] : []))).toEqual([4]);
  });

  test("collinear terms are named", async () => {
    const twins = { ...data(), d2: data().d.map((d) => 2 * d) };
    for (const [terms, names] of [
      ["d + d2", "d and d2"],
      ["unused", "unused and intercept"],
      ["x*b", "b and f(x)"],
    ]) {
      const said = await quick(`y ~ ${terms} + ${rest}`, twins).then(
        ({ warnings }) => warnings[0].message,
        ({ message }) => message,
      );
      expect(said).toContain(`cannot tell ${names} apart`);
      expect(said).toMatch(rest.includes("smoother") ? /no prior to decide/ : /prior decides the split/);
    }
  });
});

test("an unseen label of a random intercept gets a new effect", async () => {
  const id = column(60, (i) => i % 12);
  const { sd, outside } = (
    await quick("y ~ u(id) : prior=iid", { ...noisy(id, (label) => Math.sin(label)), id })
  ).predict({ id: [3, "new"] });
  expect(sd[1]).toBeGreaterThan(10 * sd[0]);
  expect(outside).toEqual([false, true]);
});

test.each(["poisson", "negative_binomial"])("an offset under %s is not lost", async (family) => {
  const result = load(
    JSON.stringify(
      await quick(`y ~ offset(log(pop)) + f(x); family = ${family}`, {
        ...familyData(family, 50, 1, 2),
        pop: column(50, (i) => 900 + i),
      }),
    ),
  );
  const { mean } = result.predict({ x: [0.5, 0.5], pop: [500, 5000] });
  expectWithin(mean[1] / mean[0], 10, 1e-10);
  expect(await messageOf(() => result.predict({ x: [0.5] }))).toContain('no column "pop"');
});

test("compare uses the same rows for every model", async () => {
  const data = noisy(
    column(12, (i) => i),
    Math.sqrt,
  );
  expect((await compare(["y ~ 1", "y ~ x"], { ...data, x: data.x.with(4, null) })).map(({ rows }) => rows)).toEqual([
    11, 11,
  ]);
});

test("falsy values are numbers or missing as they should be", async () => {
  const { rows, parameters } = (
    await quick("y ~ x", { x: [4, null, "", 0, "5", "NA"], y: [8, 1, 1, 0, 10, 1] })
  ).summary();
  expect(rows.reasons[0].rows).toEqual([2, 3, 6]);
  expectWithin(parameters.x.mean, 2, 0.1);
});

test("one bad cell is an error with its row and column", async () => {
  const data = noisy(
    column(500, (i) => i),
    Math.sqrt,
  );
  expect(await messageOf(() => quick("y ~ x", { ...data, x: data.x.map(String).with(6, "12.5kg") }))).toContain(
    'Row 7 of column "x" holds "12.5kg"',
  );
  expect(await messageOf(() => quick("y ~ x", { ...data, x: data.x.map((x) => `${x}kg`) }))).toContain(
    "would be a factor",
  );
  expect(await messageOf(() => quick("y ~ log(x)", data))).toContain(
    "log(x) is not a finite number in row 1, where x is 0",
  );
});

test.each(["UTC", "America/Los_Angeles", "Pacific/Kiritimati"])(
  "dates are days in %s, and dates again in the output",
  (TZ) => {
    const path = file("dates.csv", "date,y\n2024-02-27,0\n2024-02-28,1\n2024-03-01,3\n2024-03-02,4\n");
    const summary = (model) =>
      JSON.parse(halfline(["fit", model, path, "--json"], { env: { ...process.env, TZ } }).stdout);
    expectWithin(summary("y ~ date").parameters.date.mean, 1, 1e-8);
    expect(summary("y ~ f(date)").curves["f(date)"].x).toEqual([
      "2024-02-27",
      "2024-02-28",
      "2024-02-29",
      "2024-03-01",
      "2024-03-02",
    ]);
  },
);

test("dates that read both ways are refused until the order is given", async () => {
  const data = { date: ["01/02/2024", "02/02/2024", "04/02/2024", "05/02/2024"], y: [0, 1, 3, 4] };
  expect(await messageOf(() => fit("y ~ date", data))).toContain('{ dates: "dmy" }');
  expectWithin((await fit("y ~ date", data, { dates: "dmy" })).parameters.date.mean, 1, 1e-8);
});

test("a yes/no outcome has the same sign however it is spelt", async () => {
  const data = familyData("bernoulli", 80, 1);
  const spellings = [
    [0, 1],
    [false, true],
    ["no", "yes"],
    ["FALSE", "TRUE"],
  ];
  const summaries = await Promise.all(
    spellings.map(async (words) =>
      (await quick("y ~ d; family = bernoulli", { ...data, y: data.y.map((y) => words[y]) })).summary(),
    ),
  );
  expect(summaries.map(({ family }) => family.event)).toEqual(["1", "true", "yes", "TRUE"]);
  expect(new Set(summaries.map(({ parameters }) => parameters.d.mean)).size).toBe(1);
  const named = await quick('y ~ d; family = bernoulli(event="won")', {
    ...data,
    y: data.y.map((y) => ["zilch", "won"][y]),
  });
  expect(named.parameters.d.mean).toBe(summaries[0].parameters.d.mean);
});

test.each(PRIORS)("by= on codes 0 and 1 gives two curves under %s", async (option) => {
  const g = column(60, (i) => i % 2);
  const result = await quick(`y ~ f(x) : ${option}, by=g`, {
    g,
    ...noisy(
      column(60, (i) => (i >> 1) / 10),
      (x, i) => (g[i] ? 1 : -1) * Math.sin(x),
    ),
  });
  expect(Object.keys(result.summary().curves)).toEqual(["f(x)[0]", "f(x)[1]"]);
  expect(rms(result.predict({ x: [1.5, 1.5], g: [0, 1] }).mean, [-1, 1])).toBeLessThan(0.15);
});

test("awkward names come back unchanged, and stay text in CSV", () => {
  const { normal } = generator(1);
  const lines = column(40, (i) => [...column(5, normal), ["A+", "A-", "<b>", "=1+1"][i % 4]].join());
  const path = file("awkward.csv", `hourly wage,温度,f,beta,__proto__,=g\n${lines.join("\n")}\n`);
  const model = '`hourly wage` ~ f(温度) + f + beta + __proto__ + factor(`=g`, ref="A+")';
  const summary = JSON.parse(
    halfline(["fit", model, path, "--json", "--save", file("fit.json"), "--draws-csv", file("draws.csv")]).stdout,
  );
  expect(Object.keys(summary.parameters).slice(1, 7)).toEqual([
    "f",
    "beta",
    "__proto__",
    "=g[<b>]",
    "=g[=1+1]",
    "=g[A-]",
  ]);
  expect([summary.response, ...Object.keys(summary.curves)]).toEqual(["hourly wage", "f(温度)"]);
  const predicted = halfline(["predict", file("fit.json"), path]).stdout.split("\n");
  expect(predicted.slice(0, 5).map((line) => line.split(",").at(-1))).toEqual(["'=g", "A+", "A-", "<b>", "'=1+1"]);
});

test("powers mean what they do in mathematics", async () => {
  const data = noisy(
    column(30, (i) => i / 5 - 3),
    (x) => x * x,
    0.01,
  );
  for (const [terms, wanted] of [
    ["x*a + x^2*b", 1],
    ["(-x^2)*b", -1],
    ["x**2*b", 1],
  ])
    expectWithin((await quick(`y ~ ${terms}`, data)).parameters.b.mean, wanted, 0.01);
});

test("a period comes from the model, and not from the range", async () => {
  const result = await quick(
    "y ~ f(x) : prior=gp(periodic, period=12)",
    noisy(
      column(36, (i) => (i % 12) + 1),
      (x) => Math.sin((Math.PI * x) / 6),
    ),
  );
  const { mean } = result.predict({ x: [1, 12, 13] });
  expect(mean[2]).toBe(mean[0]);
  expectWithin(mean[0] - mean[1], 0.5, 0.15);
});
