// The default smoothing, as in emc_gaze/filters. Here every reading is a new one.

import { clock, fixation as PY, SETTINGS, smoother as smoothing } from "../python.js";
import type { Gaze } from "./gaze.js";
import { combine, degrees, distance, dot, mix, quantile, scale, total, unit, type Vec } from "./matrix.js";

/** One guess at when the fixation began. */
interface Guess {
  mean: Vec;
  variance: number;
  weight: number;
  ageS: number;
}

const apartRad = (a: Vec, b: Vec): number => distance(a.slice(0, 3), b.slice(0, 3));
const shares = (values: Vec): Vec => scale(values, 1 / total(values));
const measurement = ({ direction, point }: Gaze): Vec => [...direction, ...(point ?? [])];

class FixationFilter {
  #stepsRad: Vec;
  #guesses: Guess[];
  #last: Vec;
  #estimate: Vec;
  #answer: Vec;
  #lastStepS = Infinity;
  #fallingS = 0;
  #beforeFall: [Guess[], Vec] | null = null;

  /** `before` filtered the same face, and knows how noisy it is. */
  constructor(first: Vec, before: FixationFilter | null) {
    this.#stepsRad = before ? before.#stepsRad : [PY.FIRST_STEP_RAD];
    this.#last = this.#estimate = this.#answer = first;
    this.#guesses = [{ mean: first, variance: this.#noiseVariance(1), weight: 1, ageS: clock.NOMINAL_STEP_S }];
  }

  update(measured: Vec, stepS: number): Vec {
    const frameS = Math.min(stepS, this.#lastStepS);
    const caution = clock.NOMINAL_STEP_S / Math.max(frameS, clock.NOMINAL_STEP_S);
    const noise = this.#noiseVariance(caution);
    this.#stepsRad = [...this.#stepsRad, apartRad(measured, this.#last)].slice(-PY.NOISE_FRAMES);
    [this.#last, this.#lastStepS] = [measured, stepS];

    const before = this.#beforeFall ?? [this.#guesses, this.#estimate];
    const stays = Math.exp(-PY.SACCADES_HZ * frameS);
    const wander = (SETTINGS.fixation_drift_deg / degrees(1)) ** 2 * stepS;
    const older = this.#guesses.map(({ mean, variance, weight, ageS }) => ({
      mean,
      variance: variance + wander + (ageS ? 0 : (PY.IN_FLIGHT_RAD * caution) ** 2),
      weight: weight * stays,
      ageS: Math.min(ageS + stepS, PY.SETTLING_S),
    }));
    const kept = [...older, { mean: this.#estimate, variance: PY.SACCADE_RAD ** 2, weight: 1 - stays, ageS: 0 }]
      .map((guess) => updated(guess, measured, noise))
      .sort((a, b) => a.weight - b.weight)
      .slice(-PY.GUESSES);
    const weights = shares(kept.map(({ weight }) => weight));
    this.#guesses = kept.map((guess, index) => ({ ...guess, weight: weights[index] }));
    const votes = shares(weights.map((weight) => weight ** 2));
    this.#estimate = combine(votes, kept.map(({ mean }) => mean));

    const [acrossRad, downRad] = [0, 1].map((axis) => this.#estimate[axis] - this.#answer[axis]);
    this.#fallingS = downRad > Math.max(PY.FALL_RAD, PY.FALL_SLOPE * Math.abs(acrossRad)) ? this.#fallingS + stepS : 0;
    this.#beforeFall = this.#fallingS > 0 && this.#fallingS < PY.FALL_S ? before : null;
    if (this.#beforeFall) return this.#answer;

    const settled = dot(votes, kept.map(({ ageS }) => ageS)) / PY.SETTLING_S;
    const slack = (PY.SLACK * caution * settled) ** 2 * noise;
    const apart = apartRad(this.#answer, this.#estimate) ** 2;
    if (apart > slack) this.#answer = mix(this.#estimate, this.#answer, slack / apart);
    return this.#answer;
  }

  /** The eyes cannot be read now, so a fall that has just begun was the lids'. */
  loseSight(): void {
    if (this.#beforeFall) [this.#guesses, this.#estimate] = this.#beforeFall;
    [this.#beforeFall, this.#fallingS] = [null, 0];
  }

  #noiseVariance(caution: number): number {
    const noiseRad = PY.NOISE_PER_STEP * quantile(this.#stepsRad, 0.5);
    return Math.max(noiseRad * (1 + PY.NOISE_MARGIN * caution), PY.LEAST_NOISE_RAD) ** 2;
  }
}

function updated({ mean, variance, weight, ageS }: Guess, measured: Vec, noise: number): Guess {
  const spread = variance + noise;
  const gain = variance / spread;
  const likelihood = (1 + apartRad(measured, mean) ** 2 / spread / PY.TAIL_DEGREES) ** (-1 - PY.TAIL_DEGREES / 2) / spread;
  return { mean: mix(mean, measured, gain), variance: gain * noise, weight: weight * likelihood, ageS };
}

/** Invalid frames never enter the filter. */
export class Smoother {
  #last: Gaze | null = null;
  #filter: FixationFilter | null = null;
  #ageS = 0;

  update(gaze: Gaze, stepS: number): Gaze {
    const ageS = (this.#ageS += stepS);
    const last = ageS <= Math.max(smoothing.HOLD_S, stepS) ? this.#last : (this.#last = null);
    if (!gaze.valid) {
      this.#filter?.loseSight();
      const holds = last && (gaze.reason === "BLINK" || gaze.reason === "EYES_HIDDEN");
      return holds ? { ...gaze, point: last.point, direction: last.direction } : gaze;
    }
    this.#ageS = 0;
    const continues = last?.calibrated === gaze.calibrated;
    if (!last || !continues || !this.#filter || !gaze.point !== !last.point) {
      this.#filter = new FixationFilter(measurement(gaze), continues ? this.#filter : null);
      return (this.#last = gaze);
    }
    const estimate = this.#filter.update(measurement(gaze), ageS);
    return (this.#last = {
      ...gaze,
      point: gaze.point && estimate.slice(3),
      originM: mix(last.originM, gaze.originM, 1 / (1 + 1 / (2 * Math.PI * smoothing.ORIGIN_CUTOFF_HZ * ageS))),
      direction: unit(estimate.slice(0, 3)),
    });
  }
}
