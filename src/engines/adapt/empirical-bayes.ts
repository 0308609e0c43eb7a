import type { Warning } from "../../ir/diagnostics.ts";
import { printNumber } from "../../ir/print.ts";
import type { Block } from "../blocks/block.ts";
import type { State } from "../blocks/state.ts";
import type { Work } from "../work.ts";
import { Axis, fixedAt } from "../hyperparameters/axis.ts";
import { climb } from "../hyperparameters/scan.ts";
import type { Space } from "../hyperparameters/space.ts";
import { FOR_SAMPLING, type Precision, HyperGrid, type GridPoint } from "../hyperparameters/grid.ts";

const ROUGHLY: Precision = { ...FOR_SAMPLING, gain: 1e-3, maximising: true };
const CLOSELY: Precision = { ...ROUGHLY, omission: 1e-5, gain: 1e-6 };
const FINEST_STEP = 2 ** -8;
const MOST_ROUNDS = 30;
/** A fall in log likelihood smaller than this, for a doubling or halving, says nothing about the value. */
const FLAT = 0.05;

/** The best few local maxima of a scan. */
function summits(grid: HyperGrid): GridPoint[] {
  const [axis = 0] = grid.freeAxes;
  const formOf = ({ position }: GridPoint) => position[grid.spacing.length] ?? 0;
  const line = [...grid.visits.values()].sort((a, b) => formOf(a) - formOf(b) || a.position[axis] - b.position[axis]);
  const isBelow = (point: GridPoint, other?: GridPoint) =>
    other && formOf(other) === formOf(point) && other.score > point.score;
  return line
    .filter(
      (point, i) => point.score > grid.best.score - 3 && !isBelow(point, line[i - 1]) && !isBelow(point, line[i + 1]),
    )
    .sort((a, b) => b.score - a.score)
    .slice(0, 3);
}

interface Maximised {
  spaces: Space[];
  warnings: Warning[];
}

function flatWarning(name: string, value: number): Warning {
  const message = `The marginal likelihood is nearly flat in ${name}: half or twice ${printNumber(value)} fits as well.`;
  return { code: "eb-flat", message, suggestion: "Leave out eb to average over its values." };
}

/** Fixes a curve's `eb` parameters at a grid's best, and says where that best means little. */
function fixAtBest(space: Space, grid: HyperGrid, block: Block, state: State): Maximised {
  const warnings: Warning[] = [];
  const { best } = grid;
  const flatAxes = grid.freeAxes.filter((axis) =>
    [Math.LN2, -Math.LN2].some((step) => grid.neighbour(best, axis, step).score > best.score - FLAT),
  );
  grid.settle(best);
  const amplitude = space.amplitudes[0];
  const own = state.amplitudes[space.curve];
  if (amplitude.hyper.step === "eb") {
    const top = block.logMarginal(state);
    const value = own[0];
    own[0] = 0;
    if (block.logMarginal(state) < top - 1e-4) own[0] = value;
    else {
      const message = `The marginal likelihood is highest at ${amplitude.hyper.name} = 0, which allows the term no freedom.`;
      warnings.push({ code: "eb-zero", message, suggestion: "Leave out eb to average over its values." });
    }
    block.draw(state);
  }
  const values = [...own, ...best.solver.shape];
  const axes = space.hypers.map((hyper, i) => {
    if (hyper.step !== "eb") return new Axis(hyper);
    if (flatAxes.includes(i - own.length) && values[0] > 0) warnings.push(flatWarning(hyper.name, values[i]));
    return new Axis(fixedAt(hyper, values[i]));
  });
  return { spaces: [space.with(space.noise, axes)], warnings };
}

/**
 * Maximises the marginal likelihood over σ² and every free hyperparameter, one curve at a time until none gains.
 * Those that are to be sampled bring their priors. `joint` holds all the curves.
 */
export function* maximiseEvidence(
  spaces: readonly Space[],
  joint: Block,
  state: State,
  rows: number,
  scan: (grid: HyperGrid) => Work<void>,
): Work<Maximised> {
  const flat = spaces.map((space) =>
    space.with(
      space.noise && new Axis(space.noise.hyper, true),
      space.hypers.map((hyper) => new Axis(hyper, hyper.step === "eb")),
    ),
  );
  const grids: HyperGrid[] = [];
  for (let round = 0, gained = Infinity; gained > 1e-4 && round < MOST_ROUNDS; round++) {
    const before = joint.logMarginal(state);
    for (const space of flat) {
      let starts: GridPoint[] = [grids[space.curve]?.best];
      if (round < 2) {
        const rough = new HyperGrid(space, joint, state, rows, ROUGHLY);
        yield* scan(rough);
        starts = summits(rough);
      }
      const grid = (grids[space.curve] = new HyperGrid(space, joint, state, rows, CLOSELY));
      for (const start of starts) yield* climb(grid, start, round < 2 ? grid.spacing[0] : 1 / 16, FINEST_STEP);
      grid.settle();
    }
    gained = spaces.length > 1 ? Math.abs(joint.logMarginal(state) - before) : 0;
  }
  const fixed = spaces.map((space) => fixAtBest(space, grids[space.curve], joint, state));
  return { spaces: fixed.flatMap((own) => own.spaces), warnings: fixed.flatMap((own) => own.warnings) };
}
