import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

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
