import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { load } from "../../src/index.ts";
import { root } from "../support/data.ts";

const FOLDER = `${root}test/support/saved/`;

// These files stand for fits that users have saved. Add to them when the format changes, and never remake them.
test.each(readdirSync(FOLDER))("%s still opens, whole", (name) => {
  const { fit, rows, means, sds, parameters } = JSON.parse(readFileSync(FOLDER + name, "utf8"));
  const result = load(fit);
  const { mean, sd } = result.predict(rows);
  means.forEach((wanted, row) => expect(Math.abs(mean[row] - wanted)).toBeLessThan(0.01 * sds[row]));
  sds.forEach((wanted, row) => expect(sd[row] / wanted).toBeCloseTo(1, 1));
  for (const [parameter, wanted] of Object.entries(parameters))
    expect(result.summary().parameters[parameter].mean).toBeCloseTo(wanted as number, 9);
});
