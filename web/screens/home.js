// The page around the calibration screens. It knows no tracker: its owner gives it actions and tells it what to show.

import { CARDS } from "./cards.js";
import { setText } from "./dom.js";
import { Profiles } from "./profiles.js";
import { showNoCamera, showSeating } from "./seat.js";
import { describe, isWithheld } from "./standing.js";
import { attempt } from "./toast.js";

const element = (id) => document.getElementById(id);

function showStatus(text, ok) {
  setText(element("status"), text);
  element("status").classList.toggle("ok", ok);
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
  #state = null;
  #last = null;

  /** `actions` has `open(request, diagonalIn)`, `reset()`, `learn(on)`, those of `Profiles`, and may have `claim()`. */
  constructor(actions) {
    document.querySelector("main").innerHTML = CARDS;
    this.#actions = actions;
    this.#profiles = new Profiles({ ...actions, load: (name) => this.#load(name), delete: (name) => this.#delete(name) });
    element("calibrate").addEventListener("submit", (event) => {
      event.preventDefault();
      const { routine, head_motion } = event.target.elements;
      this.begin({ routine: routine.value, head_motion: head_motion.checked });
    });
    element("validate").addEventListener("click", () => this.begin({ routine: "validate" }));
    element("touch-up").addEventListener("click", () => this.begin({ routine: "touch_up" }));
    element("reset").addEventListener("click", () => {
      if (!this.#isUnsaved || confirm("Discard this calibration? It is not saved.")) attempt(() => actions.reset().then(() => this.#forget()));
    });
    // Loading a profile gives it to the face in view too.
    element("claim").addEventListener("click", () => (actions.claim ? attempt(actions.claim) : this.#load(this.#last.profile_name)));
    element("reload").addEventListener("click", () => this.#load(this.#last.profile_name));
    addEventListener("resize", () => this.#state && this.showState(this.#state));
    element("learn").addEventListener("change", (event) => attempt(() => actions.learn(event.target.checked)));
    addEventListener("keydown", pressShortcut);
  }

  /** If not, it points out the field that is wrong. */
  canBegin() {
    return element("diagonal").reportValidity();
  }

  begin(request) {
    if (this.canBegin()) attempt(() => this.#actions.open(request, element("diagonal").valueAsNumber));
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

  /** Nothing is known of the calibration until the next state. */
  showUnknown() {
    this.#state = null;
    setText(element("calibration"), "Unknown, while the tracker cannot be reached.");
    this.#enable(false);
    this.#profiles.markInUse("");
    element("claim").hidden = element("reload").hidden = true;
  }

  /** `state` is as emc_gaze/web/state.py describes it. `waiting` adds that a load would replace a calibration that is set aside. */
  showState(state) {
    this.#state = state;
    if (state.calibrated) this.#last = state;
    setText(element("calibration"), describe(state, this.#last));
    setText(element("clicks"), state.clicks ? `${state.clicks} used, weight ${Math.round(100 * state.click_blend)}%` : "");
    this.#enable(state.calibrated);
    this.#profiles.markInUse(state.calibrated ? state.profile_name : "");
    const canLoad = Boolean(this.#last?.profile_name) && !state.routine;
    element("claim").hidden = !(isWithheld(state) && (this.#actions.claim || canLoad));
    element("reload").hidden = !(state.standing === "none" && canLoad);
  }

  get #isUnsaved() {
    const { calibrated, waiting, profile_name: name } = this.#state ?? {};
    return (calibrated || waiting) && !name;
  }

  #enable(calibrated) {
    for (const control of document.querySelectorAll("[data-needs-calibration]")) control.disabled = !calibrated;
  }

  #load(name) {
    if (this.#isUnsaved && !confirm(`Load “${name}” in place of the calibration that is not saved?`)) return;
    attempt(() => this.#actions.load(name), `Loaded “${name}”. If the dot is off, touch it up.`);
  }

  async #delete(name) {
    await this.#actions.delete(name);
    if (name === this.#last?.profile_name) this.#forget();
  }

  /** A calibration that the person has dropped needs no word on why it is gone. */
  #forget() {
    this.#last = null;
    if (!this.#state?.calibrated && this.#state) this.showState(this.#state);
  }
}
