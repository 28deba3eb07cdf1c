// The default smoothing, as in emc_gaze/filters. Here every reading is a new one.

import { clock, fixation as PY, SETTINGS, timing } from "../python.js";
import { FrameClock } from "./clock.js";
import { FallGuard } from "./falls.js";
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

class Guesses {
  #stepsRad: Vec;
  #guesses: Guess[];
  #last: Vec;
  #estimate: Vec;
  #answer: Vec;
  #lastStepS = Infinity;

  /** `before` filtered the same face, and knows how noisy it is. */
  constructor(first: Vec, before: Guesses | null) {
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

    const settled = dot(votes, kept.map(({ ageS }) => ageS)) / PY.SETTLING_S;
    const slack = (PY.SLACK * caution * settled) ** 2 * noise;
    const apart = apartRad(this.#answer, this.#estimate) ** 2;
    if (apart > slack) this.#answer = mix(this.#estimate, this.#answer, slack / apart);
    return this.#answer;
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

/** Ray and point are averaged with the same weights, so that they stay in step. */
class FixationFilter {
  #guesses: Guesses;

  constructor(public last: Gaze) {
    this.#guesses = new Guesses(measurement(last), null);
  }

  update(gaze: Gaze, stepS: number): void {
    if (!gaze.point !== !this.last.point) {
      [this.last, this.#guesses] = [gaze, new Guesses(measurement(gaze), this.#guesses)];
      return;
    }
    const estimate = this.#guesses.update(measurement(gaze), stepS);
    this.last = {
      ...gaze,
      point: gaze.point && estimate.slice(3),
      originM: mix(this.last.originM, gaze.originM, 1 / (1 + 1 / (2 * Math.PI * PY.ORIGIN_CUTOFF_HZ * stepS))),
      direction: unit(estimate.slice(0, 3)),
    };
  }
}

const aimedAs = (gaze: Gaze, { point, direction }: Gaze): Gaze => ({ ...gaze, point, direction });

interface State {
  filter: FixationFilter;
  guard: FallGuard;
  /** Since the last valid gaze. */
  ageS: number;
}

/** Invalid frames never enter the filter, nor do those of falling lids. */
export class Smoother {
  #clock = new FrameClock();
  /** By face id, as a face that was out of sight for a moment carries on. */
  #states = new Map<number, State>();

  update(gaze: Gaze): Gaze {
    const stepS = this.#clock.stepS(gaze.stampS);
    // A slow camera's frames are all older than a blink, and must still be smoothed.
    const oldestS = Math.max(timing.LONGEST_BLINK_S, stepS ?? 0);
    for (const [faceId, each] of this.#states) {
      each.ageS += stepS ?? Infinity;
      if (each.ageS > oldestS) this.#states.delete(faceId);
    }
    const state = this.#states.get(gaze.faceId);
    if (!gaze.valid) {
      if (!state) return gaze;
      state.ageS += state.guard.loseSight();
      return gaze.reason === "BLINK" || gaze.reason === "EYES_HIDDEN" ? aimedAs(gaze, state.filter.last) : gaze;
    }
    if (state?.filter.last.calibrated !== gaze.calibrated) {
      this.#states.set(gaze.faceId, { filter: new FixationFilter(gaze), guard: new FallGuard(), ageS: 0 });
      return gaze;
    }
    const { filter, guard } = state;
    const sure = guard.passed(gaze, state.ageS, filter.last);
    state.ageS = 0;
    for (const [each, sinceS] of sure) filter.update(each, sinceS);
    return sure.length ? filter.last : aimedAs(gaze, filter.last);
  }
}
