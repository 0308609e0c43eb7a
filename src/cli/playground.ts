import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { extname, join } from "node:path";
import type { Command } from "commander";
import { writeFiles } from "../node/index.ts";
import { wholeFlag } from "./inputs.ts";
import { print } from "./terminal.ts";

const FOLDER = new URL("playground/", import.meta.url);
const TYPES: Record<string, string> = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" };

async function runPlayground({ port = 0, out }: { port?: number; out?: string }): Promise<void> {
  const files = new Map(readdirSync(FOLDER).map((name) => [name, readFileSync(new URL(name, FOLDER), "utf8")]));
  if (out !== undefined) {
    mkdirSync(out, { recursive: true });
    await writeFiles([...files].map(([name, content]) => ({ path: join(out, name), content })));
    return print(`Wrote the playground to ${out}. Serve that folder as static files.`);
  }
  const server = (await import("node:http")).createServer(({ url = "/" }, response) => {
    const name = url.split("?")[0].slice(1) || "index.html";
    const content = files.get(name);
    response.writeHead(content === undefined ? 404 : 200, {
      "content-type": `${TYPES[extname(name)] ?? "text/plain"}; charset=utf-8`,
    });
    response.end(content ?? "Not found");
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  await print(
    `The playground is at http://127.0.0.1:${(server.address() as AddressInfo).port}/ until you press Ctrl+C.`,
  );
}

export function addPlaygroundCommand(program: Command): void {
  program
    .command("playground")
    .description("serve a page on this machine where models are fitted as you type")
    .option("--port <n>", "the port (any free one)", wholeFlag(0))
    .option("--out <folder>", "write the page's files there, to host them elsewhere")
    .action(runPlayground);
}
