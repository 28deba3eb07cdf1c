// Carries a face into other pictures, and tracks a video from its pictures alone.

import { Follower, Inference } from "/gaze/parts.js";
import { imageOf } from "./faces.js";

export default async function ({ key, landmarks, camera, others, video }) {
  const [image, face] = [await imageOf(key), { ...camera, landmarksPx: Float32Array.from(landmarks) }];
  const [carried, tracked, inference] = [[], [], new Inference()];
  for (const png of others) {
    const followed = Follower.of(image, face, null).follow(await imageOf(png));
    carried.push(followed && Array.from(followed.landmarksPx));
  }
  for (const [number, png] of video.entries()) {
    const { seen } = await inference.call("see", "multirate", await imageOf(png), camera.fovDeg, number / 30);
    tracked.push({ carried: Boolean(seen.face.carried), faceId: seen.faceId, reason: seen.reason });
  }
  inference.close();
  return { carried, tracked };
}
