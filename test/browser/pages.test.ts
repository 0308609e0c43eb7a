import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { fit } from "../../dist/index.js";
import { plotCoefficients, plotCurve, plotGroups } from "../../dist/plot-node.js";
import { servedPlayground, watchedPage, write } from "../support/browser.ts";
import { halfline, scratch } from "../support/command.ts";
import { column, curveData, root } from "../support/data.ts";

const file = scratch();
const HOSTILE = '<img src=x onerror="alert(1)">&amp;';
const data = curveData(60);
const csv = file(
  "own.csv",
  `y,"${HOSTILE.replaceAll('"', '""')}",g\n${data.y.map((y, i) => [y, data.x[i], i % 2 ? "</svg><script>alert(2)</script>" : "&b"].join()).join("\n")}`,
);
const HOSTILE_MODEL = `y ~ f(\`${HOSTILE}\`) : by=g`;
const { playground, site } = servedPlayground();

test("a wrong model is underlined, and once corrected shows its curve", async () => {
  const { page, requests, errors } = await playground();
  await write(page, "log(wage) ~ educ + f(tenur)");
  await page.getByRole("alert").getByText('Did you mean "tenure"?').waitFor();
  expect(await page.locator(".cm-lintRange-error").textContent()).toBe("tenur");
  expect(await page.locator(".token-function").allTextContents()).toEqual(["log", "f"]);

  await page.keyboard.press("ArrowLeft");
  await page.keyboard.type("e");
  await page.getByRole("img", { name: "f(tenure) with its band" }).waitFor();
  expect(await page.getByRole("alert").textContent()).toBe("");
  expect([errors, requests.filter((url) => !url.startsWith(site.address))]).toEqual([[], []]);
});

test("it works by keyboard: completion, and the three priors side by side", async () => {
  const { page, errors } = await playground();
  await write(page, "log(wage) ~ f(exper) + ");
  await page.keyboard.type("marr");
  await page.getByRole("option", { name: "married" }).waitFor();
  await page.waitForTimeout(150);
  for (const key of ["Tab", "Tab", "Space"]) await page.keyboard.press(key);
  await page.getByRole("heading", { name: "The three priors" }).waitFor();
  await page.getByText(/^There is no clear winner: /).waitFor();
  expect(await page.locator(".thirds figcaption").allTextContents()).toEqual(["gp(se)", "fourier", "xprior"]);
  expect([await page.locator(".cm-content").textContent(), errors]).toEqual(["log(wage) ~ f(exper) + married", []]);
});

test("a newer model cancels a long fit", async () => {
  const { page } = await playground();
  await write(page, "log(wage) ~ f(exper); family = student_t; thin = 1000; draws = 20000");
  await page.getByText(/Fitting… \d+%/).waitFor();
  await write(page, "log(wage) ~ f(educ)");
  await page.getByRole("img", { name: "f(educ) with its band" }).waitFor({ timeout: 20_000 });
  expect(await page.getByRole("status").textContent()).not.toContain("%");
});

test("an uploaded file is fitted without leaving the page, and its names stay text", async () => {
  const { page, requests, errors } = await playground();
  const before = requests.length;
  await page.getByLabel("Or your own file").setInputFiles(csv);
  await page.getByText(`own.csv. Columns: y, ${HOSTILE}, g.`).waitFor();
  await write(page, HOSTILE_MODEL);
  await page.getByText("Fitted to 60 rows").waitFor();
  expect(await page.locator("#results").textContent()).toContain(HOSTILE);
  expect(await page.locator("#output img, #output script").count()).toBe(0);
  expect([
    errors,
    requests.slice(before).filter((url) => !/^http:\/\/127\.0\.0\.1:\d+\/[\w-]+\.js$/.test(url)),
  ]).toEqual([[], []]);
});

test("a workbook, and a gzipped file in a Windows code page, are read as the command reads them", async () => {
  const { page, errors } = await playground();
  await page.getByLabel("Or your own file").setInputFiles(`${root}test/support/workbooks/autosum.xlsx`);
  await write(page, "y ~ x");
  await page.getByText("Fitted to 6 rows").waitFor();
  const text = `y;x\n${column(9, (i) => `${i},5;${["Köln", "Münster", "Gießen"][i % 3]}`).join("\n")}`;
  await page.getByLabel("Or your own file").setInputFiles(file("towns.csv.gz", gzipSync(Buffer.from(text, "latin1"))));
  await page.getByText("Fitted to 9 rows").waitFor();
  expect(await page.locator("#results").textContent()).toContain("x[Münster]");
  expect(errors).toEqual([]);
});

test("the server gives out only the page's own files", async () => {
  const statuses = await Promise.all(
    ["page.js", "..%2fcli.js", "cli.js"].map(async (path) => (await fetch(site.address + path)).status),
  );
  expect(statuses).toEqual([200, 404, 404]);
});

test("a report opens with no network request, fits a phone, and keeps names as text", async () => {
  expect(halfline(["fit", HOSTILE_MODEL, csv, "--report", file("report.html")]).status).toBe(0);
  const { page, requests, errors } = await watchedPage(site.browser, {
    viewport: { width: 375, height: 700 },
    offline: true,
  });
  const url = pathToFileURL(file("report.html")).href;
  await page.goto(url);
  expect(await page.locator("pre").textContent()).toBe(HOSTILE_MODEL);
  expect(await page.locator("svg").count()).toBeGreaterThan(6);
  expect(await page.locator("img, script").count()).toBe(0);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
  expect([requests, errors]).toEqual([[url], []]);
});

test("a report prints the model with the flags that changed it", async () => {
  const flags = ["--family", "gaussian", "--weights", "exper", "--report", file("flags.html")];
  expect(halfline(["fit", "wage ~ educ; family = gamma", `${root}examples/data/wage.csv`, ...flags]).status).toBe(0);
  const { page } = await watchedPage(site.browser);
  await page.goto(pathToFileURL(file("flags.html")).href);
  expect(await page.locator("pre").textContent()).toBe("wage ~ educ\nweights = exper\nfamily = gaussian");
});

test("plots made in Node are well-formed SVG files", async () => {
  const result = await fit(`y ~ d + f(\`${HOSTILE}\`) : by=g`, {
    ...data,
    [HOSTILE]: data.x,
    g: data.x.map((_, i) => ["<a>", "&b\u00a0c"][i % 2]),
  });
  const pictures = [plotCurve(result), plotGroups(result, `f(\`${HOSTILE}\`)`), plotCoefficients(result)];
  const { page } = await watchedPage(site.browser);
  const parsed = await page.evaluate(
    (texts) =>
      texts
        .map((text) => new DOMParser().parseFromString(text, "image/svg+xml"))
        .map((svg) => [svg.querySelectorAll("parsererror").length, svg.documentElement.textContent]),
    pictures,
  );
  expect(parsed.map(([faults]) => faults)).toEqual([0, 0, 0]);
  expect(parsed[0][1]).toContain(HOSTILE);
});
