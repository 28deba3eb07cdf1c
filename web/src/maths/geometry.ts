// Angles and screens, as in emc_gaze/geometry. 3D values are in the optical frame: x right, y down, z forward.

import { screen as PY } from "../python.js";
import { add, apply, combine, cross, dot, inverse, type Mat, norm, scale, sub, transpose, type Vec } from "./matrix.js";

/** A display that faces the person. What is left out is guessed: a laptop's screen, just under the camera. */
export interface Screen {
  width_px: number;
  height_px: number;
  width_m?: number;
  center_m?: Vec;
}

/** A parallelogram: its top-left corner, then its top and left edges. */
export interface Plane {
  cornerM: Vec;
  edgesM: Mat;
}

export const directionOf = ([yaw, pitch]: Vec): Vec => [
  Math.sin(yaw) * Math.cos(pitch),
  -Math.sin(pitch),
  -Math.cos(yaw) * Math.cos(pitch),
];
export const anglesOf = ([x, y, z]: Vec): Vec => [Math.atan2(x, -z), Math.atan2(-y, Math.hypot(x, z))];
export const angleBetweenRad = (a: Vec, b: Vec): number => Math.atan2(norm(cross(a, b)), dot(a, b));
export const positionM = (plane: Plane, point: Vec): Vec => add(plane.cornerM, combine(point, plane.edgesM));

export function planeOf(screen: Screen): Plane {
  const widthM = screen.width_m ?? PY.LAPTOP_WIDTH_M;
  const heightM = (widthM * screen.height_px) / screen.width_px;
  const centerM = screen.center_m ?? [0, PY.BEZEL_M + heightM / 2, 0];
  return { cornerM: add(centerM, [widthM, -heightM, 0], 0.5), edgesM: [[-widthM, 0, 0], [0, heightM, 0]] };
}

/** The plane after each of its points has moved by `shiftM`. */
export function movedPlane(plane: Plane, shiftM: (point: Vec) => Vec): Plane {
  const [cornerM, ...ends] = [[0, 0], [1, 0], [0, 1]].map((point) => add(positionM(plane, point), shiftM(point)));
  return { cornerM, edgesM: ends.map((end) => sub(end, cornerM)) };
}

/** Where a ray meets the plane, in 0..1 and not clamped; null when it points away or runs parallel. */
export function intersect({ cornerM, edgesM }: Plane, originM: Vec, direction: Vec): Vec | null {
  const fromOptical = inverse(transpose([...edgesM, cross(edgesM[0], edgesM[1])]));
  const [start, step] = [apply(fromOptical, sub(originM, cornerM)), apply(fromOptical, direction)];
  return start[2] * step[2] < 0 ? add(start, step, -start[2] / step[2]).slice(0, 2) : null;
}

/** The change (2, 3) of yaw and pitch for a small move of the far end of an offset. */
export function angleSlopes([x, y, z]: Vec): Mat {
  const flat = x * x + z * z;
  return [scale([-z, 0, x], 1 / flat), scale([x * y, -flat, z * y], 1 / (Math.sqrt(flat) * (flat + y * y)))];
}
