// Joins the shared page to a tracker in this tab.

import { setText } from "../screens/dom.js";
import { Home } from "../screens/home.js";
import { showPreview } from "../screens/seat.js";
import { attempt } from "../screens/toast.js";
import { GazeTracker, listProfiles, type Routine, type State, type Status } from "../src/index.js";
import { describeFrame } from "./live.js";

const INVITATION = "See where you look, with nothing to install. The picture never leaves this device.";
const LOOKS: Record<State, [title: string, mood: string]> = {
  stopped: ["Camera off", "resting"],
  paused: ["Paused", "resting"],
  asking: ["Waiting for the camera", "waiting"],
  loading: ["Loading", "waiting"],
  tracking: ["Starting", "waiting"],
  stalled: ["No frames", "waiting"],
  refused: ["Camera refused", "trouble"],
  "no-camera": ["No camera", "trouble"],
  "camera-busy": ["Camera busy", "trouble"],
  "no-model": ["Model missing", "trouble"],
  unsupported: ["Not supported", "trouble"],
  failed: ["Failed", "trouble"],
};

const element = <Kind extends HTMLElement = HTMLInputElement>(id: string): Kind => document.getElementById(id) as Kind;
const [cover, model, dot] = [element("cover"), element<HTMLSelectElement>("model"), element("show-dot")];
const tracker = new GazeTracker({ model: model.value, dot: dot.checked });
const home = new Home({
  async open(request: { routine: Routine; head_motion?: boolean }, diagonalIn: number) {
    await tracker.configure({ diagonalIn: diagonalIn || undefined });
    if (await start()) await tracker.calibrate(request.routine, { headMotion: request.head_motion });
  },
  reset: async () => tracker.reset(),
  claim: () => tracker.claim(),
  learn: (learnFromClicks: boolean) => tracker.configure({ learnFromClicks }),
  list: listProfiles,
  save: (name: string, eyePixels: boolean) => tracker.saveProfile(name, { eyePixels }),
  load: (name: string) => tracker.loadProfile(name),
  delete: (name: string) => tracker.deleteProfile(name),
});

/** Resolves to whether it tracks. The cover tells why it does not. */
const start = (): Promise<boolean> => tracker.start().then(() => ["tracking", "stalled"].includes(tracker.status.state), () => false);

function showStatus({ state, message }: Status): void {
  const [title, mood] = LOOKS[state];
  home.showOutage(title, "");
  Object.assign(cover, { hidden: false, className: `cover ${mood}` });
  setText(cover.children[0], state === "stopped" ? "Track your gaze" : title);
  setText(cover.children[1], state === "stopped" ? INVITATION : state === "tracking" ? "Waiting for the first frame…" : message);
  element("start").hidden = mood === "waiting";
  element("stop").hidden = mood !== "waiting";
}

function showCalibration(): void {
  const { name = "", standing = "none", note, screen, errorDeg, checkedDeg, clicks, clickWeight } = tracker.calibration ?? {};
  const waiting = ["other_face", "unsure", "other_camera"].includes(standing);
  const figures = { error_deg: errorDeg, checked_deg: checkedDeg, clicks, click_blend: clickWeight };
  home.showState({ calibrated: standing !== "none" && !waiting, waiting, standing, note, screen, profile_name: name, ...figures });
}

tracker.on("status", showStatus);
tracker.on("calibration", showCalibration);
tracker.on("frame", async (frame) => {
  if (document.body.dataset.stage) return;
  const picture = await createImageBitmap(tracker.video);
  if (tracker.status.state !== "tracking") return picture.close();
  Object.assign(cover, { hidden: true, className: "cover" });
  home.showLive(describeFrame(frame, picture));
  showPreview(picture);
});

element("start").onclick = start;
element("stop").onclick = () => tracker.stop();
dot.onchange = () => tracker.configure({ dot: dot.checked });
model.onchange = async () => {
  model.disabled = true;
  await attempt(() => tracker.configure({ model: model.value }));
  Object.assign(model, { disabled: false, value: tracker.options.model });
};

document.querySelector(".camera")!.append(cover);
document.querySelector<HTMLInputElement>("[name=routine][value=pursuit]")!.checked = true;
showStatus(tracker.status);
showCalibration();
