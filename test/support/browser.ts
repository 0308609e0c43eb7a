import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { afterAll, beforeAll } from "vitest";
import { root } from "./data.ts";

function findChromium() {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const found =
    process.env.CHROMIUM ??
    process.env.PATH.split(delimiter)
      .flatMap((folder) => names.map((name) => join(folder, name)))
      .find(existsSync);
  if (!found) throw new Error("Put Chromium on PATH, or name it in CHROMIUM");
  return found;
}

export function launch() {
  return chromium.launch({
    executablePath: findChromium(),
    args: ["--disable-quic", "--disable-background-networking", "--disable-component-update"],
  });
}

/** A page, with every address that it asks for and every error that it throws. */
export async function watchedPage(browser, options = {}) {
  const page = await (await browser.newContext(options)).newPage();
  const [requests, errors] = [[], []];
  page.context().on("request", (request) => requests.push(request.url()));
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("dialog", (dialog) => errors.push(`dialog ${dialog.message()}`));
  return { page, requests, errors };
}

/** Serves the built playground for a file's tests. `playground` opens it, and waits for its first fit. */
export function servedPlayground() {
  const site = { address: "", browser: undefined };
  let server;
  beforeAll(async () => {
    server = spawn(process.execPath, [`${root}dist/cli.js`, "playground"]);
    [site.address] = /http:\/\/127\.0\.0\.1:\d+\//.exec(String(await once(server.stdout, "data")));
    site.browser = await launch();
  });
  afterAll(async () => {
    server.kill();
    await site.browser.close();
  });
  const playground = async () => {
    const watched = await watchedPage(site.browser);
    await watched.page.goto(site.address);
    await fitted(watched.page);
    return watched;
  };
  return { site, playground };
}

export const fitted = (page) => page.getByRole("status").getByText("Fitted.").waitFor();

export async function write(page, model) {
  await page.getByLabel("Model", { exact: true }).focus();
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.insertText(model);
}
