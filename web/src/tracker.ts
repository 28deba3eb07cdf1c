// The library's one class: camera in, gaze out.

import { measureDisplay, surfaceFromWindow, windowFromSurface } from "../screens/surface.js";
import { type Calibration, Calibrator } from "./calibrator.js";
import { frames, openCamera } from "./camera.js";
import { Inference } from "./inference.js";
import type { Request, Routine } from "./job.js";
import type { Face } from "./maths/face.js";
import type { Gaze } from "./maths/gaze.js";
import type { Screen } from "./maths/geometry.js";
import type { Vec } from "./maths/matrix.js";
import { GazeStream } from "./maths/stream.js";
import { changed, DEFAULTS, type Options, requireKnown } from "./options.js";
import { mountStage } from "./overlay.js";
import { ROUTINES } from "./python.js";
import type { Report } from "./report.js";
import type { Cue } from "./runner.js";
import { asTrackerError, type Status, statusOf, TrackerError } from "./status.js";

export interface Frame {
  /** When the camera took it, in seconds on the clock of `performance.now()`. */
  stampS: number;
  /** Of the largest face; null with nobody in view. */
  gaze: Gaze | null;
  /** Where a valid gaze falls, in the CSS pixels of a pointer event's `clientX` and `clientY`. */
  clientPx: Vec | null;
  face: Face | null;
  /** 0, 1, or 2 for more than one. */
  people: number;
}

export interface Events {
  status: Status;
  frame: Frame;
  calibration: Calibration | null;
}

export class GazeTracker {
  /** The camera's picture, unmirrored. A page may show it. */
  readonly video = document.createElement("video");
  status = statusOf("stopped");
  /** How many threads the gaze networks have, once tracking has started. */
  threads = 0;
  #options: Options;
  #events = new EventTarget();
  #inference: Inference;
  #calibrator: Calibrator;
  #overlay = mountStage(this.#runRoutine.bind(this));
  #report: Report | null = null;
  #life = new AbortController();
  #session: { abort: AbortController; started: Promise<void> } | null = null;

