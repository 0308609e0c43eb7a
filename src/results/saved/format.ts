import * as v from "valibot";
import { fail } from "../../ir/diagnostics.ts";
import { withoutSpans } from "../../ir/model.ts";
import type { FitRecord } from "../record.ts";
import { encodeNumbers } from "./base64.ts";
import { isWhole } from "./consistency.ts";
import { MIGRATIONS } from "./migrate.ts";
import { fromOne, lowerOf, saved } from "./schema.ts";

const FORMAT = "halfline-fit";
const FORMAT_VERSION = MIGRATIONS.length + 1;

function encode(value: unknown): unknown {
  if (ArrayBuffer.isView(value)) return encodeNumbers(value);
  if (Array.isArray(value)) return value.map(encode);
  if (typeof value !== "object" || value === null) return value;
  const isPacked = (key: string) =>
    "packed" in value && value.packed !== undefined && ["weights", "deviations"].includes(key);
  const kept = Object.entries(value).filter(([key]) => !isPacked(key));
  return Object.fromEntries(
    kept.map(([key, inner]) => [key, encode(key === "triangle" ? lowerOf(inner as Float64Array) : inner)]),
  );
}

/** `plugins` names the priors and any family that must be supplied to open the fit again. */
export function toSaved(record: FitRecord, plugins: string[]): object {
  return {
    format: FORMAT,
    version: FORMAT_VERSION,
    plugins,
    ...record,
    design: withoutSpans(record.design),
    posterior: encode(record.posterior),
  };
}

function damaged(fault: string): never {
  fail("damaged-fit", `This saved fit is damaged: ${fault}.`, undefined, "Fit the model and save it again.");
}

export function fromSaved(input: unknown): FitRecord {
  let parsed = input;
  try {
    if (typeof input === "string") parsed = JSON.parse(input.replace(/^\ufeff/, ""));
  } catch {
    if ((input as string).slice(0, 100).includes(FORMAT)) damaged("it is cut short, or is not valid JSON");
  }
  if (!v.is(v.object({ format: v.literal(FORMAT), version: fromOne }), parsed)) {
    fail(
      "not-a-fit",
      "This is not a saved fit.",
      undefined,
      "Make one with JSON.stringify(result). A summary cannot be loaded.",
    );
  }
  if (parsed.version > FORMAT_VERSION) {
    const message = `This fit is in format ${parsed.version}, and this halfline reads formats up to ${FORMAT_VERSION}.`;
    fail("newer-format", message, undefined, "Upgrade to a newer version of halfline.");
  }
  let result: v.SafeParseResult<typeof saved>;
  try {
    const current = MIGRATIONS.slice(parsed.version - 1).reduce<unknown>((fit, migrate) => migrate(fit), parsed);
    result = v.safeParse(saved, current, { abortEarly: true });
  } catch {
    damaged("its draws or expressions cannot be decoded");
  }
  if (!result.success) damaged(`${v.getDotPath(result.issues[0])} is missing or wrong`);
  if (!isWhole(result.output.design, result.output.posterior)) damaged("its parts do not match each other");
  return result.output;
}
