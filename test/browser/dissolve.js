// The face ids of a video in which one picture fades into another.

import { Inference } from "/gaze/parts.js";
import { imageOf } from "./faces.js";

export default async function ({ pictures, shares, fovDeg }) {
  const [first, second] = await Promise.all(pictures.map(imageOf));
  const canvas = new OffscreenCanvas(first.width, first.height);
  const [context, inference, ids] = [canvas.getContext("2d"), new Inference(), []];
  for (const [number, share] of shares.entries()) {
    for (const [image, alpha] of [[first, 1], [second, share]]) {
      context.globalAlpha = alpha;
      context.drawImage(image, 0, 0);
    }
    const { seen } = await inference.call("see", "multirate", canvas.transferToImageBitmap(), fovDeg, number / 30);
    ids.push(seen?.faceId ?? null);
  }
  inference.close();
  return ids;
}
