// Joins the page's controls to the tracker.

import { setText } from "../screens/dom.js";
import { GazeDot } from "../screens/gaze-dot.js";
import { Stage } from "../screens/stage.js";
import { surfaceFromWindow } from "../screens/surface.js";
import { showProfiles } from "./profiles.js";
import { showNoCamera, showPreview, showSeating } from "./seat.js";
import { command } from "./toast.js";
import { call, watch } from "./tracker.js";

const STALE_MS = 2000;
const NO_FRAMES = "No frames are arriving. Check the camera, and the tracker's log.";

const element = (id) => document.getElementById(id);
const stage = new Stage(run);
const dot = new GazeDot();
let state = null;
let staleTimer = 0;

function showStatus(text, ok = false) {
  setText(element("status"), text);
  element("status").classList.toggle("ok", ok);
}

function showOutage(status, reason) {
  clearTimeout(staleTimer);
  showStatus(status);
  showNoCamera(reason);
  dot.show(null, null, {});
}

function expectFrames() {
  clearTimeout(staleTimer);
  staleTimer = setTimeout(() => showOutage("No camera", NO_FRAMES), STALE_MS);
}

function showLive(live) {
  expectFrames();
  const activity = live.reason ? (live.people ? "No gaze" : "No face") : "Tracking";
  showStatus(`${activity} · ${Math.round(live.rate_hz)} fps`, !live.reason);
  showSeating(live);
  // A dot that moves would draw the eyes away from a routine's targets.
  const screen = document.body.dataset.stage;
  const wanted = state && element("show-dot").checked && (!screen || screen === "result");
  const parent = screen ? stage.element : document.body;
  if (dot.element.parentNode !== parent) parent.append(dot.element);
  dot.show(wanted ? live.point : null, state?.screen, { calibrated: state?.calibrated });
}

function describe({ routine, calibrated, profile_name: name, error_deg: errorDeg }) {
  if (routine) return "A routine is running.";
  if (!calibrated) return "Not calibrated yet, so the dashed dot is only a rough guess.";
  const which = name ? `Using “${name}”.` : "Calibrated, not saved.";
  return errorDeg === null ? which : `${which} Estimated error: ${errorDeg.toFixed(1)}°.`;
}

function showState(next) {
  state = next;
  expectFrames();
  setText(element("calibration"), describe(state));
  setText(element("clicks"), state.clicks ? `${state.clicks} used, weight ${Math.round(100 * state.click_blend)}%` : "");
  setText(element("session-dir"), state.session_dir);
  for (const control of document.querySelectorAll("[data-needs-calibration]")) control.disabled = !state.calibrated;
  showProfiles(state);
}

/** The routine has the CPU to itself: no preview is made while its targets hide the page. */
async function run(request, onCue, signal) {
  pauseWatching(true);
  clearTimeout(staleTimer);
  dot.show(null, null, {});
  try {
    return await call("run", request, onCue, signal);
  } finally {
    pauseWatching(false);
  }
}

function begin(request) {
  if (element("diagonal").reportValidity()) stage.open(request, element("diagonal").valueAsNumber);
}

element("calibrate").addEventListener("submit", (event) => {
  event.preventDefault();
  const { routine, head_motion } = event.target.elements;
  begin({ routine: routine.value, head_motion: head_motion.checked });
});
element("validate").addEventListener("click", () => begin({ routine: "validate" }));
element("touch-up").addEventListener("click", () => begin({ routine: "touch_up" }));
element("reset").addEventListener("click", () => {
  if (state.profile_name || confirm("Discard this calibration? It is not saved.")) command("reset", {});
});

const consent = element("consent");
element("record").addEventListener("click", () => {
  consent.firstElementChild.reset(); // each recording is agreed to anew
  consent.showModal();
});
element("decline").addEventListener("click", () => consent.close());
consent.addEventListener("submit", (event) => {
  const { subject, eye_pixels, consent: agreed } = event.target.elements;
  begin({ routine: "record", subject: subject.value, eye_pixels: eye_pixels.checked, consent: agreed.checked });
});

element("learn").addEventListener("change", (event) => event.target.checked || command("forget_clicks", {}));
addEventListener("pointerdown", (event) => {
  if (!element("learn").checked || !state?.calibrated || state.routine) return;
  // A click during a blink is no fault of the person's, so a refusal is not shown.
  call("click", { point: surfaceFromWindow([event.clientX, event.clientY], state.screen) }).catch(() => {});
});

addEventListener("keydown", (event) => {
  const typing = event.target.matches("[type=text], [type=number]");
  if (typing || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  [...document.querySelectorAll("[data-key]")].find((button) => button.dataset.key === event.key.toLowerCase())?.click();
});

document.body.append(stage.element);
expectFrames();
const handlers = { state: showState, live: showLive, preview: showPreview };
const pauseWatching = watch(handlers, (reason) => showOutage("Disconnected", reason));
