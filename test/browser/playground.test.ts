// The playground keeps its user's work, and shows all of every number.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { load } from "../../dist/index.js";
import { fitted, servedPlayground, watchedPage, write } from "../support/browser.ts";
import { scratch } from "../support/command.ts";
import { column, generator, root } from "../support/data.ts";

const file = scratch();
const { playground, site } = servedPlayground();
const { normal, uniform } = generator(19);
const csvOf = (rows) => [Object.keys(rows[0]), ...rows.map(Object.values)].join("\n");
const line = (rows, level = 0) => csvOf(column(rows, (i) => ({ y: (level + normal()).toFixed(3), x: i % 7 })));
const choose = (page, ...paths) => page.getByLabel("Or your own file").setInputFiles(paths);
const modelOf = async (page) => (await page.locator(".cm-line").allTextContents()).join("\n");
const rowsShown = (page, rows) => page.getByText(`Fitted to ${rows} rows`).waitFor();

async function fitOwn(page, rows, model) {
  await choose(page, file("rows.csv", csvOf(rows)), file("rows.plm", model));
  await expect.poll(() => modelOf(page)).toBe(model);
  await fitted(page);
}

async function saved(page, name) {
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name }).first().click(),
  ]);
  return readFileSync(await download.path(), "utf8");
}

test("a dropped file gets a first model, and none of the last file's reading options", async () => {
  const { page, errors } = await playground();
  await choose(page, file("first.csv", line(20)));
  await rowsShown(page, 20);
  await page.getByText("How to read the file").click();
  await page.getByLabel("Decimal mark").selectOption(",");
  await page.getByLabel("Dates").selectOption("dmy");
  await page.getByLabel("Encoding").selectOption("windows-1251");
  const rows = column(60, (i) => ({
    id: i + 1,
    depth: (5.355 + normal() / 100).toFixed(3),
    "air temp": uniform(),
    site: "ab"[i % 2],
  }));
  const dataTransfer = await page.evaluateHandle((text) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], "second.csv"));
    return transfer;
  }, csvOf(rows));
  await page.dispatchEvent("#output", "drop", { dataTransfer });
  await rowsShown(page, 60);
  expect(await modelOf(page)).toMatch(/\ndepth ~ f\(`air temp`\) \+ site$/);
  expect(
    await page
      .getByRole("row", { name: /^intercept/ })
      .first()
      .textContent(),
  ).toMatch(/^intercept5\.3/);
  expect([
    await page.locator("select[name]").evaluateAll((all) => all.map(({ value }) => value).join("")),
    errors,
  ]).toEqual(["", []]);
});

/** Cells that overflow, names broken inside a word, and labels that leave their picture or overlap on an axis. */
function whatIsCut() {
  const cut = [];
  const isInside = (inner, outer) => inner.left >= outer.left - 1 && inner.right <= outer.right + 1;
  const rangeOf = (node) => ((range) => (range.selectNodeContents(node), range))(document.createRange());
  for (const cell of document.querySelectorAll("#output :is(td, th)")) {
    const boxes = [cell, cell.closest(".table")].map((own) => own.getBoundingClientRect());
    if (cell.textContent && !boxes.every((box) => isInside(rangeOf(cell).getBoundingClientRect(), box)))
      cut.push(cell.textContent);
    for (const node of [...cell.childNodes].filter((own) => own instanceof Text))
      for (const { index, 0: word } of node.data.matchAll(/[a-z]+/gi)) {
        const range = rangeOf(node);
        range.setStart(node, index);
        range.setEnd(node, index + word.length);
        if (new Set([...range.getClientRects()].map(({ top }) => top)).size > 1) cut.push(`word ${word}`);
      }
  }
  for (const label of document.querySelectorAll("#output svg text")) {
    const [box, picture] = [label, label.closest("svg")].map((own) => own.getBoundingClientRect());
    const next = label.closest('[aria-label="x-axis tick label"]') && label.nextElementSibling;
    if (!isInside(box, picture) || box.right > next?.getBoundingClientRect().left)
      cut.push(`label ${label.textContent}`);
  }
  return document.documentElement.scrollWidth > innerWidth ? [...cut, "the page"] : cut;
}

test("no table or label is cut, at five widths", async () => {
  const { page } = await playground();
  const expectWhole = async () => {
    for (const width of [360, 768, 1280, 1536, 1920]) {
      await page.setViewportSize({ width, height: 900 });
      expect([width, await page.evaluate(whatIsCut)]).toEqual([width, []]);
    }
  };
  await page.getByLabel("Example").selectOption("CO₂: trend and season");
  await rowsShown(page, 468);
  await expectWhole();
  const by = "the_treatment_group_that_each_household_was_first_given";
  const rows = column(80, (i) => ({
    balance: -2e6 + 1e6 * normal() + 3e4 * i,
    distance: -1e5 - 9e3 * i,
    other: 1e7 * uniform(),
    [by]: ["control", "treated"][i % 2],
  }));
  await fitOwn(page, rows, `balance ~ f(distance) : by=${by} + g(distance, other) : prior=gp(se); draws = 100`);
  await expectWhole();
  const labels = await page.locator("#output svg text").allTextContents();
  expect(labels).toEqual(
    expect.arrayContaining(["treated", "−2000000", "g(distance, other), centred:", "sd of g(distance, other):"]),
  );
});

