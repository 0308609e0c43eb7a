export type { Columns } from "../data/files/grid.ts";
export { loadPlugin } from "./plugins.ts";
export { type ReadOptions, readTable } from "./read-table.ts";
export { readText } from "./text.ts";
export { writeFiles } from "./write-files.ts";
