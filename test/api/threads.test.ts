import { expect, test, vi } from "vitest";
import { fit } from "../../dist/index.js";
import { familyData } from "../support/models.ts";

test.each([
  "y ~ d + f(x) : prior=gp(matern32), by=g + f(d)",
  "y ~ d + f(x) + u(g) : prior=iid; family = negative_binomial",
])("%s has the same draws with a second thread as without", async (model) => {
  const data = familyData("negative_binomial", 100, 1);
  const grouped = { ...data, g: data.x.map((_, row) => row % 3) };
  const sent = vi.spyOn(process.getBuiltinModule("node:worker_threads").Worker.prototype, "postMessage");
  const [alone, shared] = [
    await fit(model, grouped, { workers: 1, chains: 12, thin: 1 }),
    await fit(model, grouped, { workers: 2, chains: 12, thin: 1 }),
  ];
  expect(sent.mock.calls.filter(([message]) => "chain" in message).length).toBeGreaterThan(0);
  expect(JSON.stringify(shared) === JSON.stringify(alone)).toBe(true);
  sent.mockRestore();
});
