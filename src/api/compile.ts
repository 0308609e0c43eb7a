import { type Bound, needsOfSpec } from "../compile/bind.ts";
import { outlinePlan } from "../compile/outline.ts";
import type { Spec } from "../compile/resolve/spec.ts";
import { type Data, REMOTE, Table } from "../data/table.ts";
import { parse } from "../dsl/parse.ts";
import type { Remote } from "../engines/statistics/sums.ts";
import { awaited, type Work } from "../engines/work.ts";
import type { ColumnReading, Guesses, Plan, RowCount } from "../ir/design.ts";
import { fail, Faults, type Warning, withSource } from "../ir/diagnostics.ts";
import { type Model, possibleColumns } from "../ir/model.ts";
import { printModel } from "../ir/print.ts";
import type { Fit } from "../results/fit.ts";
import { libraryFrom } from "./library.ts";
import { type FitOptions, overridesFrom } from "./options.ts";
import { pace } from "./pace.ts";
import { type Binding, bindTo, type FitRequest, resolve } from "./request.ts";
import { sample } from "./sample.ts";
import { fitOffThread } from "./threads/off-thread.ts";
import { poolOf } from "./threads/pool.ts";

/** What a model would do, without doing it. */
export interface Check {
  /** The model, printed back. */
  model: string;
  plan: Plan;
  rows?: RowCount;
  columns?: ColumnReading[];
  guessed?: Guesses;
  warnings: Warning[];
}

/** @internal */
export interface RemoteData {
  /** `resolve` gives the spec, once the columns' names are known. */
  [REMOTE](
    resolve: (names: Table) => Spec,
    options: FitOptions,
    faults: Faults,
  ): Promise<{ spec: Spec; bound: Bound; remoteOf: (bound: Bound) => Remote }>;
}

/** A model that has been parsed and checked once, for any number of fits. */
export class CompiledModel {
  /** The model as plain JSON. */
  readonly ir: Model;
  readonly #options: FitOptions;

  /** @internal */
  constructor(
    readonly text: string,
    options: FitOptions = {},
  ) {
    [this.ir, this.#options] = [parse(text), options];
  }

  #requestOf(options: FitOptions): FitRequest {
    return { text: this.text, model: this.ir, overrides: overridesFrom(options) };
  }

  /** @internal */
  bind(data: Data, given: FitOptions, excluded?: Uint8Array): Binding & { options: FitOptions } {
    const options = { ...this.#options, ...given };
    return { ...bindTo(this.#requestOf(options), libraryFrom(options), new Table(data, options), excluded), options };
  }

  /** As the function `check` does. */
  check(data?: Data, given: FitOptions = {}): Check {
    const model = printModel(this.ir);
    const options = { ...this.#options, ...given };
    if (!data) {
      const spec = withSource(this.text, (faults) => resolve(this.#requestOf(options), libraryFrom(options), faults));
      return { model, plan: outlinePlan(spec), warnings: spec.warnings };
    }
    const { plan, rows, design, warnings } = this.bind(data, options).bound;
    const columns = design.columns.map(({ name, kind, reading }) => ({ name, kind, reading }));
    return { model, plan, rows, columns, guessed: design.guessed, warnings };
  }

  *#fitRemote(data: RemoteData, request: FitRequest, options: FitOptions): Work<Fit> {
    if (options.offThread) fail("value", "offThread cannot take a SQL table, whose query runs on the calling thread.");
    const faults = new Faults(this.text);
    const library = libraryFrom(options);
    const binding = data[REMOTE]((names) => resolve(request, library, faults, names), options, faults);
    const framed = (error: unknown) =>
      withSource<never>(this.text, () => {
        throw error;
      });
    const { remoteOf, ...bound } = yield* awaited(binding.catch(framed));
    return (yield* sample({ ...bound, request, library }, { remoteOf })).fit;
  }

  /** The columns are read one at a time, since many rows of them at once would hold up the event loop. */
  *#fitRows(data: Data, request: FitRequest, options: FitOptions): Work<Fit> {
    const table = new Table(data, options);
    const library = libraryFrom(options);
    const spec = withSource(this.text, (faults) => resolve(request, library, faults, table));
    const needs = needsOfSpec(spec).filter(({ column }) => table.has(column.name));
    for (const { column, asLabels } of needs) {
      yield void table.cells(column.name);
      // A fault is left for binding, which reports them all.
      if (!options.offThread)
        yield void new Faults().attempt(() => table.column(column.name, asLabels ? "text" : undefined));
    }
    if (options.offThread)
      return yield* fitOffThread(
        request,
        table,
        [...possibleColumns(this.ir), ...needs.map(({ column }) => column.name)],
        options,
      );
    return (yield* sample(bindTo(request, library, table), { poolOf: poolOf(options.workers) })).fit;
  }

  /** As the function `fit` does. */
  async fit(data: Data, given: FitOptions = {}): Promise<Fit> {
    const options = { ...this.#options, ...given };
    const request = this.#requestOf(options);
    return pace(
      REMOTE in Object(data)
        ? this.#fitRemote(data as RemoteData, request, options)
        : this.#fitRows(data, request, options),
      options,
    );
  }
}

/** Checks all that can be checked without data. It throws a `HalflineError` with every fault that it finds. */
export function compile(text: string, options?: FitOptions): CompiledModel {
  const model = new CompiledModel(text, options);
  model.check();
  return model;
}

/** Parses and compiles a model without fitting it. With data, every default prior is resolved to numbers. */
export function check(text: string, data?: Data, options?: FitOptions): Check {
  return new CompiledModel(text, options).check(data);
}

/** Fits a model to data. It rejects with a `HalflineError` if either has a fault. */
export async function fit(model: string | CompiledModel, data: Data, options: FitOptions = {}): Promise<Fit> {
  return (model instanceof CompiledModel ? model : new CompiledModel(model, options)).fit(data, options);
}
