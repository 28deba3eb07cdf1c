// The profile in use, whose it is, and all that changes it: routines, clicks and saved profiles.

import type { Inference } from "./inference.js";
import { Job, type Outcome, type Request } from "./job.js";
import { Clicks } from "./maths/clicks.js";
import type { Seen } from "./maths/features.js";
import type { Screen } from "./maths/geometry.js";
import type { Vec } from "./maths/matrix.js";
import { fitAsLabelled, type Profile } from "./maths/profile.js";
import { Person, Visit } from "./people.js";
import { calibrator, cameras, conductor, STANDINGS } from "./python.js";
import type { Report } from "./report.js";
import type { Cue } from "./runner.js";
import { readProfile, removeProfile, type Saved, writeProfile } from "./store.js";
import type { Sight } from "./worker/main.js";

export type Standing = Exclude<keyof typeof STANDINGS, "none" | "several" | "no_check">;

export interface Calibration {
  /** The mean error on the targets, each left out of the fit in turn. */
  errorDeg: number | null;
  /** The mean error that the latest check measured. */
  checkedDeg: number | null;
  /** Empty until it is saved. */
  name: string;
  /** Whether the face in view has it, or why not. */
  standing: Standing;
  /** The same as a sentence. */
  note: string;
  screen: Screen;
  clicks: number;
  /** How much the clicks count, 0..1. */
  clickWeight: number;
}

const SOMEONE_ELSE = "Someone else is in front of the camera.";
const APPLIED: Standing[] = ["matches", "unchecked", "mismatch"];
const OWN: Standing[] = ["matches", "unchecked", "away"];

const nowS = (): number => performance.now() / 1000;
const focalLength = (fovDeg: number): number => 1 / Math.tan((fovDeg * Math.PI) / 360);

/** A request that fails leaves the profile in use alone. */
export class Calibrator {
  profile: Profile | null = null;
  #owner = new Person();
  #visit: Visit | null = null;
  #name = "";
  #checkedDeg: number | null = null;
  #clicks: Clicks | null = null;
  #running: { job: Job; subject: Person } | null = null;
  #last: Outcome | null = null;
  #recent: [Seen, number][] = [];

  constructor(private inference: Inference, private onChange: () => void) {}

