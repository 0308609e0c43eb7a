import { gzipSync } from "node:zlib";
import { build, preview } from "vite";
import { expect, test } from "vitest";
import { launch, watchedPage } from "../support/browser.ts";
import { scratch } from "../support/command.ts";
import { root } from "../support/data.ts";

const file = scratch();
const halflineHere = {
  alias: [
    { find: /^halfline$/, replacement: `${root}dist/index.js` },
    { find: "halfline/plot", replacement: `${root}dist/plot.js` },
  ],
};

test("the example app fits in a worker from a bundle, and shares a long fit with more threads", async () => {
  const config = {
    root: `${root}examples/app`,
    logLevel: "error",
    resolve: halflineHere,
    build: { outDir: file("app") },
  } as const;
  await build(config);
  const server = await preview({ ...config, preview: { host: "127.0.0.1", port: 0 } });
  const browser = await launch();
  try {
    const { page, requests, errors } = await watchedPage(browser);
    await page.goto(server.resolvedUrls.local[0]);
    await page.getByRole("img", { name: "f(price) with its band" }).waitFor();
    expect(await page.getByRole("status").textContent()).toMatch(
      /promotion: [78]\.\d|promotion: 9\.\d|promotion: 6\.\d/,
    );

    await page.getByLabel("Model").fill("sales ~ g(price) : prior=gp(matern52); family = student_t");
    await page.keyboard.press("Enter");
    await page.getByRole("img", { name: "g(price) with its band" }).waitFor();
    expect(requests.some((url) => /\/halfline-worker-[\w-]+\.js$/.test(url))).toBe(true);
    expect(errors).toEqual([]);
  } finally {
    await Promise.all([browser.close(), server.close()]);
  }
});

test.each([
  ["the whole core", "* as halfline", 220],
  ["load alone", "{ load as halfline }", 68],
])("%s, imported as %s, is under %d kB gzipped", async (name, imported, most) => {
  const entry = file("entry.js", `import ${imported} from "halfline"; globalThis.halfline = halfline;`);
  const { output } = (await build({
    root: file(""),
    logLevel: "error",
    resolve: halflineHere,
    worker: { format: "es" },
    build: { write: false, rolldownOptions: { input: entry } },
  })) as { output };
  const size = output
    .filter(({ type }) => type === "chunk")
    .reduce((total, { code }) => total + gzipSync(code).length, 0);
  console.log(`${name}: ${Math.round(size / 1000)} kB gzipped`);
  expect(size).toBeGreaterThan(50_000);
  expect(size).toBeLessThan(1000 * most);
});
