import { tableOfNewRows } from "../compile/frame.ts";
import type { ReadingOptions } from "../data/column.ts";
import type { Data } from "../data/table.ts";
import type { ColumnUse } from "../ir/design.ts";
import { fail, quote } from "../ir/diagnostics.ts";
import { namesIn } from "../ir/model.ts";
import { evenlySpaced } from "../math/statistics.ts";
import { type Bands, bandsFrom, gridOf } from "./bands.ts";
import { averageContrast, Contrast, refuse } from "./contrast.ts";
import { type Estimate, estimateFrom } from "./estimate.ts";
import { extremesAlong, unwrapped } from "./extremes.ts";
import type { Fitted } from "./fitted.ts";
import { checkLevel } from "./predict.ts";
import type { FittedRows } from "./record.ts";
import {
  type Cell,
  type Changes,
  columnNamed,
  interacts,
  isOnlyLinear,
  movesInSteps,
  numberOf,
  scenario,
  type Setting,
  shown,
} from "./scenario.ts";

export interface QuestionOptions {
  level?: number;
  /** The response's scale unless the link's is asked for. */
  scale?: "response" | "link";
  /** Values for other columns, which are otherwise typical ones. */
  given?: Setting;
}

export interface EffectOptions extends QuestionOptions, ReadingOptions {
  /** Left out, each row's own value. */
  from?: Cell;
  to?: Cell;
  /** A change to add, in place of `to`. With neither, it is 1, and a column that runs from 0 to 1 starts from 0. */
  by?: number;
  /** The rows to average over: the fitted ones unless given. A loaded fit has none. */
  data?: Data;
}

export interface DifferenceOptions extends QuestionOptions {
  from: Setting;
  to: Setting;
}

/** An estimate at each of several values of a column. */
export interface Profile extends Bands {
  x: (number | string)[];
}

/** Where the expected response is highest. For a column of dates, all but `sd` are dates. */
export interface Peak extends Record<"mean" | "lower" | "upper", number | string> {
  sd: number;
  height: Estimate;
  /** The probability that it is at an end of the fitted range. */
  atEdge: number;
}

const PEAK_POINTS = 201;

/** Answers questions about a fit from its draws. */
export class Questions {
  constructor(
    private readonly fitted: Fitted,
    private readonly fittedRows?: FittedRows,
  ) {}

  private get design() {
    return this.fitted.record.design;
  }

  private transform({ scale }: QuestionOptions) {
    return this.fitted.toResponse(scale);
  }

  private level({ level = this.fitted.record.level }: QuestionOptions): number {
    return checkLevel(level);
  }

  private continuous(name: string): ColumnUse & { range: [number, number] } {
    const column = columnNamed(this.design, name);
    if (column.range && column.kind !== "boolean") return { ...column, range: column.range };
    fail(
      "value",
      `${quote(column.name)} holds groups, and this question needs a number or a date.`,
      undefined,
      "Ask for an effect or a difference.",
    );
  }

  /** The curves in a column alone that apply under any of some settings. */
  private curvesIn(name: string, settings: readonly Changes[]): number[] {
    const frames = settings.map((setting) => scenario(this.design, 1, setting));
    return this.design.curves.flatMap(({ inputs: [input, other], by }, i) =>
      !other &&
      input.kind === "name" &&
      input.name === name &&
      (!by || frames.some((frame) => this.fitted.weightOf(frame, i, 0) !== 0))
        ? [i]
        : [],
    );
  }

  /** Values of a column that show the finest of its curves well, where the settings' groups have data. */
  private grid({ name, range }: ColumnUse & { range: [number, number] }, settings: readonly Changes[]): number[] {
    const { design, posterior } = this.fitted.record;
    const curves = this.curvesIn(name, settings);
    const ranges = curves.map((i) => design.curves[i].range[0]);
    const shared = { min: Math.max(...ranges.map(({ min }) => min)), max: Math.min(...ranges.map(({ max }) => max)) };
    const grids = curves.map((i) =>
      gridOf(
        { ...design.curves[i], range: shared.min < shared.max ? [shared] : design.curves[i].domain },
        posterior.edf[i],
      ),
    );
    const reach = (grid: number[]) => grid[grid.length - 1];
    return grids.sort((a, b) => reach(b) - reach(a) || b.length - a.length)[0] ?? evenlySpaced(...range, 101);
  }

  private contrast(
    rows: number,
    first: Changes,
    second: Changes,
    options: QuestionOptions,
  ): (row: number) => Float64Array {
    const [before, after] = [first, second].map((changes) =>
      scenario(this.design, rows, { ...options.given, ...changes }),
    );
    const contrast = new Contrast(this.fitted, [before, after], this.transform(options), true);
    return (row) => {
      const draws = contrast.at(row);
      return typeof draws === "string" ? refuse(draws) : draws;
    };
  }

  private profile(
    column: ColumnUse,
    x: Float64Array,
    drawsAt: (row: number) => Float64Array,
    options: QuestionOptions,
  ): Profile {
    return {
      x: Array.from(x, (value) => shown(column, value)),
      ...bandsFrom(x.length, drawsAt, this.fitted, this.level(options)),
    };
  }

  private estimate(draws: Float64Array, options: QuestionOptions): Estimate {
    return this.fitted.summariser(this.level(options))(draws);
  }

  private pointsAlong(name: string, at: Cell | readonly Cell[] | undefined, settings: readonly Changes[]) {
    const column = this.continuous(name);
    return {
      column,
      x: Float64Array.from(
        at === undefined ? this.grid(column, settings) : [at].flat().map((cell) => numberOf(column, cell)),
      ),
    };
  }

