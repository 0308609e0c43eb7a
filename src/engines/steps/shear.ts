import { pointAt, type Spread } from "../../math/mode.ts";
import type { RowLikelihood, RowValues } from "./row-likelihood.ts";

/**
 * Has the family's parameters ψ keep their distance from m(θ), a Newton step to their mode given the coefficients. The map
 * (θ, ψ) → (θ, ψ − m(θ)) has Jacobian 1, and a step in θ then moves almost as if ψ were integrated out.
 */
export class Shear {
  /** For each axis of ψ, its values an sd up and an sd down. */
  private readonly ends: Float64Array[][];
  /** How much the terms that are free of θ rise between those. */
  private readonly rises: number[];

  constructor(
    private readonly likelihood: RowLikelihood,
    private readonly conditional: Spread,
    present: RowValues,
  ) {
    const { sd } = conditional;
    const places = sd.map((own, axis) =>
      [own, -own].map((move) =>
        pointAt(
          conditional,
          sd.map((_, i) => (i === axis ? move : 0)),
        ),
      ),
    );
    this.ends = places.map((pair) => pair.map(() => present.parameters.slice()));
    this.rises = places.map((pair, axis) => {
      const [up, down] = pair.map((place, end) => {
        const at = { ...present, parameters: this.ends[axis][end] };
        return likelihood.logPosterior(at, place) - likelihood.kernel(at);
      });
      return up - down;
    });
  }

  #modeGiven({ predictors }: RowValues): number[] {
    const { likelihood, conditional, rises } = this;
    const moves = this.ends.map((pair, axis) => {
      const [up, down] = pair.map((parameters) => likelihood.kernel({ predictors, parameters }));
      return (conditional.sd[axis] * (rises[axis] + up - down)) / 2;
    });
    return pointAt(conditional, moves);
  }

  /** Sets ψ to m(θ), where the score in θ is nearly that of a path with ψ following. */
  centre(at: RowValues): void {
    this.likelihood.coordinates.write(at.parameters, this.#modeGiven(at));
  }

  /** Gives a proposal the present distance from m(θ), and returns what the log prior of ψ gains. */
  carry(present: RowValues, proposed: RowValues): number {
    const { coordinates } = this.likelihood;
    const [from, before] = [coordinates.read(present.parameters), this.#modeGiven(present)];
    const to = this.#modeGiven(proposed).map((mode, i) => from[i] + mode - before[i]);
    return coordinates.move(proposed.parameters, to) - coordinates.logPrior(from);
  }
}
