// Python's landmarks and pictures, as the browser's networks read them.

import { cutEyeRegion, Inference } from "/gaze/parts.js";

export async function read(model, frames) {
  const [inference, seen] = [new Inference(), []];
  for (const { png, landmarks, ...camera } of frames) {
    const image = await createImageBitmap(new Blob([Uint8Array.from(atob(png), (letter) => letter.charCodeAt(0))]));
    const face = { ...camera, landmarksPx: Float32Array.from(landmarks) };
    seen.push(await inference.call("read", model, { ...face, eyes: cutEyeRegion(image, face) }));
  }
  inference.close();
  return seen;
}