  slope(name: string, options: QuestionOptions & { at?: Cell | readonly Cell[] }): Estimate | Profile {
    const { column, x } = this.pointsAlong(name, options.at, [{ ...options.given }]);
    if (movesInSteps(this.design, column.name)) {
      fail(
        "value",
        `The model moves in steps as ${quote(column.name)} changes, so it has no slope there.`,
        undefined,
        "Ask for a difference.",
      );
    }
    const rough = this.design.curves.find(
      ({ inputs }, i) => this.fitted.curves[i].isRough && namesIn(inputs[0]).some((used) => used.name === column.name),
    );
    if (rough)
      fail(
        "value",
        `${rough.label} is too rough to have a slope.`,
        undefined,
        "Ask for a difference, or use a smoother prior.",
      );
    const [min, max] = column.range;
    const step = 1e-5 * (max - min || 1);
    // Within the fitted range, stay within it: some priors say nothing outside.
    const [below, above] = [
      x.map((at) => (at >= min ? Math.max(min, at - step) : at - step)),
      x.map((at) => (at <= max ? Math.min(max, at + step) : at + step)),
    ];
    const rise = this.contrast(x.length, { [column.name]: below }, { [column.name]: above }, options);
    const drawsAt = (row: number) => rise(row).map((value) => value / (above[row] - below[row]));
    return options.at === undefined || Array.isArray(options.at)
      ? this.profile(column, x, drawsAt, options)
      : this.estimate(drawsAt(0), options);
  }

  difference(options: DifferenceOptions & { along?: string; at?: Cell | readonly Cell[] }): Estimate | Profile {
    const { from, to, along, at } = options;
    if (typeof from !== "object" || typeof to !== "object") {
      fail("value", "A difference needs two settings.", undefined, "Give, say, { from: { x: 1 }, to: { x: 2 } }.");
    }
    if (along === undefined) {
      if (at !== undefined) fail("value", "at needs along, to say which column its values belong to.");
      return this.estimate(this.contrast(1, from, to, options)(0), options);
    }
    const { column, x } = this.pointsAlong(
      along,
      at,
      [from, to].map((setting) => ({ ...options.given, ...setting })),
    );
    if ([from, to].some((setting) => Object.hasOwn(setting, column.name))) {
      fail("value", `${quote(column.name)} cannot be both set and the column to go along.`);
    }
    const [first, second] = [from, to].map((setting) => ({ ...setting, [column.name]: x }));
    return this.profile(column, x, this.contrast(x.length, first, second, options), options);
  }

  effect(name: string, options: EffectOptions): Estimate {
    const { design } = this;
    const column = columnNamed(design, name);
    const isBinary = options.by === undefined && column.range?.join() === "0,1";
    const { from = isBinary && options.to === undefined ? 0 : undefined, to, by = 1 } = options;
    if (to !== undefined && options.by !== undefined) fail("value", "Give to or by, not both.");
    if (to === undefined && column.kind === "text")
      fail("value", `${quote(column.name)} holds labels, so its effect needs from and to.`);

    const transform = this.transform(options);
    const needsRows =
      transform !== undefined ||
      interacts(design, column.name) ||
      (from === undefined && !(to === undefined && isOnlyLinear(design, column.name)));
    const source = options.data
      ? { table: tableOfNewRows(options.data, options), dropped: undefined }
      : this.fittedRows;
    if (needsRows && !source) {
      fail(
        "needs-data",
        `The effect of ${quote(column.name)} differs between rows, and a saved fit holds none.`,
        undefined,
        "Give the rows to average over, with --data or the data option.",
      );
    }
    const table = needsRows ? source?.table : undefined;
    const rows = table?.rows ?? 1;
    if (rows === 0) fail("no-rows", "The data have no rows to average over.");
    const start = () =>
      from !== undefined
        ? new Float64Array(rows).fill(numberOf(column, from))
        : (table?.column(column.name, column.kind).values ?? Float64Array.of(Number(column.typical)));
    const frames = [from, to ?? start().map((value) => value + by)].map((value) =>
      scenario(design, rows, { ...options.given, ...(value !== undefined && { [column.name]: value }) }, table),
    );
    return this.estimate(
      averageContrast(this.fitted, [frames[0], frames[1]], transform, table && source?.dropped),
      options,
    );
  }

  peak(name: string, options: QuestionOptions & { lowest?: boolean }): Peak {
    const { fitted } = this;
    const column = this.continuous(name);
    const settings = [{ ...options.given }];
    const coarse = this.grid(column, settings);
    // Over exactly one period the ends meet, so the range has no edge.
    const periods = this.curvesIn(column.name, settings).map((i) => this.design.curves[i].period ?? Infinity);
    const period = Math.max(...periods);
    const isCircle =
      periods.length > 0 && period <= column.range[1] - column.range[0] + 0.1 * period && period < Infinity;
    const end = isCircle ? coarse[0] + period : coarse[coarse.length - 1];
    const x = Float64Array.from(evenlySpaced(coarse[0], end, Math.max(PEAK_POINTS, coarse.length)));
    const frame = scenario(this.design, x.length, { ...options.given, [column.name]: x });
    const { places, heights, atEdge } = extremesAlong(fitted, frame, x, options.lowest ? -1 : 1);
    const place = estimateFrom(isCircle ? unwrapped(places, x[0], period) : places, this.level(options));
    const transform = this.transform(options) ?? ((value: number) => value);
    return {
      mean: shown(column, place.mean),
      sd: place.sd,
      lower: shown(column, place.lower),
      upper: shown(column, place.upper),
      height: estimateFrom(heights.map(transform), this.level(options)),
      atEdge: isCircle ? 0 : atEdge,
    };
  }
}
