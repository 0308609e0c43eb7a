// A model with its options, as plain values that any thread can bind to rows.
import { bind, type Bound } from "../compile/bind.ts";
import { isUsualCoefficient } from "../compile/resolve/products.ts";
import { resolveSpec, type Spec } from "../compile/resolve/spec.ts";
import type { Table } from "../data/table.ts";
import { type Faults, withSource } from "../ir/diagnostics.ts";
import type { Library } from "../ir/library.ts";
import type { Assignment, Model } from "../ir/model.ts";
import { printModel } from "../ir/print.ts";

export interface FitRequest {
  text: string;
  model: Model;
  overrides: Assignment[];
}

export function resolve({ model, overrides }: FitRequest, library: Library, faults: Faults, table?: Table): Spec {
  // A name that is usual for a coefficient stays one, even beside a column with its capital.
  const isColumn =
    table && ((name: string) => (isUsualCoefficient(name) ? table.spelling(name) === name : table.has(name)));
  const spec = resolveSpec(model, { ...library, overrides, isColumn }, faults);
  faults.throwIfAny();
  return spec;
}

/** Options that change what is fitted, and not only how long it is sampled. */
const OF_MODEL = ["family", "weights", "method", "timezone"];

/** The model as it was written or, where options changed it, printed with them. */
export function fittedText({ text, model, overrides }: FitRequest): string {
  const changes = overrides.filter(({ name }) => OF_MODEL.includes(name));
  const kept = model.settings.filter(({ name }) => !changes.some((change) => change.name === name));
  return changes.length > 0 ? printModel({ ...model, settings: [...kept, ...changes] }) : text;
}

export interface Binding {
  request: FitRequest;
  library: Library;
  spec: Spec;
  bound: Bound;
}

export function bindTo(request: FitRequest, library: Library, table: Table, excluded?: Uint8Array): Binding {
  return withSource(request.text, (faults) => {
    const spec = resolve(request, library, faults, table);
    return { request, library, spec, bound: bind(spec, table, faults, excluded) };
  });
}
