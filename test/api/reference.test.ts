import { expect, test } from "vitest";
import { fit } from "../../src/index.ts";
import { codesOf, example, expectWithin } from "../support/data.ts";
import cases from "../support/reference.json";

function expectAgreement(got, wanted, label) {
  if ("value" in wanted) return expectWithin(got.mean, wanted.value, wanted.within, label);
  expectWithin(got.mean, wanted.mean, 0.08 * wanted.sd, `${label} mean`);
  expectWithin(got.sd, wanted.sd, 0.06 * wanted.sd, `${label} sd`);
}

test.each(cases)("$name agrees with $source", async (wanted) => {
  const data = await example(wanted.data);
  const result = await fit(wanted.model, data, wanted.topic === "classical" ? {} : { draws: 5000 });
  for (const [name, value] of Object.entries(wanted.parameters)) expectAgreement(result.parameters[name], value, name);
  const { mean, sd } = result.predict(data);
  for (const row of wanted.fitted)
    expectAgreement({ mean: mean[row.row - 1], sd: sd[row.row - 1] }, row, `row ${row.row}`);
  // With one slope for all, the sleep study's subjects drift from their lines.
  expect(codesOf(result)).toEqual(wanted.name === "sleep-groups" ? ["correlated-residuals"] : []);
});
