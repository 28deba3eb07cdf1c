// One routine from its request to its report, as in emc_gaze/calibration/routines/job.py. It makes a profile, and changes none.

import type { Screen } from "./maths/geometry.js";
import { fitAsLabelled, fitProfile, type Profile } from "./maths/profile.js";
import { job as PY, ROUTINES, ROUTINES_WITH_HEAD_MOTION } from "./python.js";
import { calibrationReport, type Report, validationReport } from "./report.js";
import { Runner, type Step, type Take } from "./runner.js";

export type Routine = keyof typeof ROUTINES;

/** As web/screens/stage.js makes it. "redo" repeats the bad targets of the last report. */
export interface Request {
  routine: Routine | "redo";
  head_motion?: boolean;
  screen: Screen;
}

export interface Outcome {
  report: Report;
  profile: Profile;
  takes: Take[];
}

export class Job {
  readonly runner: Runner;
  #kind: Report["kind"];
  #screen: Screen;
  #kept: Take[] = [];

  constructor(request: Request, private inUse: Profile | null, last: Outcome | null, timeScale: number, nowS: number) {
    const { routine, screen } = request;
    this.#kind = routine === "validate" ? "validation" : routine === "touch_up" ? routine : "calibration";
    this.#screen = this.#kind === "calibration" && routine !== "redo" ? screen : screenOf(inUse, screen);
    let steps: Step[];
    if (routine === "redo") {
      if (!last || last.profile.samples !== inUse?.samples) throw new Error("There is nothing to redo.");
      [this.#kind, this.#kept] = [last.report.kind, last.takes];
      const bad = last.report.targets.filter((target) => target.problem).map((target) => target.index);
      steps = last.takes.map((take) => take.step).filter((step) => bad.includes(step.index));
      // The first step's lead leaves time to read.
      steps = steps.map((step) => ({ ...step, lead_s: Math.max(step.lead_s, last.takes[0].step.lead_s) }));
    } else {
      const planned: Step[] = (request.head_motion ? { ...ROUTINES, ...ROUTINES_WITH_HEAD_MOTION } : ROUTINES)[routine];
      steps = planned.map((step) => ({ ...step, lead_s: step.lead_s * timeScale, duration_s: step.duration_s * timeScale }));
    }
    this.runner = new Runner(steps, nowS);
  }

  /** The outcome once the last step has ended, and null until then. */
  tick(nowS: number): Outcome | null {
    const { runner } = this;
    runner.tick(nowS);
    const missed = runner.takes.filter((take) => take.problem && take.step.task !== "follow");
    if (missed.length > runner.steps.filter((step) => step.task !== "follow").length / 3) {
      throw new Error(`Too many targets were missed. ${missed.at(-1)!.problem}`);
    }
    if (!runner.done) return null;
    const redone = (old: Take): Take => {
      const take = runner.takes.find(({ step }) => step.index === old.step.index);
      return take ? { ...take, attempts: old.attempts + 1 } : old;
    };
    return conclude(this.#kind, this.#kept.length ? this.#kept.map(redone) : runner.takes, this.#screen, this.inUse);
  }
}

export function conclude(kind: Report["kind"], takes: Take[], screen: Screen, inUse: Profile | null): Outcome {
  const samples = takes.flatMap((take) => take.samples);
  if (kind === "calibration" || !inUse) {
    const profile = fitProfile(screen, samples);
    return { report: calibrationReport(profile, takes), profile, takes };
  }
  const report = validationReport(inUse, takes);
  if (kind === "validation") return { report, profile: inUse, takes };
  const offset = `The gaze was ${report.accuracy_deg!.toFixed(1)}° off`;
  if (report.accuracy_deg! > PY.MAX_TOUCH_UP_DEG) throw new Error(`${offset}, too far for a touch-up. Try again, or calibrate anew.`);
  const profile = fitAsLabelled(screen, [...inUse.samples.filter((sample) => sample.phase !== kind), ...samples]);
  return { report: { ...report, kind, targets: [], notes: [`${offset}.`] }, profile, takes };
}

function screenOf(profile: Profile | null, shownOn: Screen): Screen {
  if (!profile) throw new Error("There is no calibration in use. Calibrate or load one first.");
  const { screen } = profile;
  if (Math.abs((shownOn.width_px / shownOn.height_px) * (screen.height_px / screen.width_px) - 1) > PY.SAME_SHAPE) {
    const [then, now] = [screen, shownOn].map((size) => `${size.width_px}×${size.height_px}`);
    throw new Error(`The calibration was made on ${then} pixels, and this screen has ${now}. Calibrate on this one.`);
  }
  return screen;
}
