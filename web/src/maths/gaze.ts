// From features and a profile to a gaze, as in emc_gaze/calibration/ray.py.

import { ray as PY } from "../python.js";
import { type Features, isHeadOnly, originM, type Reading, type Reason, type Tuning } from "./features.js";
import { directionOf, intersect, planeOf, type Screen } from "./geometry.js";
import { correct, distanceFromCalibration, type RidgeHead } from "./head.js";
import { add, apply, degrees, mix, sub, unit, type Vec } from "./matrix.js";
import type { Profile } from "./profile.js";

/** 3D values are in the camera's optical frame: x right, y down, z forward. */
export interface Gaze {
  /** It stays with a face, and never passes to another. */
  faceId: number;
  stampS: number;
  valid: boolean;
  reason: Reason;
  calibrated: boolean;
  /** In 0..1 from the screen's top left, not clamped; null when the ray misses the screen's plane. */
  point: Vec | null;
  originM: Vec;
  direction: Vec;
  headDirection: Vec;
  /** The image's downward direction. */
  down: Vec;
  /** Nine times in ten the true direction should lie within this angle. */
  radiusRad: number;
}

/** A profile brings its own screen; `screen` serves without one. `gap` replaces this frame's `branchGap`. */
export function gazeOf(features: Features, screen: Screen, profile: Profile | null, gap: Vec | null = null): Gaze {
  const { faceId, stampS, reason, coarse, fine, tuning } = features;
  const headDirection = directionOf(coarse.headState.slice(3));
  let direction = branchDirection(coarse, tuning, profile?.coarse);
  let radiusRad = branchRadiusRad(coarse, profile?.coarse, profile);
  if (isHeadOnly(reason)) {
    [direction, radiusRad] = [headDirection, PY.HEAD_ONLY_RADIUS_RAD];
  } else if (fine && (!profile || profile.fine)) {
    direction = unit(add(branchDirection(fine, tuning, profile?.fine), gap ?? branchGap(features, profile) ?? [0, 0, 0], tuning.coarse_share));
    const fineRadiusRad = branchRadiusRad(fine, profile?.fine, profile);
    radiusRad = fineRadiusRad + (profile ? 0 : tuning.coarse_radius_share * (radiusRad - fineRadiusRad));
  }
  const point = intersect(profile?.plane ?? planeOf(screen), originM(coarse), direction);
  const [valid, calibrated] = [reason === "OK", profile !== null];
  return { faceId, stampS, valid, reason, calibrated, point, originM: originM(coarse), direction, headDirection, down: [0, 1, 0], radiusRad };
}

/** The anchor's direction less the fine branch's, where there are both. */
export const branchGap = ({ anchor, fine, tuning }: Features, profile: Profile | null): Vec | null =>
  anchor && fine && sub(branchDirection(anchor, tuning, profile?.coarse), branchDirection(fine, tuning, profile?.fine));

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
