// The full-screen part of a page: an introduction, the routine itself, then its report.
// It knows no transport. Its owner gives it `run(request, onCue, signal)`, which resolves to a report.
// An error of it with `isLost` says that the tracker, and so perhaps the calibration, is gone.

import { html } from "./dom.js";
import { GazeDot } from "./gaze-dot.js";
import { reportScreen } from "./report.js";
import { measureSurface } from "./surface.js";
import { TargetScreen } from "./target.js";

const STILL = "Sit as you normally do, and look at the centre of each dot until it moves on.";
const INTRODUCTIONS = {
  calibrate: ["Calibrate", STILL],
  pursuit: ["Calibrate", "Look at the dot, and follow it with your eyes as it glides from corner to corner."],
  validate: ["Check the accuracy", `${STILL} This changes nothing in the calibration.`],
  touch_up: ["Touch up", "Look at one dot. It takes out the offset that the calibration has gained since it was made."],
  record: ["Record a session", "Dots appear for about two minutes. Now and then a line of text asks you to move your head."],
};
const HEAD_MOTION = " At the end, keep looking at the dot while you slowly turn your head.";
const WINDOWED = " Full screen is not available, so this window serves as the screen. Keep its size and place.";
const RESIZING_MS = 400;

const button = (text, onclick, primary = false) =>
  html("button", { type: "button", class: primary && "primary", onclick }, text);

const notice = (kind, title, text, ...rest) =>
  html("section", { class: `notice ${kind}` }, html("i", { class: "emblem" }), html("h2", {}, title), html("p", {}, text), ...rest);

/** Resolves to whether the page has just entered it. Browsers allow that only for a few seconds after a click or a key. */
async function enterFullScreen() {
  if (document.fullscreenElement) return false;
  await document.documentElement.requestFullscreen?.().catch(() => {});
  return Boolean(document.fullscreenElement);
}

export class Stage {
  element = html("dialog", { class: "stage" });
  #dot = new GazeDot();
  #run;
  #askConsent;
  #diagonalIn = null;
  #running = null;
  #tookFullScreen = false;

  /** `askConsent` begins a recording anew: the next try may be another person's. */
  constructor(run, askConsent = () => {}) {
    [this.#run, this.#askConsent] = [run, askConsent];
    this.element.addEventListener("close", () => {
      this.#running?.abort();
      this.element.replaceChildren();
      delete document.body.dataset.stage;
      if (this.#tookFullScreen && document.fullscreenElement) document.exitFullscreen();
    });
    // In full screen the browser keeps Esc for itself.
    document.addEventListener("fullscreenchange", () => document.fullscreenElement || this.element.close());
  }

  async open(request, diagonalIn) {
    this.#diagonalIn = diagonalIn;
    this.#tookFullScreen = !document.fullscreenElement;
    await enterFullScreen();
    this.element.showModal();
    this.#introduce(request);
  }

  /** Puts the gaze dot on the page or on a report, but never beside targets: it would draw the eyes away. */
  showGaze(point, surface = {}, calibrated = false) {
    const { open, parentNode } = this.element;
    const parent = open ? this.element : parentNode;
    if (this.#dot.element.parentNode !== parent) parent.append(this.#dot.element);
    this.#dot.show(!open || document.body.dataset.stage === "result" ? point : null, surface, { calibrated });
  }

  #show(name, screen) {
    document.body.dataset.stage = name;
    this.element.replaceChildren(screen);
    (screen.querySelector("button.primary") ?? this.element).focus({ preventScroll: true });
  }

  #closeButton(text, primary) {
    return button(text, () => this.element.close(), primary);
  }

  #introduce(request) {
    const [title, text] = INTRODUCTIONS[request.routine] ?? INTRODUCTIONS.calibrate;
    const buttons = [button("Start", () => this.#start(request), true), this.#closeButton("Cancel")];
    const keys = [html("kbd", {}, "Enter"), " starts. ", html("kbd", {}, "Esc"), " or Stop ends it at any time."];
    const rest = [html("div", { class: "buttons" }, buttons), html("small", {}, keys)];
    const more = (request.head_motion ? HEAD_MOTION : "") + (document.fullscreenEnabled ? "" : WINDOWED);
    this.#show("introduction", notice("introduction", title, text + more, ...rest));
  }

  /** The click that opened the screens may have been too long ago for full screen. This one is not. */
  async #start(request) {
    this.element.replaceChildren();
    if (await enterFullScreen()) await new Promise((resolve) => setTimeout(resolve, RESIZING_MS));
    if (this.element.open) await this.#perform(request);
  }

  async #perform(request) {
    const screen = new TargetScreen(() => this.element.close());
    const running = (this.#running = new AbortController());
    // Targets that were shown on two sizes of surface would not fit together.
    const resized = () => running.abort(new Error("The window changed size. Start again."));
    addEventListener("resize", resized);
    this.#show("routine", screen.element);
    try {
      const described = { ...request, screen: measureSurface(this.#diagonalIn) };
      this.#conclude(await this.#run(described, (cue) => screen.show(cue), running.signal));
    } catch (error) {
      if (!this.element.open) return;
      const again = () => (request.routine === "record" ? this.#askConsent() : this.#perform(request));
      const buttons = [button("Try again", again, true), this.#closeButton("Close")];
      const fate = error.isLost ? "A calibration that was not saved may be lost." : "The calibration in use is unchanged.";
      const rest = [html("div", { class: "buttons" }, buttons), html("small", {}, fate)];
      this.#show("failure", notice("failure", "That did not work", error.message, ...rest));
    } finally {
      removeEventListener("resize", resized);
    }
  }

  #conclude(report) {
    const check = (primary) => button("Check accuracy", () => this.#introduce({ routine: "validate" }), primary);
    if (report.kind === "recording") {
      const text = [`${report.samples} frames were saved in this file, on the tracker's machine.`, ...report.notes];
      const rest = [html("code", {}, report.path), html("div", { class: "buttons" }, this.#closeButton("Done", true))];
      this.#show("result", notice("success", "Recorded", text.join(" "), ...rest));
    } else if (report.kind === "touch_up") {
      const buttons = html("div", { class: "buttons" }, this.#closeButton("Done", true), check(false));
      this.#show("result", notice("success", "Touched up", report.notes.join(" "), buttons));
    } else {
      const bad = report.targets.filter((target) => target.problem).map((target) => target.index + 1);
      const fitted = report.kind === "calibration";
      const redo = () => this.#perform({ routine: "redo" });
      const buttons = [
        bad.length > 0 && button(`Redo target${bad.length > 1 ? "s" : ""} ${bad.join(", ")}`, redo, true),
        fitted && check(bad.length === 0),
        this.#closeButton("Done", !fitted && bad.length === 0),
      ];
      this.#show("result", reportScreen(report, buttons));
    }
  }
}