test("checks are clean for subjects of two rows, and a sample has every group and only used rows", async () => {
  const { page } = await playground();
  const effects = column(300, normal);
  const pairs = column(600, (i) =>
    ((x) => ({ id: i >> 1, x, y: effects[i >> 1] + Math.sin(5 * x) + normal() / 2 }))(uniform()),
  );
  await fitOwn(page, pairs, "y ~ f(x) + u(id) : prior=iid");
  await page.getByText("The tests find no missed curve").waitFor();

  const many = column(6000, (i) => ({ x: uniform(), g: "aabb"[i % 4], y: i % 2 ? 3 * (i & 2) + normal() : "" }));
  await fitOwn(page, many, "y ~ f(x) : by=g");
  await page.getByText("a sample of 1,500 rows, and 3,000 were fitted").first().waitFor();
  const picture = page.getByRole("img", { name: "expected y along x" });
  for (const colour of ["#0072b2", "#d55e00"])
    expect(await picture.locator(`circle[fill="${colour}"]`).count()).toBeGreaterThan(650);
  const [low, high] = await picture
    .locator('[aria-label="line"]')
    .evaluateAll((lines) => lines.map((own) => own.getBoundingClientRect().toJSON()));
  expect(low.y).toBeGreaterThan(high.y + high.height + 50);
});

test("reload and Back bring back the model, the file and their results", async () => {
  const { page, errors } = await playground();
  await choose(page, file("mine.csv", line(30)));
  await rowsShown(page, 30);
  await write(page, "y ~ x # mine");
  await page.reload();
  await rowsShown(page, 30);
  expect(await modelOf(page)).toBe("y ~ x # mine");
  await page.getByLabel("Example").selectOption("Sleep: subjects");
  await rowsShown(page, 180);
  await page.goBack();
  await rowsShown(page, 30);
  expect([await modelOf(page), await page.getByLabel("Example").inputValue()]).toEqual(["y ~ x # mine", ""]);
  await page.goForward();
  await page.goto("about:blank");
  await page.goBack();
  await rowsShown(page, 180);
  expect([await page.getByLabel("Example").inputValue(), errors]).toEqual(["Sleep: subjects", []]);

  await page.getByRole("button", { name: "Forget them" }).click();
  await page.getByText("keeps none of your files").waitFor();
  await page.reload();
  await page.goBack();
  await page.getByText("mine.csv is no longer kept").waitFor();
});

test("a file that fails is named, and can be chosen again once corrected", async () => {
  const { page } = await playground();
  await choose(page, file("again.csv", 'y,x\n1,"2\n3,4'));
  await page.getByText("again.csv could not be read.").waitFor();
  expect([await page.locator("#results").textContent(), await page.locator("#file").inputValue()]).toEqual(["", ""]);
  await choose(page, file("again.csv", line(25)));
  await rowsShown(page, 25);
});

test("a page on a disk, or with no worker, says why it is dead", async () => {
  const { page } = await playground();
  const said = page.getByText("The playground has not started");
  expect(await said.isVisible()).toBe(false);
  const { page: bare } = await watchedPage(site.browser);
  await bare.context().route("**/fitter.js", (route) => route.fulfill({ status: 404 }));
  for (const address of [site.address, pathToFileURL(`${root}dist/playground/index.html`).href]) {
    await bare.goto(address);
    await bare.waitForTimeout(600);
    expect(await bare.getByText("The playground has not started").isVisible()).toBe(true);
    expect(await bare.locator("#status").textContent()).toBe("");
  }
});

test("Enter starts a line, Tab completes a whole word, and undo stays within an example", async () => {
  const { page } = await playground();
  await write(page, "log(wage) ~ f(exper) + ");
  await page.keyboard.type("educ");
  await page.getByRole("option", { name: "educ" }).waitFor();
  await page.keyboard.press("Enter");
  await page.keyboard.type("draws = 500");
  expect(await modelOf(page)).toBe("log(wage) ~ f(exper) + educ\ndraws = 500");

  await write(page, "wage ~ tenre");
  for (const key of ["ArrowLeft", "ArrowLeft", "u"]) await page.keyboard.press(key);
  await page.getByRole("option", { name: "tenure" }).waitFor();
  await page.keyboard.press("Tab");
  await page.keyboard.type(" + 1");
  expect(await modelOf(page)).toBe("wage ~ tenure + 1");

  await page.getByLabel("Example").selectOption("Sleep: subjects");
  await page.getByLabel("Model", { exact: true }).focus();
  await page.keyboard.press("ControlOrMeta+z");
  expect(await modelOf(page)).toContain("Reaction ~ Days");
});

test("it saves the model, the report, the fit, predictions and pictures, and links to the model alone", async () => {
  const { page, errors } = await playground();
  const model = "y ~ x; family = poisson";
  await fitOwn(
    page,
    column(30, (i) => ({ y: i % 5, x: i / 10, secret: "=private" })),
    model,
  );
  expect(await saved(page, "Save the model")).toBe(`${model}\n`);
  expect(await saved(page, "Save the report")).toContain(`<pre>${model}</pre>`);
  const [mean] = load(await saved(page, "Save the fit")).predict([{ x: 0 }]).mean;
  const [header, first] = (await saved(page, "Save predictions")).split("\n");
  expect([header.split(",")[0], Number(first.split(",")[0])]).toEqual(["mean", mean]);
  expect(await saved(page, /^Save as SVG/)).toMatch(/^<svg [^>]*expected y along x[^>]*xmlns=/);

  await page.getByRole("button", { name: "Link to the model" }).click();
  const link = await page.getByLabel("Link", { exact: true }).inputValue();
  expect([...new URLSearchParams(new URL(link).hash.slice(1))]).toEqual([["model", model]]);
  const { page: other } = await watchedPage(site.browser);
  await other.goto(link);
  await other.getByText("Choose or drop a file for this model.").waitFor();
  await choose(other, file("counts.csv", "y,x\n1,0\n2,1\n4,2\n9,3"));
  await rowsShown(other, 4);
  expect([await modelOf(other), errors]).toEqual([model, []]);
});
