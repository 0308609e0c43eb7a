// npm run bench [-- SUITE ... --no-peers --data=FOLDER]
import { cpus } from "node:os";
import { command } from "./command.js";
import { seed } from "./data.js";
import { families } from "./families.js";
import { features } from "./features.js";
import { groups } from "./groups.js";
import { answers, large, wide } from "./large.js";
import { real } from "./real.js";
import { constraints, plugins, samplers } from "./samplers.js";
import { serving } from "./serving.js";
import { smoothers } from "./smoothers.js";
import { sql } from "./sql.js";

const SUITES = {
  samplers,
  real,
  groups,
  families,
  constraints,
  plugins,
  smoothers,
  large,
  wide,
  answers,
  features,
  command,
  serving,
  sql,
};

const wanted = process.argv.slice(2).filter((argument) => !argument.startsWith("--"));
const unknown = wanted.find((name) => !Object.hasOwn(SUITES, name));
if (unknown) {
  console.error(`There is no suite ${unknown}. The suites are ${Object.keys(SUITES).join(", ")}.`);
  process.exit(2);
}
console.log(`${cpus()[0].model}, ${cpus().length} cores, Node ${process.version}, SEED=${seed}`);
for (const name of wanted.length > 0 ? wanted : Object.keys(SUITES)) await SUITES[name]();