  get calibration(): Calibration | null {
    if (!this.profile) return null;
    const [{ errorDeg, screen }, standing] = [this.profile, this.#standing!];
    const { count: clicks = 0, blend: clickWeight = 0 } = this.#clicks ?? {};
    return { errorDeg, checkedDeg: this.#checkedDeg, name: this.#name, standing, note: STANDINGS[standing], screen, clicks, clickWeight };
  }

  /** The profile for the face in view. */
  get applied(): Profile | null {
    return APPLIED.includes(this.#standing!) ? this.profile : null;
  }

  get isRunning(): boolean {
    return this.#running !== null;
  }

  get #standing(): Standing | null {
    const [visit, owner] = [this.#visit, this.#owner];
    if (!this.profile) return null;
    if (!visit) return "away";
    const zoom = focalLength(visit.seen.face.fovDeg) / focalLength(this.profile.samples.at(-1)!.face.fovDeg);
    if (Math.abs(zoom - 1) > cameras.SAME_FOCAL_LENGTH) return "other_camera";
    if (owner.is(visit)) return owner.matches === null ? "unchecked" : owner.matches ? "matches" : "mismatch";
    return visit.appearance.signature ? "other_face" : "unsure";
  }

  feed({ seen, still }: Sight, stampS: number): void {
    const before = this.#standing;
    const visit = (this.#visit = seen && Visit.after(this.#visit, seen));
    if (seen) this.#recent = [...this.#recent.slice(1 - calibrator.CLICK_FRAMES), [seen, nowS()]];
    if (visit && this.profile) this.#owner.follow(visit);
    if (this.#running && (still || !visit)) {
      const { job, subject } = this.#running;
      if (visit) subject.follow(visit);
      if (visit && !subject.is(visit)) job.runner.feed(null, stampS, SOMEONE_ELSE);
      else job.runner.feed(still, stampS);
    }
    if (this.#standing !== before) this.onChange();
  }

  /** The camera is off. Whoever is there when it starts again must be compared anew. */
  loseSight(): void {
    this.#visit = null;
    this.#owner.loseId();
    if (this.profile) this.onChange();
  }

  async run(request: Request, timeScale: number, onCue: (cue: Cue) => void, signal: AbortSignal): Promise<Report> {
    const isNew = !["validate", "touch_up", "redo"].includes(request.routine);
    const job = new Job(request, this.profile, this.#last, timeScale, nowS());
    const subject = isNew ? new Person() : this.#owner;
    if (!isNew) this.#require(request.routine === "validate" ? [...OWN, "mismatch"] : OWN);
    this.#running = { job, subject };
    try {
      for (;;) {
        signal.throwIfAborted();
        const outcome = job.tick(nowS());
        if (outcome) return this.#keep(outcome, subject);
        onCue(job.runner.cue(nowS()));
        await new Promise(requestAnimationFrame);
      }
    } finally {
      if (this.#running?.job === job) this.#running = null;
    }
  }

  reset(): void {
    [this.#owner, this.#last] = [new Person(), null];
    this.#use(null);
  }

  /** Gives the calibration to the face in view, whatever it looks like. */
  claim(): void {
    if (!this.profile) throw new Error(STANDINGS.none);
    if (!this.#visit) throw new Error("Nobody is in view. Face the camera.");
    this.#owner.claim(this.#visit);
    this.onChange();
  }

  /** False if the eyes were shut, seem to have been elsewhere, or are not those that were calibrated. */
  click(point: Vec): boolean {
    if (!this.profile || this.#running || !OWN.includes(this.#standing!)) return false;
    const fresh = this.#recent.flatMap(([seen, atS]) => (nowS() - atS <= conductor.CLICK_FRESH_S ? [seen] : []));
    const clicks = (this.#clicks ??= new Clicks(this.profile));
    const accepted = clicks.add(point, fresh.filter(({ reason, faceId }) => reason === "OK" && faceId === this.#visit?.seen.faceId));
    this.profile = clicks.profile();
    this.onChange();
    return accepted;
  }

  forgetClicks(): void {
    if (!this.#clicks) return;
    [this.profile, this.#clicks] = [this.#clicks.explicit, null];
    this.onChange();
  }

  /** Fits the calibration in use to another model. It keeps the pixels that this one does not read. */
  async changeModel(model: string): Promise<void> {
    if (this.profile) this.#use(await this.#refit(model, this.profile), this.#name);
  }

  async save(name: string, eyePixels: boolean): Promise<void> {
    if (!this.profile) throw new Error("There is no calibration to save. Calibrate first.");
    this.#require(OWN);
    await writeProfile(name, this.profile, eyePixels);
    this.#name = name;
    this.onChange();
  }

  /** It goes to the face in view, or else to the next one that matches it. */
  async load(name: string, model: string): Promise<void> {
    const profile = await this.#refit(model, await readProfile(name));
    this.#owner = new Person(profile.samples);
    if (this.#visit) this.#owner.claim(this.#visit);
    this.#use(profile, name);
  }

  async delete(name: string): Promise<void> {
    await removeProfile(name);
    if (name === this.#name) this.#name = "";
    this.onChange();
  }

  #require(allowed: Standing[]): void {
    if (!allowed.includes(this.#standing!)) throw new Error(STANDINGS[this.#standing ?? "none"]);
  }

  #keep(outcome: Outcome, subject: Person): Report {
    const { report, profile } = (this.#last = outcome);
    if (report.kind === "validation") {
      this.#checkedDeg = report.accuracy_deg;
      this.onChange();
    } else {
      (this.#owner = subject).calibrated(profile.samples);
      this.#use(profile);
    }
    return report;
  }

  #use(profile: Profile | null, name = ""): void {
    [this.profile, this.#name, this.#clicks, this.#checkedDeg] = [profile, name, null, null];
    this.onChange();
  }

  async #refit(model: string, { screen, samples }: Saved): Promise<Profile> {
    const read = samples.map(async (sample) => ({ ...sample, ...(await this.inference.call("read", model, sample.face)) }));
    return fitAsLabelled(screen, await Promise.all(read));
  }
}
