// Joins the page's controls to the tracker.

import { setText } from "../screens/dom.js";
import { Home } from "../screens/home.js";
import { showPreview } from "../screens/seat.js";
import { Stage } from "../screens/stage.js";
import { isThisSurface, locate, surfaceFromWindow, watchPointer } from "../screens/surface.js";
import { Recordings } from "./recordings.js";
import { call, watch } from "./tracker.js";

const STALE_MS = 2000;
const NO_FRAMES = "No frames are arriving. Check the camera, and the tracker's log.";

const element = (id) => document.getElementById(id);
const stage = new Stage(run, askConsentAgain);
const recordings = new Recordings();
const home = new Home({
  open: (request, diagonalIn) => stage.open(request, diagonalIn),
  reset: () => call("reset"),
  learn: (on) => on || call("forget_clicks"),
  list: () => call("profiles"),
  save: (name, eyePixels) => call("save", { name, eye_pixels: eyePixels }),
  load: (name) => call("load", { name }),
  delete: (name) => call("delete", { name }),
});
let state = null;
let staleTimer = 0;
// The recordings that there were before one that has begun and not reached its end.
let unfinished = null;

function showOutage(status, reason) {
  clearTimeout(staleTimer);
  home.showOutage(status, reason);
  stage.showGaze(null);
}

function expectFrames() {
  clearTimeout(staleTimer);
  staleTimer = setTimeout(() => showOutage("No frames", NO_FRAMES), STALE_MS);
}

function showLive(live) {
  expectFrames();
  home.showLive(live);
  stage.showGaze(state && element("show-dot").checked ? live.point : null, state?.screen, state?.calibrated);
}

function showState(next) {
  // A new page must show that clicks count, or they could not be turned off.
  if (!state && next.clicks) element("learn").checked = true;
  if (!state || element("status").textContent === "Disconnected") expectFrames();
  state = next;
  home.showState(state);
  for (const place of document.querySelectorAll(".session-dir")) setText(place, state.session_dir);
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
    if (request.routine === "record") unfinished ??= await call("recordings");
    const report = await call("run", request, onCue, signal);
    unfinished = null;
    return report;
  } finally {
    pauseWatching(false);
    expectFrames();
  }
}

const consent = element("consent");

/** Each recording is agreed to anew. */
function askConsent() {
  if (!home.canBegin()) return;
  consent.firstElementChild.reset();
  consent.showModal();
}

function askConsentAgain() {
  unfinished = null; // The failure has named its file.
  stage.element.addEventListener("close", askConsent, { once: true });
  stage.element.close();
}

stage.element.addEventListener("close", () => {
  if (unfinished) recordings.open(unfinished);
  unfinished = null;
});
element("record").addEventListener("click", askConsent);
element("show-recordings").addEventListener("click", () => recordings.open());
element("decline").addEventListener("click", () => consent.close());
consent.addEventListener("submit", (event) => {
  const { subject, eye_pixels, consent: agreed } = event.target.elements;
  home.begin({ routine: "record", subject: subject.value, eye_pixels: eye_pixels.checked, consent: agreed.checked });
});

watchPointer();
addEventListener("pointerdown", (event) => {
  if (!element("learn").checked || !state?.calibrated || state.routine) return;
  if (!isThisSurface(state.screen) || !locate(state.screen).known) return;
  // A click during a blink is no fault of the person's, so a refusal is not shown.
  call("click", { point: surfaceFromWindow([event.clientX, event.clientY], state.screen) }).catch(() => {});
});

document.body.append(stage.element);
expectFrames();
const handlers = { state: showState, live: showLive, preview: showJpeg };
const pauseWatching = watch(handlers, (reason) => {
  showOutage("Disconnected", reason);
  home.showUnknown();
});
