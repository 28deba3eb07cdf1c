// Grey eye patches, as in emc_gaze/estimation/patches.py. They are rounded as OpenCV rounds those of training.

import { face as FACE, mesh, patches as PY } from "../python.js";
import { eyeCentersPx, type EyeRegion, eyeSpanPx, type Face, type HeadPose, landmarks, project } from "./face.js";
import { add, clamp, combine, norm, scale, sub, transpose, type Vec } from "./matrix.js";

export interface PatchLayout {
  anchor: "corners" | "pupil";
  width_px: number;
  height_px: number;
  m_per_px: number;
}

const BRIGHTNESS_ROW_STEP = 4;

/** The eyes' surroundings, or null when they are outside the image. */
export function cutEyeRegion(image: CanvasImageSource, face: Face, marginSpans = FACE.EYE_MARGIN): EyeRegion | null {
  const [centers, marginPx] = [transpose(eyeCentersPx(face)), marginSpans * eyeSpanPx(face)];
  const [[leftPx, widthPx], [topPx, heightPx]] = face.imagePx.map((sidePx, axis) => {
    const low = Math.max(Math.trunc(Math.min(...centers[axis]) - marginPx), 0);
    return [low, Math.min(Math.trunc(Math.max(...centers[axis]) + marginPx + 1), sidePx) - low];
  });
  if (!(widthPx > 0 && heightPx > 0)) return null;
  const context = new OffscreenCanvas(widthPx, heightPx).getContext("2d", { willReadFrequently: true })!;
  context.drawImage(image, -leftPx, -topPx);
  const rgba = context.getImageData(0, 0, widthPx, heightPx).data;
  const grey = new Uint8Array(widthPx * heightPx);
  for (let at = 0; at < grey.length; at++) grey[at] = (9798 * rgba[4 * at] + 19235 * rgba[4 * at + 1] + 3735 * rgba[4 * at + 2] + 16384) >> 15;
  const sums = [0, 0, 0];
  for (let row = 0; row < heightPx; row += BRIGHTNESS_ROW_STEP) {
    for (let at = 4 * row * widthPx; at < 4 * (row + 1) * widthPx; at++) if (at % 4 < 3) sums[at % 4] += rgba[at];
  }
  return { grey, leftPx, topPx, widthPx, brightness: Math.max(...sums) / widthPx / Math.ceil(heightPx / BRIGHTNESS_ROW_STEP) };
}

/** Both eyes (2, height, width), the image-left one first. */
export function cutPatches(face: Face, head: HeadPose, region: EyeRegion, layout: PatchLayout): Uint8Array {
  const { width_px: width, height_px: height, m_per_px: mPerPx } = layout;
  const originM = head.state.slice(0, 3);
  const stepsPx = transpose(head.opticalFromView)
    .slice(0, 2)
    .map((axis) => sub(project(face, add(originM, axis, mPerPx)), project(face, originM)));
  const onPupils = layout.anchor === "pupil";
  const toAnchorPx = combine([width / 2, height / 2 + (onPupils ? 0 : PY.ABOVE_CORNERS_M / mPerPx)], stepsPx);
  const factor = clamp(Math.round(norm(stepsPx[0]) + 0.2), 1, PY.MAX_OVERSAMPLING);
  const [across, down] = stepsPx.map((step) => scale(step, 1 / factor));
  const sums = new Float64Array(2 * height * width);
  (onPupils ? landmarks(face, mesh.PUPILS) : eyeCentersPx(face)).forEach(([xPx, yPx], eye) => {
    // Python has these in float32, and a hair's difference can round a whole row of samples the other way.
    const cornerPx = sub([Math.fround(xPx) - region.leftPx, Math.fround(yPx) - region.topPx], toAnchorPx);
    const sample = sampler(region, add(cornerPx, sub(add(across, down), [1, 1]), 0.5), across, down);
    for (let row = 0; row < height * factor; row++) {
      const first = (eye * height + Math.floor(row / factor)) * width;
      for (let column = 0; column < width * factor; column++) sums[first + Math.floor(column / factor)] += sample(column, row);
    }
  });
  // A clamped array rounds halves to even, as OpenCV does except when it halves an image.
  return new Uint8Array(new Uint8ClampedArray(sums.map((sum) => sum / factor ** 2 + (factor === 2 ? 0.1 : 0))).buffer);
}

/** Bilinear samples on a grid, to a 32nd of a pixel. The region's edge repeats outward. */
function sampler({ grey, widthPx }: EyeRegion, first: Vec, across: Vec, down: Vec): (column: number, row: number) => number {
  const heightPx = grey.length / widthPx;
  const at = (x: number, y: number): number => grey[clamp(y, 0, heightPx - 1) * widthPx + clamp(x, 0, widthPx - 1)];
  const place = (axis: number, column: number, row: number): number =>
    (Math.round(1024 * (first[axis] + row * down[axis])) + Math.round(1024 * column * across[axis]) + 16) >> 5;
  return (column, row) => {
    const u = place(0, column, row);
    const v = place(1, column, row);
    const line = (y: number): number => at(u >> 5, y) * (32 - (u & 31)) + at((u >> 5) + 1, y) * (u & 31);
    return (line(v >> 5) * (32 - (v & 31)) + line((v >> 5) + 1) * (v & 31) + 512) >> 10;
  };
}
