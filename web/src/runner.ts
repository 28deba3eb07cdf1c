// Takes a person through the steps of emc_gaze/calibration/routines/plans.py. It never waits: frames and a clock drive it.

import type { ReadSample, Seen } from "./maths/features.js";
import { clamp, distance, median, mix, scale, sub, type Vec } from "./maths/matrix.js";
import { collection, REASONS, runner as PY, SETTINGS } from "./python.js";
import { STALL_S } from "./status.js";

export interface Step {
  /** rest, measure, follow or move_head. */
  task: string;
  phase: string;
  name: string;
  point: Vec;
  end: Vec | null;
  instruction: string;
  index: number;
  lead_s: number;
  duration_s: number;
  max_samples: number | null;
}

/** What one step gave. */
export interface Take {
  step: Step;
  samples: ReadSample[];
  lost: number;
  problem: string;
  attempts: number;
}

/** What to show now, as web/screens/target.js reads it. */
export interface Cue {
  step: number;
  step_count: number;
  task: string;
  point: Vec;
  velocity_per_s: Vec;
  progress: number;
  collecting: boolean;
  instruction: string;
  obstacle: string;
}

// A slow device gets this many frames for a target, however long they take.
const FAIR_FRAMES = 3 * SETTINGS.samples_per_target;
const GIVE_UP_S = 15;
const NO_FRAMES = "The camera has stopped sending frames.";

function pointAt({ point, end }: Step, progress: number): Vec {
  const share = clamp(progress, 0, 1);
  return mix(point, end ?? point, share * share * (3 - 2 * share));
}

/** A step that gives nothing is noted and passed over. Only a face that stays away throws. */
export class Runner {
  /** The last is that of the step under way. */
  readonly takes: Take[] = [];
  done = false;
  #opensS = 0;
  #frames = 0;
  #obstacle = "";
  #fedS: number;
  #seenS: number;

  constructor(readonly steps: Step[], nowS: number) {
    this.#fedS = this.#seenS = nowS;
    this.#begin(nowS);
  }

  get #take(): Take {
    return this.takes.at(-1)!;
  }

  cue(nowS: number): Cue {
    const { step } = this.#take;
    const progress = this.#progress(nowS);
    const moved = sub(pointAt(step, progress + PY.VELOCITY_STEP), pointAt(step, progress));
    return {
      step: this.takes.length - 1,
      step_count: this.steps.length,
      task: step.task,
      point: pointAt(step, progress),
      velocity_per_s: scale(moved, step.end ? 1 / (PY.VELOCITY_STEP * step.duration_s) : 0),
      progress: clamp(progress, 0, 1),
      collecting: nowS >= this.#opensS - this.#settleS,
      instruction: step.instruction,
      obstacle: nowS - this.#fedS > STALL_S ? NO_FRAMES : this.#obstacle,
    };
  }

  /** Offers a frame that was taken at `stampS`, or null and why for one without the person. */
  feed(seen: Seen | null, stampS: number, absence = "Your face is not in view."): void {
    if (this.done) return;
    const take = this.#take;
    const { task, phase, index, max_samples: most } = take.step;
    this.#fedS = stampS;
    if (seen) this.#seenS = stampS;
    this.#obstacle = seen ? REASONS[seen.reason] : absence;
    if (stampS < this.#opensS) return;
    this.#frames++;
    if (seen?.reason !== "OK") {
      if (task === "rest") take.samples = [];
      else take.lost++;
    } else if (task === "rest" || !most || take.samples.length < Math.min(this.#progress(stampS), 1) * most - 0.5) {
      const point = pointAt(take.step, this.#progress(stampS - PY.PURSUIT_LAG_S));
      // Each pursuit frame is a target of its own, or a head that follows the dot would pass for head motion.
      const own = task === "follow" ? PY.PURSUIT_INDICES * (index + 1) + take.samples.length : index;
      take.samples.push({ ...seen, point, phase, index: own });
      if (task === "rest") take.samples = take.samples.slice(-SETTINGS.samples_per_target);
    }
  }

  /** Moves on when the step is over. */
  tick(nowS: number): void {
    const take = this.#take;
    const { task, lead_s: leadS, duration_s: durationS } = take.step;
    const timeoutS = SETTINGS.collect_timeout_s;
    if (nowS - this.#fedS > GIVE_UP_S) throw new Error(NO_FRAMES);
    if (this.#fedS - this.#seenS > timeoutS + leadS) {
      throw new Error(`Your face was not seen for ${timeoutS} s. ${this.#obstacle}`);
    }
    const overtimeS = nowS - this.#opensS - durationS;
    const enough = take.samples.length >= SETTINGS.samples_per_target && (task !== "rest" || isSteady(take.samples));
    if (overtimeS < 0 || !(enough || task === "follow" || (overtimeS > timeoutS && this.#frames >= FAIR_FRAMES))) return;
    if (task === "rest" && !enough) take.samples = [];
    if (!take.samples.length) take.problem = this.#obstacle || "The eyes did not come to rest.";
    this.done = this.takes.length === this.steps.length;
    if (!this.done) this.#begin(nowS);
  }

  /** The time that the eyes get to reach a target. */
  get #settleS(): number {
    return ["rest", "measure"].includes(this.#take.step.task) ? SETTINGS.settle_s : 0;
  }

  #begin(nowS: number): void {
    const step = this.steps[this.takes.length];
    this.takes.push({ step, samples: [], lost: 0, problem: "", attempts: 1 });
    this.#opensS = nowS + step.lead_s + this.#settleS;
    this.#frames = 0;
  }

  #progress(nowS: number): number {
    const { step, samples } = this.#take;
    return step.task === "rest" ? samples.length / SETTINGS.samples_per_target : (nowS - this.#opensS) / step.duration_s;
  }
}

function isSteady(samples: ReadSample[]): boolean {
  const readings = samples.map((sample) => sample.fine ?? sample.coarse);
  const middleRad = median(readings.map((reading) => reading.anglesRad));
  const limitRad = Math.max(collection.STEADY_RAD, readings.at(-1)!.spreadRad[1]);
  return readings.every((reading) => distance(reading.anglesRad, middleRad) < limitRad);
}
