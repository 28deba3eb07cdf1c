// Joins the page's controls to the tracker.

import { setText } from "../screens/dom.js";
import { Home } from "../screens/home.js";
import { showPreview } from "../screens/seat.js";
import { Stage } from "../screens/stage.js";
import { surfaceFromWindow } from "../screens/surface.js";
import { call, watch } from "./tracker.js";

const STALE_MS = 2000;
const NO_FRAMES = "No frames are arriving. Check the camera, and the tracker's log.";

const element = (id) => document.getElementById(id);
const stage = new Stage(run);
const home = new Home({
  open: (request, diagonalIn) => stage.open(request, diagonalIn),
  reset: () => call("reset"),
  learn: (on) => on || call("forget_clicks"),
  save: (name) => call("save", { name }),
  load: (name) => call("load", { name }),
  delete: (name) => call("delete", { name }),
});
let state = null;
let staleTimer = 0;

function showOutage(status, reason) {
  clearTimeout(staleTimer);
  home.showOutage(status, reason);
  stage.showGaze(null);
}

function expectFrames() {
  clearTimeout(staleTimer);
  staleTimer = setTimeout(() => showOutage("No camera", NO_FRAMES), STALE_MS);
}

function showLive(live) {
  expectFrames();
  home.showLive(live);
  stage.showGaze(state && element("show-dot").checked ? live.point : null, state?.screen, state?.calibrated);
}

function showState(next) {
  state = next;
  expectFrames();
  home.showState(state);
  setText(element("session-dir"), state.session_dir);
}

async function showJpeg(base64) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  showPreview(await createImageBitmap(new Blob([bytes], { type: "image/jpeg" })));
}

/** The routine has the CPU to itself: no preview is made while its targets hide the page. */
async function run(request, onCue, signal) {
  pauseWatching(true);
  clearTimeout(staleTimer);
  try {
    return await call("run", request, onCue, signal);
  } finally {
    pauseWatching(false);
  }
}

const consent = element("consent");
element("record").addEventListener("click", () => {
  consent.firstElementChild.reset(); // each recording is agreed to anew
  consent.showModal();
});
element("decline").addEventListener("click", () => consent.close());
consent.addEventListener("submit", (event) => {
  const { subject, eye_pixels, consent: agreed } = event.target.elements;
  home.begin({ routine: "record", subject: subject.value, eye_pixels: eye_pixels.checked, consent: agreed.checked });
});

addEventListener("pointerdown", (event) => {
  if (!element("learn").checked || !state?.calibrated || state.routine) return;
  // A click during a blink is no fault of the person's, so a refusal is not shown.
  call("click", { point: surfaceFromWindow([event.clientX, event.clientY], state.screen) }).catch(() => {});
});

document.body.append(stage.element);
expectFrames();
const handlers = { state: showState, live: showLive, preview: showJpeg };
const pauseWatching = watch(handlers, (reason) => showOutage("Disconnected", reason));
