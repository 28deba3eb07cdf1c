// The screen of a running routine. It draws the cues that it is given, and decides nothing.

import { clamp, html, setText } from "./dom.js";

const MAX_EXTRAPOLATION_S = 0.1;
const CAPTION_GAP_PX = 52;
const EDGE_PX = 12;
const SILENCE_MS = 3000;

export class TargetScreen {
  #target = html("div", { class: "target", hidden: true }, html("i", { class: "ring" }), html("i", { class: "core" }));
  #caption = html("p", { class: "caption", role: "status" });
  #bar = html("div", { class: "progress", role: "progressbar", "aria-label": "Progress" });
  #cue = null;
  #cuedAtMs = 0;
  #instructedStep = 0;
  element = html("div", { class: "routine" }, this.#target, this.#caption, this.#bar);

  constructor(onStop) {
    this.element.prepend(html("button", { type: "button", class: "stop", onclick: onStop }, "Stop"));
  }

  /** `cue` is { step, step_count, task, point, velocity_per_s, progress, collecting, instruction, obstacle }. */
  show(cue) {
    const previous = this.#cue;
    if (cue.instruction !== previous?.instruction) this.#instructedStep = cue.step;
    this.#cue = cue;
    this.#cuedAtMs = performance.now();
    // Text draws the eyes away from the target, so it goes before frames count.
    const instructing = cue.task === "move_head" || (cue.step === this.#instructedStep && !cue.collecting);
    setText(this.#caption, cue.obstacle || (instructing ? cue.instruction : ""));
    this.#caption.classList.toggle("obstacle", Boolean(cue.obstacle));
    const done = (cue.step + cue.progress) / cue.step_count;
    this.#bar.style.scale = `${done} 1`;
    this.#bar.setAttribute("aria-valuenow", Math.round(100 * done));
    this.#target.hidden = false;
    this.#target.classList.toggle("collecting", cue.collecting);
    Object.assign(this.#target.dataset, { step: cue.step, task: cue.task });
    this.#place();
    if (!previous) this.#animate();
  }

  #animate() {
    if (!this.element.isConnected) return;
    const isSilent = performance.now() - this.#cuedAtMs > SILENCE_MS;
    if (isSilent) setText(this.#caption, "Waiting for the tracker…");
    if (isSilent || this.#cue.task === "follow") this.#place();
    requestAnimationFrame(() => this.#animate());
  }

  #place() {
    const { point, velocity_per_s: velocity } = this.#cue;
    const aheadS = Math.min((performance.now() - this.#cuedAtMs) / 1000, MAX_EXTRAPOLATION_S);
    const xPx = (point[0] + velocity[0] * aheadS) * innerWidth;
    const yPx = (point[1] + velocity[1] * aheadS) * innerHeight;
    this.#target.style.translate = `${xPx}px ${yPx}px`;
    const { offsetWidth: widthPx, offsetHeight: heightPx } = this.#caption;
    const leftPx = clamp(xPx - widthPx / 2, EDGE_PX, innerWidth - widthPx - EDGE_PX);
    const topPx = point[1] > 0.6 ? yPx - CAPTION_GAP_PX - heightPx : yPx + CAPTION_GAP_PX;
    this.#caption.style.translate = `${leftPx}px ${topPx}px`;
  }
}
