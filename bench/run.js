// npm run bench [-- SUITE ... --no-peers]
import { cpus } from "node:os";
import { seed } from "./data.js";
import { plugins, samplers } from "./samplers.js";
import { smoothers } from "./smoothers.js";

const SUITES = { samplers, plugins, smoothers };

const wanted = process.argv.slice(2).filter((argument) => !argument.startsWith("--"));
const unknown = wanted.find((name) => !Object.hasOwn(SUITES, name));
if (unknown) {
  console.error(`There is no suite ${unknown}. The suites are ${Object.keys(SUITES).join(", ")}.`);
  process.exit(2);
}
console.log(`${cpus()[0].model}, ${cpus().length} cores, Node ${process.version}, SEED=${seed}`);
for (const name of wanted.length > 0 ? wanted : Object.keys(SUITES)) await SUITES[name]();
