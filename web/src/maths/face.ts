// A face and its head pose, as in emc_gaze/faces/face.py and emc_gaze/geometry/head.py.

import { HEAD_TEMPLATE_M, mesh } from "../python.js";
import {
  add, apply, centred, combine, cross, distance, dot, inverse, type Mat, mean, mix, product, scale, sub, transpose, unit,
  type Vec,
} from "./matrix.js";

/** Both eyes with their brows, at the camera's resolution. */
export interface EyeRegion {
  grey: Uint8Array;
  leftPx: number;
  topPx: number;
  widthPx: number;
  /** The mean of its brightest colour, 0..255. Profiles of the first release have none. */
  brightness?: number;
}

export interface Face {
  /** x, y and z of MediaPipe's 478 landmarks, from the image's top-left corner. */
  landmarksPx: Float32Array;
  imagePx: Vec;
  fovDeg: number;
  eyes: EyeRegion | null;
  /** Whether the landmarks show lids that are shut or moving. */
  blinking: boolean;
  /** Whether optical flow moved the last mesh here, so that it says nothing new of the eyes. */
  carried?: boolean;
  /** A unit vector. Its product with another is how alike the two faces are. */
  signature: Vec | null;
}

export interface HeadPose {
  /** The eyes' position in metres, then yaw, pitch and roll in radians, in the optical frame. */
  state: Vec;
  opticalFromView: Mat;
  viewFromHead: Mat;
  /** By default the landmarks that the networks see; about the eyes and along the view frame's axes. */
  shapeM: Mat;
}

const POLAR_STEPS = 30;

export const landmarks = ({ landmarksPx: all }: Face, indices: Vec): Mat =>
  indices.map((index) => [all[3 * index], all[3 * index + 1], all[3 * index + 2]]);
export const eyeCorners = (face: Face): Mat[] => mesh.EYE_CORNERS.map((eye) => landmarks(face, eye));
export const eyeCentersPx = (face: Face): Mat => eyeCorners(face).map(mean);

export function eyeSpanPx(face: Face): number {
  const [[left], [right]] = eyeCorners(face);
  return distance(left, right);
}

const focalPx = (face: Face): number => Math.max(...face.imagePx) / 2 / Math.tan((face.fovDeg * Math.PI) / 360);
export const project = (face: Face, [x, y, z]: Vec): Vec => add(scale(face.imagePx, 0.5), [x, y], focalPx(face) / z);

export const yawPitchRoll = ([[, , left], [rolled, level, up], [, , out]]: Mat): Vec => [
  Math.atan2(-left, out),
  Math.atan2(up, Math.hypot(left, out)),
  Math.atan2(rolled, level),
];

export function fitHead(face: Face, shapeIndices: Vec = mesh.GRAPH_NODES): HeadPose {
  const focal = focalPx(face);
  const ray = ([x, y]: Vec): Vec => [(x - face.imagePx[0] / 2) / focal, (y - face.imagePx[1] / 2) / focal, 1];
  const [left, right] = eyeCentersPx(face).map(ray);
  const [forward, eyeLine] = [unit(add(left, right)), sub(right, left)];
  const across = unit(add(eyeLine, forward, -dot(eyeLine, forward)));
  const viewFromOptical = [across, cross(forward, across), forward];
  const depthPerPx = forward[2] ** 1.5 / focal;
  const inView = (indices: Vec): Mat =>
    landmarks(face, indices).map((pointPx) => {
      const [x, y, z] = apply(viewFromOptical, ray(pointPx));
      return [x / z, y / z, pointPx[2] * depthPerPx];
    });

  const [rigid, template] = [inView(mesh.RIGID), centred(HEAD_TEMPLATE_M)];
  const covariance = product(transpose(centred(rigid)), template);
  // The nearest rotation, by Newton's iteration for the polar decomposition.
  let viewFromHead = covariance;
  for (let step = 0; step < POLAR_STEPS; step++) {
    viewFromHead = transpose(inverse(viewFromHead)).map((row, index) => mix(row, viewFromHead[index], 0.5));
  }
  const perM = dot(viewFromHead.flat(), covariance.flat()) / dot(template.flat(), template.flat());
  const origin = add(mean(rigid), apply(viewFromHead, mean(HEAD_TEMPLATE_M)), -perM);
  const originM = scale(combine([origin[0], origin[1], 1], viewFromOptical), 1 / perM);
  const opticalFromView = transpose(viewFromOptical);
  return {
    state: [...originM, ...yawPitchRoll(product(opticalFromView, viewFromHead))],
    opticalFromView,
    viewFromHead,
    shapeM: inView(shapeIndices).map((point) => scale(sub(point, origin), 1 / perM)),
  };
}
