// Python's landmarks and pictures, as the browser's networks read them.

import { cutEyeRegion, Inference } from "/gaze/parts.js";

export const imageOf = (png) => createImageBitmap(new Blob([Uint8Array.from(atob(png), (letter) => letter.charCodeAt(0))]));

export async function faceOf({ png, landmarks, ...camera }) {
  const image = await imageOf(png);
  const face = { ...camera, landmarksPx: Float32Array.from(landmarks) };
  return { ...face, eyes: cutEyeRegion(image, face) };
}

export async function read(model, frames) {
  const [inference, seen] = [new Inference(), []];
  for (const frame of frames) seen.push(await inference.call("read", model, await faceOf(frame)));
  inference.close();
  return seen;
}
