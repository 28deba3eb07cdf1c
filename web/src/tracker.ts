// The library's one class: camera in, gaze out.

import { isThisSurface, locate, measureDisplay, surfaceFromWindow, watchPointer, windowFromSurface } from "../screens/surface.js";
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
import { asTrackerError, STALL_S, type Status, statusOf, TrackerError } from "./status.js";

export interface Frame {
  /** When the camera took it, in seconds on the clock of `performance.now()`. */
  stampS: number;
  /** Of the largest face; null with nobody in view. */
  gaze: Gaze | null;
  /** Where a valid gaze falls, in the CSS pixels of a pointer event's `clientX` and `clientY`. Null too if it was calibrated on a surface of another shape. */
  clientPx: Vec | null;
  /** False while `clientPx` rests on an estimate of where the page lies. Full screen or a moved pointer settles it. */
  offsetKnown: boolean;
  face: Face | null;
  people: number;
}

export interface Events {
  status: Status;
  frame: Frame;
  calibration: Calibration | null;
}

const FIRST_FRAME_S = 15; // The networks' first run is slow.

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
  #calibrating = false;
  #life = new AbortController();
  #session: { abort: AbortController; started: Promise<void> } | null = null;

  /** Nothing is loaded, and the camera stays off, until `start`. */
  constructor(options: Partial<Options> = {}) {
    this.#options = changed(DEFAULTS, options);
    this.#inference = new Inference(this.#options.assets);
    this.#calibrator = new Calibrator(this.#inference, () => this.#emit("calibration", this.calibration));
    const listening = { signal: this.#life.signal, capture: true };
    document.addEventListener("visibilitychange", () => this.#followVisibility(), listening);
    watchPointer(this.#life.signal);
    addEventListener("pointerdown", (event) => this.#learnFrom(event), listening);
  }

  get options(): Readonly<Options> {
    return this.#options;
  }

  /** Null while there is none. Its `standing` tells whether the face in view has it. */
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
    this.#requireOpen();
    if (document.hidden) return this.#end(statusOf("paused"));
    const abort = new AbortController();
    return (this.#session ??= { abort, started: this.#begin(abort.signal) }).started;
  }

  /** Turns the camera off. The models and the calibration stay, so starting again is quick. */
  stop(): void {
    // Only a new worker can start a stalled download, or a stalled network, again.
    if (["loading", "stalled"].includes(this.status.state)) this.#inference.close();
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
    if (model !== this.#options.model) {
      if (this.#calibrating) throw new Error("The model cannot change while the calibration screens are open.");
      if (this.#session) {
        // A model that fails takes its worker with it, so it is tried in another.
        const trial = new Inference(this.#options.assets);
        await trial.call("check", model).finally(() => trial.close());
      }
      await this.#calibrator.changeModel(model);
    }
    this.#options = changed(this.#options, changes);
    if (!this.#options.learnFromClicks) this.#calibrator.forgetClicks();
  }

  /**
   * Opens the calibration screens, and resolves to their last report, if any, when the person has left them.
   * It starts the camera first.
   */
  async calibrate(routine: Routine = "pursuit", { headMotion = false } = {}): Promise<Report | null> {
    requireKnown("routine", routine, ROUTINES);
    const { stage } = this.#overlay;
    this.#requireOpen();
    if (this.#calibrating) throw new Error("The calibration screens are open already.");
    [this.#report, this.#calibrating] = [null, true];
    try {
      // The browser leaves full screen to ask for the camera. If this fails, the screens say why.
      await this.start().catch(() => {});
      this.#requireOpen();
      await stage.open({ routine, head_motion: headMotion }, this.#options.diagonalIn);
      await new Promise((resolve) => stage.element.addEventListener("close", resolve, { once: true }));
    } finally {
      this.#calibrating = false;
    }
    return this.#report;
  }

  /** Goes back to uncalibrated gaze. */
  reset(): void {
    this.#calibrator.reset();
  }

  /** Gives the calibration to the face in view, for a person who says that it is theirs. */
  claim(): void {
    this.#calibrator.claim();
  }

  /** Keeps the calibration in this browser. It is biometric data, so ask first. */
  saveProfile(name: string, { eyePixels = true } = {}): Promise<void> {
    return this.#calibrator.save(name, eyePixels);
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
    return this.#calibrator.applied?.screen ?? { ...measureDisplay(diagonalIn), center_m: screenCenterM };
  }

  #requireOpen(): void {
    if (this.#life.signal.aborted) throw new Error("This tracker is closed. Make a new one.");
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
    this.#calibrator.loseSight();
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
    const [stream, { stage }] = [new GazeStream(), this.#overlay];
    const stall = (): void => {
      stage.showGaze(null);
      this.#setStatus(statusOf("stalled"));
    };
    let watchdog = setTimeout(stall, 1000 * FIRST_FRAME_S);
    signal.addEventListener("abort", () => clearTimeout(watchdog));
    for await (const [image, stampS] of frames(this.video, signal)) {
      const { model, fovDeg, smoothing } = this.#options;
      const sight = await this.#inference.call("see", model, image, fovDeg, stampS, this.#calibrator.isRunning);
      if (!signal.aborted && this.status.state === "stalled") this.#setStatus(statusOf("tracking"));
      signal.throwIfAborted();
      clearTimeout(watchdog);
      watchdog = setTimeout(stall, 1000 * STALL_S);
      if (model !== this.#options.model) continue;
      this.#calibrator.feed(sight, stampS);
      const [{ seen, people }, screen] = [sight, this.#screen];
      const gaze = stream.update(seen, screen, this.#calibrator.applied)?.[smoothing ? "smoothed" : "raw"] ?? null;
      const point = gaze?.valid && isThisSurface(screen) ? gaze.point : null;
      stage.showGaze(this.#options.dot ? point : null, screen, gaze?.calibrated);
      const clientPx = point && windowFromSurface([point[0], point[1]], screen);
      this.#emit("frame", { stampS, gaze, clientPx, offsetKnown: locate(screen).known, face: seen?.face ?? null, people });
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
    const screen = this.#screen;
    if (!this.#options.learnFromClicks || !isThisSurface(screen) || !locate(screen).known) return;
    this.#calibrator.click(surfaceFromWindow([clientX, clientY], screen));
  }
}
