// Faces from MediaPipe Tasks.

import { FaceLandmarker } from "@mediapipe/tasks-vision";

import { eyeSpanPx, type Face } from "../maths/face.js";
import { litert } from "../python.js";
import { TrackerError } from "../status.js";
import { load, locate } from "./files.js";

// MediaPipe looks for new faces only while it has fewer than this, so a few in the background would lock a visitor out.
const MAX_FACES = 8;
const RUNTIME = ["runtime/vision.js", "runtime/vision.wasm"];

export async function openLandmarker(): Promise<FaceLandmarker> {
  if (!new OffscreenCanvas(1, 1).getContext("webgl2")) {
    throw new TrackerError("unsupported", "Finding faces needs WebGL 2. Turn on the browser's graphics acceleration.");
  }
  const files = { wasmLoaderPath: locate(RUNTIME[0]), wasmBinaryPath: locate(RUNTIME[1]) };
  const open = (modelAssetBuffer: Uint8Array): Promise<FaceLandmarker> =>
    FaceLandmarker.createFromOptions(files, {
      baseOptions: { modelAssetBuffer, delegate: "CPU" },
      canvas: new OffscreenCanvas(1, 1),
      runningMode: "VIDEO",
      numFaces: MAX_FACES,
    });
  return load(`models/${litert.TASK_NAME}`, open, RUNTIME);
}

let frameNumber = 0; // stands in for a stamp, which must rise

/** The faces of a video's next frame, largest first and without their eyes' pixels. */
export function findFaces(landmarker: FaceLandmarker, image: ImageBitmap, fovDeg: number): Face[] {
  const { width, height } = image;
  return landmarker
    .detectForVideo(image, ++frameNumber)
    .faceLandmarks.map((points) => new Float32Array(points.flatMap(({ x, y, z }) => [x * width, y * height, z * width])))
    .map((landmarksPx) => ({ landmarksPx, imagePx: [width, height], fovDeg, eyes: null, blinking: false, signature: null }))
    .sort((first, second) => eyeSpanPx(second) - eyeSpanPx(first));
}
