import { bind, type Bound } from "../compile/bind.ts";
import { outlinePlan } from "../compile/outline.ts";
import { isUsualCoefficient } from "../compile/resolve/products.ts";
import { resolveSpec, type Spec } from "../compile/resolve/spec.ts";
import { type Data, REMOTE, Table } from "../data/table.ts";
import type { Remote } from "../engines/statistics/sums.ts";
import { awaited, type Work } from "../engines/work.ts";
import { parse } from "../dsl/parse.ts";
import type { ColumnUse, Guesses, Plan, RowCount } from "../ir/design.ts";
import { Faults, type Warning, withSource } from "../ir/diagnostics.ts";
import { type Model } from "../ir/model.ts";
import { printModel } from "../ir/print.ts";
import { Fit } from "../results/fit.ts";
import { fromSaved } from "../results/saved/format.ts";
import { type FitOptions, overridesFrom, type PluginOptions, libraryFrom } from "./options.ts";
import { pace } from "./pace.ts";
import { sample } from "./sample.ts";

/** What a model would do, without doing it. */
export interface Check {
  /** The model, printed back. */
  model: string;
  plan: Plan;
  rows?: RowCount;
  columns?: Pick<ColumnUse, "name" | "kind" | "reading">[];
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
  readonly ir: Model;

  constructor(
    readonly text: string,
    private readonly options: FitOptions = {},
  ) {
    this.ir = parse(text);
  }

  #resolve(options: FitOptions, faults: Faults, table?: Table): Spec {
    // A name that is usual for a coefficient stays one, even beside a column with its capital.
    const isColumn =
      table && ((name: string) => (isUsualCoefficient(name) ? table.spelling(name) === name : table.has(name)));
    const spec = resolveSpec(this.ir, { ...libraryFrom(options), overrides: overridesFrom(options), isColumn }, faults);
    faults.throwIfAny();
    return spec;
  }

  /** @internal */
  bind(data: Data, given: FitOptions, excluded?: Uint8Array): { spec: Spec; bound: Bound; options: FitOptions } {
    const options = { ...this.options, ...given };
    const table = new Table(data, options);
    return withSource(this.text, (faults) => {
      const spec = this.#resolve(options, faults, table);
      return { spec, bound: bind(spec, table, faults, excluded), options };
    });
  }

  check(data?: Data, options: FitOptions = {}): Check {
    const model = printModel(this.ir);
    if (!data) {
      const spec = withSource(this.text, (faults) => this.#resolve({ ...this.options, ...options }, faults));
      return { model, plan: outlinePlan(spec), warnings: spec.warnings };
    }
    const { plan, rows, design, warnings } = this.bind(data, options).bound;
    return {
      model,
      plan,
      rows,
      columns: design.columns.map(({ name, kind, reading }) => ({ name, kind, reading })),
      guessed: design.guessed,
      warnings,
    };
  }

  *#fitRemote(data: RemoteData, options: FitOptions): Work<Fit> {
    const faults = new Faults(this.text);
    const binding = data[REMOTE]((names) => this.#resolve(options, faults, names), options, faults);
    const framed = (error: unknown) =>
      withSource<never>(this.text, () => {
        throw error;
      });
    const { spec, bound, remoteOf } = yield* awaited(binding.catch(framed));
    return (yield* sample(this.text, bound, spec.settings, options, remoteOf)).fit;
  }

  async fit(data: Data, options: FitOptions = {}): Promise<Fit> {
    const all = { ...this.options, ...options };
    if (REMOTE in Object(data)) return pace(this.#fitRemote(data as RemoteData, all), all);
    const { spec, bound, options: merged } = this.bind(data, options);
    return (await pace(sample(this.text, bound, spec.settings, merged), merged)).fit;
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

export async function fit(model: string | CompiledModel, data: Data, options: FitOptions = {}): Promise<Fit> {
  return (model instanceof CompiledModel ? model : new CompiledModel(model, options)).fit(data, options);
}

/** Opens a saved fit, as JSON text or parsed. It runs no code from the file. */
export function load(saved: string | object, options: PluginOptions = {}): Fit {
  return new Fit(fromSaved(saved instanceof Fit ? saved.toJSON() : saved), libraryFrom(options));
}
