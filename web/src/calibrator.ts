// The profile in use, and all that changes it: routines, clicks and saved profiles.

import type { Inference } from "./inference.js";
import { Job, type Outcome, type Request } from "./job.js";
import { Clicks } from "./maths/clicks.js";
import type { Seen } from "./maths/features.js";
import type { Vec } from "./maths/matrix.js";
import { fitAsLabelled, type Profile } from "./maths/profile.js";
import { calibrator, conductor } from "./python.js";
import type { Report } from "./report.js";
import type { Cue } from "./runner.js";
import { readProfile, removeProfile, type Saved, writeProfile } from "./store.js";
import type { Sight } from "./worker/main.js";

export interface Calibration {
  /** The mean error on the targets, each left out of the fit in turn. */
  errorDeg: number | null;
  /** Empty until it is saved. */
  name: string;
  clicks: number;
  /** How much the clicks count, 0..1. */
  clickWeight: number;
}

const nowS = (): number => performance.now() / 1000;

/** A request that fails leaves the profile in use alone. */
export class Calibrator {
  profile: Profile | null = null;
  #name = "";
  #clicks: Clicks | null = null;
  #job: Job | null = null;
  #last: Outcome | null = null;
  #recent: [Seen | null, number][] = [];

  constructor(private inference: Inference, private onChange: () => void) {}

  get calibration(): Calibration | null {
    const { count: clicks = 0, blend: clickWeight = 0 } = this.#clicks ?? {};
    return this.profile && { errorDeg: this.profile.errorDeg, name: this.#name, clicks, clickWeight };
  }

  get isRunning(): boolean {
    return this.#job !== null;
  }

  feed({ seen, still }: Sight, stampS: number): void {
    this.#recent = [...this.#recent.slice(1 - calibrator.CLICK_FRAMES), [seen, nowS()]];
    if (still || !seen) this.#job?.runner.feed(still, stampS);
  }

  async run(request: Request, timeScale: number, onCue: (cue: Cue) => void, signal: AbortSignal): Promise<Report> {
    const job = (this.#job = new Job(request, this.profile, this.#last, timeScale, nowS()));
    try {
      for (;;) {
        signal.throwIfAborted();
        const outcome = job.tick(nowS());
        if (outcome) {
          this.#last = outcome;
          if (outcome.report.kind !== "validation") this.use(outcome.profile);
          return outcome.report;
        }
        onCue(job.runner.cue(nowS()));
        await new Promise(requestAnimationFrame);
      }
    } finally {
      if (this.#job === job) this.#job = null;
    }
  }

  use(profile: Profile | null, name = ""): void {
    [this.profile, this.#name, this.#clicks] = [profile, name, null];
    if (!profile) this.#last = null;
    this.onChange();
  }

  /** False if the eyes were shut, or seem to have been elsewhere. */
  click(point: Vec): boolean {
    if (!this.profile || this.#job) return false;
    const valid = this.#recent.flatMap(([seen, atS]) => (seen?.reason === "OK" && nowS() - atS <= conductor.CLICK_FRESH_S ? [seen] : []));
    const clicks = (this.#clicks ??= new Clicks(this.profile));
    const accepted = clicks.add(point, valid);
    this.profile = clicks.profile();
    this.onChange();
    return accepted;
  }

  forgetClicks(): void {
    if (this.#clicks) this.use(this.#clicks.explicit, this.#name);
  }

  /** Fits saved samples, or those in use, to a model. */
  async refit(model: string, { screen, samples }: Saved): Promise<Profile> {
    const read = samples.map(async (sample) => ({ ...sample, ...(await this.inference.call("read", model, sample.face)) }));
    return fitAsLabelled(screen, await Promise.all(read));
  }

  async save(name: string): Promise<void> {
    if (!this.profile) throw new Error("There is no calibration to save. Calibrate first.");
    await writeProfile(name, this.profile);
    this.#name = name;
    this.onChange();
  }

  async load(name: string, model: string): Promise<void> {
    this.use(await this.refit(model, await readProfile(name)), name);
  }

  async delete(name: string): Promise<void> {
    await removeProfile(name);
    if (name === this.#name) this.#name = "";
    this.onChange();
  }
}
