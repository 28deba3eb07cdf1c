// The camera preview, with the eyes, the gaze rays and the guide to sitting well.

import { setText } from "./dom.js";

const COMPANY = "Others are in view. This page follows the nearest person, whose eyes are outlined.";
const BADLY_PLACED = "That person is badly placed. To calibrate, be the nearest.";

const camera = () => document.getElementById("camera");
let picture = null;
let face = null;
let seated = false;

/** Takes over the ImageBitmap `next`. */
export function showPreview(next) {
  picture?.close();
  picture = next;
  draw(picture);
}

export function showSeating(live) {
  face = live.face;
  const guidance = live.light || face?.distance || face?.position;
  seated = Boolean(face) && !guidance;
  // In company, whoever reads this may not be the one who should move.
  const advice = live.people > 1 ? [COMPANY, live.reason, live.light || (guidance && BADLY_PLACED)] : [live.reason, guidance];
  setText(document.getElementById("advice"), advice.filter(Boolean).join(" ") || "You are well placed.");
  showCheck("distance", face?.distance, face && `${Math.round(20 * face.distance_m) * 5} cm`);
  showCheck("position", face?.position, face?.position ? "off-centre" : "centred");
  // Light is judged from the picture.
  showCheck("light", live.preview && (face || live.light) ? live.light : undefined, live.light ? "too dark" : "enough");
  document.getElementById("no-preview").hidden = live.preview;
  if (!live.preview) {
    picture = null;
    draw({ width: 640, height: face ? 640 / face.aspect : camera().height * (640 / camera().width) });
  }
}

export function showNoCamera(reason) {
  picture = face = null;
  camera().getContext("2d").reset();
  setText(document.getElementById("advice"), reason);
  for (const name of ["distance", "position", "light"]) showCheck(name);
}

function showCheck(name, advice, value) {
  const item = document.getElementById(name);
  const known = advice !== undefined;
  item.className = known ? (advice ? "off" : "ok") : "";
  setText(item.lastChild, known ? value : "–");
}

function draw(size) {
  const context = camera().getContext("2d");
  const { width, height } = Object.assign(camera(), { width: size.width * 2, height: size.height * 2 });
  const stroke = (colour, thickness, trace) => {
    context.beginPath();
    trace();
    Object.assign(context, { strokeStyle: colour, lineWidth: (thickness * height) / 480, lineCap: "round" }).stroke();
  };
  const polyline = (points) => points.forEach(([x, y]) => context.lineTo(x * width, y * height));
  if (picture) context.drawImage(picture, 0, 0, width, height);
  if (!seated) {
    context.setLineDash([height / 60, height / 50]);
    stroke("#ffffffc0", 2, () => context.ellipse(width / 2, height / 2, height / 4.4, height / 3.3, 0, 0, 2 * Math.PI));
    context.setLineDash([]);
  }
  if (!face) return;
  for (const eye of face.eyes) stroke("#7ff0dd", 1, () => polyline([...eye, eye[0]]));
  for (const [x, y] of face.ray ? face.pupils : []) {
    const ray = [[x, y], [x + face.ray[0], y + face.ray[1]]];
    stroke("#ffffffb0", 3.5, () => polyline(ray));
    stroke("#5b45e0", 2, () => polyline(ray));
  }
}
