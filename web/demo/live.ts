// A frame as the shared page draws it, with the advice on sitting of emc_gaze/web/{live,seating}.py.

import { type Face, type Frame, type Gaze, REASONS } from "../src/index.js";
import { eyeSpanPx, landmarks, project } from "../src/maths/face.js";
import { add, mean, quantile, sub, transpose, type Vec } from "../src/maths/matrix.js";
import { face as FACE, live, mesh, seating } from "../src/python.js";

const PROBE_PX = 24;
const probe = new OffscreenCanvas(PROBE_PX, PROBE_PX).getContext("2d", { willReadFrequently: true })!;
let stampsS: number[] = [];

export function describeFrame({ stampS, gaze, face, people }: Frame, picture: ImageBitmap): object {
  stampsS = [...stampsS.filter((earlierS, at) => stampS - earlierS < live.RATE_WINDOW_S || at === stampsS.length - 1), stampS];
  const missed = gaze?.point ? "" : "The gaze points away from the screen.";
  return {
    people,
    preview: true,
    rate_hz: (stampsS.length - 1) / (stampS - stampsS[0] || Infinity),
    light: isDark(picture, face) ? "It is too dark. Light your face from the front." : "",
    reason: gaze ? REASONS[gaze.reason] || missed : "No face is in view.",
    face: gaze && face && drawing(face, gaze),
  };
}

function drawing(face: Face, { originM, direction, valid }: Gaze): object {
  const inImage = ([x, y]: Vec): Vec => [x / face.imagePx[0], y / face.imagePx[1]];
  const pupils = landmarks(face, mesh.PUPILS).map(inImage);
  const endM = add(originM, direction, Math.min(live.RAY_M, originM[2] / 2));
  const [nearestM, farthestM] = seating.DISTANCE_M;
  const far = originM[2] > farthestM || eyeSpanPx(face) < 2 * FACE.MIN_EYE_SPAN_PX;
  return {
    pupils,
    eyes: live.OUTLINES.map((outline) => landmarks(face, outline).map(inImage)),
    ray: valid ? inImage(sub(project(face, endM), project(face, originM))) : null,
    distance_m: originM[2],
    distance: far ? "You are too far away. Move closer." : originM[2] < nearestM ? "You are too close. Move back." : "",
    position: positionAdvice(mean(pupils)),
  };
}

function positionAdvice([x, y]: Vec): string {
  const outside = (value: number, [low, high]: Vec): boolean => value < low || value > high;
  if (outside(x, seating.ACROSS)) return `You are off-centre. Move to your ${x < 0.5 ? "left" : "right"}.`;
  return outside(y, seating.DOWN) ? `You are off-centre. Tilt the camera ${y < 0.5 ? "up" : "down"}.` : "";
}

function isDark(picture: ImageBitmap, face: Face | null): boolean {
  const [xs, ys] = face ? transpose(landmarks(face, mesh.RIGID)) : [[0, picture.width], [0, picture.height]];
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  probe.drawImage(picture, left, top, Math.max(...xs) - left, Math.max(...ys) - top, 0, 0, PROBE_PX, PROBE_PX);
  const levels = Array.from(probe.getImageData(0, 0, PROBE_PX, PROBE_PX).data).filter((_, at) => at % 4 !== 3);
  return quantile(levels, 0.98) < seating.DARK_LEVEL;
}
