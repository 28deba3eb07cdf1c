// From features and a profile to a gaze, as in emc_gaze/calibration/ray.py.

import { ray as PY } from "../python.js";
import { type Features, originM, type Reading, type Reason, type Tuning } from "./features.js";
import { directionOf, intersect, planeOf, type Screen } from "./geometry.js";
import { correct, distanceFromCalibration, type RidgeHead } from "./head.js";
import { apply, degrees, mix, unit, type Vec } from "./matrix.js";
import type { Profile } from "./profile.js";

/** 3D values are in the camera's optical frame: x right, y down, z forward. */
export interface Gaze {
  valid: boolean;
  reason: Reason;
  calibrated: boolean;
  /** In 0..1 from the screen's top left, not clamped; null when the ray misses the screen's plane. */
  point: Vec | null;
  originM: Vec;
  direction: Vec;
  /** Nine times in ten the true direction should lie within this angle. */
  radiusRad: number;
}

/** A profile brings its own screen; `screen` serves without one. */
export function gazeOf({ reason, coarse, fine, tuning }: Features, screen: Screen, profile: Profile | null): Gaze {
  let direction = branchDirection(coarse, tuning, profile?.coarse);
  let radiusRad = branchRadiusRad(coarse, profile?.coarse, profile);
  if (reason === "EYES_TOO_SMALL" || reason === "HEAD_TURNED") {
    [direction, radiusRad] = [directionOf(coarse.headState.slice(3)), PY.HEAD_ONLY_RADIUS_RAD];
  } else if (fine && (!profile || profile.fine)) {
    direction = unit(mix(branchDirection(fine, tuning, profile?.fine), direction, tuning.coarse_share));
    const fineRadiusRad = branchRadiusRad(fine, profile?.fine, profile);
    radiusRad = fineRadiusRad + (profile ? 0 : tuning.coarse_radius_share * (radiusRad - fineRadiusRad));
  }
  const point = intersect(profile?.plane ?? planeOf(screen), originM(coarse), direction);
  return { valid: reason === "OK", reason, calibrated: profile !== null, point, originM: originM(coarse), direction, radiusRad };
}

function branchDirection(reading: Reading, tuning: Tuning, head?: RidgeHead | null): Vec {
  const trust = Math.min(reading.visibility / PY.CLEARLY_VISIBLE, 1) ** 2;
  const anglesRad = head ? mix(head.middleRad, correct(head, reading), trust) : stretched(reading.anglesRad, tuning.yaw_stretch);
  return apply(reading.opticalFromView, directionOf(anglesRad));
}

function stretched([yawRad, pitchRad]: Vec, yawStretch: number): Vec {
  return [yawRad * (1 + yawStretch * Math.min(Math.abs(yawRad) / PY.WIDE_YAW_RAD, 1)), pitchRad];
}

function branchRadiusRad(reading: Reading, head: RidgeHead | null | undefined, profile: Profile | null): number {
  if (!head) return PY.RADIUS_90 * reading.spreadRad[0];
  const spreadRad = Math.max(reading.spreadRad[1], (profile?.errorDeg ?? 0) / degrees(PY.MEAN_ERROR));
  return PY.RADIUS_90 * Math.hypot(spreadRad, head.priors.drift_rad * distanceFromCalibration(head, reading), PY.GEOMETRY_RAD);
}
