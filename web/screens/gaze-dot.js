// The dot that follows the eyes.

import { clamp, html } from "./dom.js";
import { isThisSurface, locate, windowFromSurface } from "./surface.js";

export class GazeDot {
  // A popover is placed from the window's corner, even under an ancestor with a transform.
  element = html("div", { class: "gaze-dot", popover: "manual", hidden: true, "aria-hidden": "true" });

  /** A gaze outside the window leaves a faint dot on the nearest edge; no `point` leaves none. */
  show(point, surface, { calibrated }) {
    this.element.hidden = !point || (calibrated && !isThisSurface(surface));
    if (this.element.hidden) return;
    if (this.element.isConnected) this.element.togglePopover?.(true);
    const [xPx, yPx] = windowFromSurface(point, surface);
    const inside = [clamp(xPx, 0, innerWidth), clamp(yPx, 0, innerHeight)];
    this.element.style.translate = `${inside[0]}px ${inside[1]}px`;
    this.element.classList.toggle("outside", inside[0] !== xPx || inside[1] !== yPx);
    this.element.classList.toggle("rough", !calibrated || !locate(surface).known);
  }
}