  /** Nothing is loaded, and the camera stays off, until `start`. */
  constructor(options: Partial<Options> = {}) {
    this.#options = changed(DEFAULTS, options);
    this.#inference = new Inference(this.#options.assets);
    this.#calibrator = new Calibrator(this.#inference, () => this.#emit("calibration", this.calibration));
    const listening = { signal: this.#life.signal, capture: true };
    document.addEventListener("visibilitychange", () => this.#followVisibility(), listening);
    addEventListener("pointerdown", (event) => this.#learnFrom(event), listening);
  }

  get options(): Readonly<Options> {
    return this.#options;
  }

  /** Null while the gaze is uncalibrated. */
  get calibration(): Calibration | null {
    return this.#calibrator.calibration;
  }

  /** Returns a function that ends the listening. */
  on<Name extends keyof Events>(name: Name, listener: (value: Events[Name]) => void): () => void {
    const handle = (event: Event): void => listener((event as CustomEvent).detail);
    this.#events.addEventListener(name, handle);
    return () => this.#events.removeEventListener(name, handle);
  }

  /** Resolves once it tracks, or once a stop or a hidden tab has got in the way. Rejects with a `TrackerError`. */
  async start(): Promise<void> {
    if (this.#life.signal.aborted) throw new Error("This tracker is closed. Make a new one.");
    if (document.hidden) return this.#end(statusOf("paused"));
    const abort = new AbortController();
    return (this.#session ??= { abort, started: this.#begin(abort.signal) }).started;
  }

  /** Turns the camera off. The models and the calibration stay, so starting again is quick. */
  stop(): void {
    this.#end(statusOf("stopped"));
  }

  /** Stops for good, and frees the models. */
  close(): void {
    this.stop();
    this.#life.abort();
    this.#inference.close();
    this.#overlay.stage.element.close();
    this.#overlay.host.remove();
  }

  /** Changes options. Another `model` takes over the calibration; `camera` applies from the next start. */
  async configure(changes: Partial<Omit<Options, "assets">>): Promise<void> {
    const { model } = changed(this.#options, changes);
    const calibrator = this.#calibrator;
    if (model !== this.#options.model) {
      if (this.#overlay.stage.element.open) throw new Error("The model cannot change while the calibration screens are open.");
      if (this.#session) await this.#inference.call("prepare", model);
      calibrator.use(calibrator.profile && (await calibrator.refit(model, calibrator.profile)), this.calibration?.name);
    }
    this.#options = changed(this.#options, changes);
    if (!this.#options.learnFromClicks) calibrator.forgetClicks();
  }

  /**
   * Opens the calibration screens, and resolves to their last report, if any, when the person has left them.
   * Call it from a click or a key press, or the browser refuses full screen.
   */
  async calibrate(routine: Routine = "pursuit", { headMotion = false } = {}): Promise<Report | null> {
    requireKnown("routine", routine, ROUTINES);
    const { stage } = this.#overlay;
    if (stage.element.open) throw new Error("The calibration screens are open already.");
    this.#report = null;
    await stage.open({ routine, head_motion: headMotion }, this.#options.diagonalIn);
    await new Promise((resolve) => stage.element.addEventListener("close", resolve, { once: true }));
    return this.#report;
  }

  /** Goes back to uncalibrated gaze. */
  reset(): void {
    this.#calibrator.use(null);
  }

  /** Keeps the calibration in this browser. It is biometric data, so ask first. */
  saveProfile(name: string): Promise<void> {
    return this.#calibrator.save(name);
  }

  loadProfile(name: string): Promise<void> {
    return this.#calibrator.load(name, this.#options.model);
  }

  /** A calibration that was loaded from it stays in use. */
  deleteProfile(name: string): Promise<void> {
    return this.#calibrator.delete(name);
  }

  get #screen(): Screen {
    const { diagonalIn, screenCenterM } = this.#options;
    return this.#calibrator.profile?.screen ?? { ...measureDisplay(diagonalIn), center_m: screenCenterM };
  }

  #emit<Name extends keyof Events>(name: Name, detail: Events[Name]): void {
    this.#events.dispatchEvent(new CustomEvent(name, { detail }));
  }

  #setStatus({ state, message }: Status): void {
    this.#emit("status", (this.status = { state, message }));
  }

  #end(status: Status): void {
    this.#session?.abort.abort(new TrackerError(status.state, status.message));
    this.#session = null;
    this.#overlay.stage.showGaze(null);
    this.#setStatus(status);
  }

  async #begin(signal: AbortSignal): Promise<void> {
    const fail = (error: unknown): void => void (signal.aborted || this.#end(asTrackerError(error)));
    await null; // so that a listener finds the session set
    try {
      signal.throwIfAborted();
      this.#setStatus(statusOf("asking"));
      await openCamera(this.video, this.#options.camera, signal, fail);
      signal.throwIfAborted();
      this.#setStatus(statusOf("loading"));
      this.threads = await this.#inference.call("prepare", this.#options.model);
      signal.throwIfAborted();
    } catch (error) {
      if (signal.aborted) return;
      fail(error);
      throw asTrackerError(error);
    }
    this.#setStatus(statusOf("tracking"));
    this.#track(signal).catch(fail);
  }

  async #track(signal: AbortSignal): Promise<void> {
    const stream = new GazeStream();
    for await (const [image, stampS] of frames(this.video, signal)) {
      const { model, fovDeg } = this.#options;
      const sight = await this.#inference.call("see", model, image, fovDeg, stampS, this.#calibrator.isRunning);
      const { seen, people } = sight;
      signal.throwIfAborted();
      if (model !== this.#options.model) continue;
      const gaze = stream.update(seen, this.#screen, this.#calibrator.profile)?.[this.#options.smoothing ? "smoothed" : "raw"] ?? null;
      const point = gaze?.valid ? gaze.point : null;
      this.#calibrator.feed(sight, stampS);
      this.#overlay.stage.showGaze(this.#options.dot ? point : null, this.#screen, gaze?.calibrated);
      const clientPx = point && windowFromSurface([point[0], point[1]], this.#screen);
      this.#emit("frame", { stampS, gaze, clientPx, face: seen?.face ?? null, people });
    }
  }

  async #runRoutine(request: Request, onCue: (cue: Cue) => void, signal: AbortSignal): Promise<Report> {
    await this.start();
    if (!this.#session) throw new Error(this.status.message);
    const { screenCenterM, timeScale } = this.#options;
    const placed = { ...request, screen: { ...request.screen, center_m: screenCenterM } };
    const ended = AbortSignal.any([signal, this.#session.abort.signal]);
    return (this.#report = await this.#calibrator.run(placed, timeScale, onCue, ended));
  }

  #followVisibility(): void {
    if (document.hidden && this.#session) this.#end(statusOf("paused"));
    // A failure reaches the page as a status.
    else if (!document.hidden && this.status.state === "paused") this.start().catch(() => {});
  }

  #learnFrom({ clientX, clientY }: PointerEvent): void {
    if (this.#options.learnFromClicks) this.#calibrator.click(surfaceFromWindow([clientX, clientY], this.#screen));
  }
}
