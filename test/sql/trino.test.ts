// Starts a Trino coordinator and a worker on loopback. It needs Trino's launcher, as trino-server on the PATH or in TRINO.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { createServer } from "node:net";
import { BasicAuth, Trino } from "trino-client";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { fit } from "../../src/index.ts";
import { sqlTable } from "../../src/sql/index.ts";
import { scratch } from "../support/command.ts";
import { expectWithin } from "../support/data.ts";
import { fill, testAgainstMemory } from "../support/sql.ts";

const file = scratch();
const nodes = [];
let trino;

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as { port: number };
  await once(server.close(), "close");
  return port;
}

function start(name, port, coordinator) {
  mkdirSync(file(`${name}/catalog`), { recursive: true });
  const write = (path, ...lines) => file(`${name}/${path}`, lines.join("\n"));
  write("jvm.config", "-Xmx3G", "-Djdk.attach.allowAttachSelf=true");
  write("node.properties", "node.environment=test", `node.id=${name}`, `node.data-dir=${file(`${name}/data`)}`);
  write(
    "config.properties",
    `coordinator=${port === coordinator}`,
    `http-server.http.port=${port}`,
    `discovery.uri=http://127.0.0.1:${coordinator}`,
    "node.bind-ip=127.0.0.1",
    "node.internal-address=127.0.0.1",
  );
  for (const connector of ["memory", "tpch"]) write(`catalog/${connector}.properties`, `connector.name=${connector}`);
  nodes.push(spawn(process.env.TRINO ?? "trino-server", ["--etc-dir", file(name), "run"], { stdio: "ignore" }));
  return once(nodes.at(-1), "spawn");
}

async function query(sql) {
  const rows = [];
  for await (const { columns, data = [], error } of await trino.query(sql)) {
    if (error) throw new Error(error.message);
    for (const row of data) rows.push(Object.fromEntries(columns.map(({ name }, i) => [name, row[i]])));
  }
  return rows;
}

beforeAll(async () => {
  const coordinator = await freePort();
  await start("coordinator", coordinator, coordinator);
  await start("worker", await freePort(), coordinator);
  trino = Trino.create({
    server: `http://127.0.0.1:${coordinator}`,
    catalog: "memory",
    schema: "default",
    auth: new BasicAuth("test"),
  });
  const active = () => query("SELECT node_id FROM system.runtime.nodes WHERE state = 'active'");
  await vi.waitUntil(async () => (await active().catch(() => [])).length === 2, { timeout: 120_000, interval: 1000 });
  await fill(query);
}, 300_000);

afterAll(() => Promise.all(nodes.map((node) => node.kill() && once(node, "exit"))));

const table = (from = "t") => sqlTable({ query, from, dialect: "trino" });

testAgainstMemory(table);

test("both nodes sum a table of 600,000 rows, and the slope is Trino's own", async () => {
  const from = 'tpch."sf0.1".lineitem';
  const [{ slope }] = await query(`SELECT regr_slope(extendedprice, quantity) AS slope FROM ${from}`);
  const { mean, sd } = (await fit("extendedprice ~ quantity", table(from))).parameters.quantity;
  expectWithin(mean, slope, 0.1 * sd);
  expect(
    await query("SELECT DISTINCT node_id FROM system.runtime.tasks WHERE processed_input_rows > 50000"),
  ).toHaveLength(2);
});
