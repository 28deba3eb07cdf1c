// The page around the calibration screens. It knows no tracker: its owner gives it actions and tells it what to show.

import { CARDS } from "./cards.js";
import { setText } from "./dom.js";
import { Profiles } from "./profiles.js";
import { showNoCamera, showSeating } from "./seat.js";
import { attempt } from "./toast.js";

const element = (id) => document.getElementById(id);

function showStatus(text, ok) {
  setText(element("status"), text);
  element("status").classList.toggle("ok", ok);
}

// With any other standing, the tracker's own sentence says what is amiss.
const PLAIN_STANDINGS = ["none", "matches", "unchecked", "away"];

function describe({ routine, calibrated, standing, note, profile_name: name, error_deg: errorDeg }) {
  if (routine) return "A routine is running.";
  if (standing && !PLAIN_STANDINGS.includes(standing)) return note;
  if (!calibrated) return "Not calibrated yet, so the dashed dot is only a rough guess.";
  const which = name ? `Using “${name}”.` : "Calibrated, not saved.";
  return errorDeg === null ? which : `${which} Estimated error: ${errorDeg.toFixed(1)}°.`;
}

function pressShortcut(event) {
  const typing = event.target.matches("[type=text], [type=number], select");
  const covered = document.body.dataset.stage || document.querySelector("dialog[open]");
  if (typing || covered || event.ctrlKey || event.metaKey || event.altKey) return;
  [...document.querySelectorAll("[data-key]")].find((button) => button.dataset.key === event.key.toLowerCase())?.click();
}

export class Home {
  #actions;
  #profiles;
  #saved = false;

  /** `actions` has `open(request, diagonalIn)`, `reset()`, `learn(on)`, and those of `Profiles`. */
  constructor(actions) {
    document.querySelector("main").innerHTML = CARDS;
    this.#actions = actions;
    this.#profiles = new Profiles(actions);
    element("calibrate").addEventListener("submit", (event) => {
      event.preventDefault();
      const { routine, head_motion } = event.target.elements;
      this.begin({ routine: routine.value, head_motion: head_motion.checked });
    });
    element("validate").addEventListener("click", () => this.begin({ routine: "validate" }));
    element("touch-up").addEventListener("click", () => this.begin({ routine: "touch_up" }));
    element("reset").addEventListener("click", () => {
      if (this.#saved || confirm("Discard this calibration? It is not saved.")) attempt(actions.reset);
    });
    element("learn").addEventListener("change", (event) => attempt(() => actions.learn(event.target.checked)));
    addEventListener("keydown", pressShortcut);
  }

  begin(request) {
    if (element("diagonal").reportValidity()) attempt(() => this.#actions.open(request, element("diagonal").valueAsNumber));
  }

  /** `live` is one frame, as emc_gaze/web/live.py describes it. */
  showLive(live) {
    const activity = live.reason ? (live.people ? "No gaze" : "No face") : "Tracking";
    showStatus(live.rate_hz ? `${activity} · ${Math.round(live.rate_hz)} fps` : activity, !live.reason);
    showSeating(live);
  }

  showOutage(status, reason) {
    showStatus(status, false);
    showNoCamera(reason);
  }

  showState(state) {
    this.#saved = Boolean(state.profile_name);
    setText(element("calibration"), describe(state));
    setText(element("clicks"), state.clicks ? `${state.clicks} used, weight ${Math.round(100 * state.click_blend)}%` : "");
    for (const control of document.querySelectorAll("[data-needs-calibration]")) control.disabled = !state.calibrated;
    this.#profiles.show(state);
  }
}
