// From features and a profile to a gaze, as in emc_gaze/calibration/ray.py.

import { ray as PY } from "../python.js";
import { type Features, isHeadOnly, originM, type Reading, type Reason, type Tuning } from "./features.js";
import { anglesOf, directionOf, intersect, planeOf, type Screen } from "./geometry.js";
import { correct, distanceFromCalibration, type RidgeHead } from "./head.js";
import { add, apply, combine, degrees, dot, mix, norm, scale, sub, unit, type Vec } from "./matrix.js";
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
  let direction = branchDirection(coarse, profile?.coarse);
  let radiusRad = branchRadiusRad(coarse, profile?.coarse, profile, tuning);
  if (fine && (!profile || profile.fine)) {
    const [wholeGap, across] = [gap ?? branchGap(features, profile) ?? [0, 0, 0], apply(fine.opticalFromView, [1, 0, 0])];
    const yawGap = scale(across, dot(wholeGap, across));
    const pitchGap = sub(wholeGap, yawGap);
    direction = unit(add(add(branchDirection(fine, profile?.fine), yawGap, tuning.coarse_share), pitchGap, tuning.coarse_pitch_share));
    const fineRadiusRad = branchRadiusRad(fine, profile?.fine, profile, tuning);
    const mixedRad = fineRadiusRad + tuning.coarse_radius_share * (radiusRad - fineRadiusRad);
    const gapsRad = [tuning.yaw_gap_radius * norm(yawGap), tuning.pitch_gap_radius * norm(pitchGap)];
    radiusRad = profile ? fineRadiusRad : Math.hypot(mixedRad, ...gapsRad);
  }
  if (isHeadOnly(features)) {
    [direction, radiusRad] = [headDirection, PY.HEAD_ONLY_RADIUS_RAD];
  } else if (!profile || profile.errorsRad.size === 1) {
    direction = stretched(direction, coarse, tuning, profile && (profile.fine ?? profile.coarse));
  }
  const point = intersect(profile?.plane ?? planeOf(screen), originM(coarse), direction);
  const [valid, calibrated] = [reason === "OK", profile !== null];
  return { faceId, stampS, valid, reason, calibrated, point, originM: originM(coarse), direction, headDirection, down: [0, 1, 0], radiusRad };
}

/** The anchor's direction less the fine branch's, where there are both. */
export const branchGap = ({ anchor, fine }: Features, profile: Profile | null): Vec | null =>
  anchor && fine && sub(branchDirection(anchor, profile?.coarse), branchDirection(fine, profile?.fine));

function branchDirection(reading: Reading, head?: RidgeHead | null): Vec {
  const trust = Math.min(reading.visibility / PY.CLEARLY_VISIBLE, 1) ** 2;
  const anglesRad = head ? mix(head.middleRad, correct(head, reading), trust) : reading.anglesRad;
  return apply(reading.opticalFromView, directionOf(anglesRad));
}

const ramped = (rad: number): number => rad * Math.min(Math.abs(rad) / PY.WIDE_RAD, 1);

/** Looks near the lens, or near the one target that `head` was fitted to, stay nearly as they are. */
function stretched(direction: Vec, { headState, opticalFromView }: Reading, tuning: Tuning, head: RidgeHead | null): Vec {
  const headPitchRad = (state: Vec): number => anglesOf(combine(directionOf(state.slice(3)), opticalFromView))[1];
  const anglesRad = anglesOf(combine(direction, opticalFromView));
  const [yawRad, pitchRad] = head ? sub(anglesRad, head.middleRad) : anglesRad;
  const nodRad = headPitchRad(headState) - (head ? headPitchRad(head.headMean) : 0);
  const [upRad, downRad] = [Math.max(pitchRad, 0), Math.min(pitchRad - nodRad, 0)];
  const moreRad = [tuning.yaw_stretch * ramped(yawRad), tuning.up_stretch * ramped(upRad) + tuning.down_stretch * ramped(downRad)];
  return apply(opticalFromView, directionOf(add(anglesRad, moreRad)));
}

function branchRadiusRad(reading: Reading, head: RidgeHead | null | undefined, profile: Profile | null, tuning: Tuning): number {
  const uncalibratedRad = tuning.radius_scale * PY.RADIUS_90 * reading.spreadRad[0];
  if (!head) return uncalibratedRad;
  const spreadRad = Math.max(reading.spreadRad[1], (profile?.errorDeg ?? 0) / degrees(PY.MEAN_ERROR));
  const driftRad = head.priors.drift_rad * distanceFromCalibration(head, reading);
  const radiusRad = tuning.calibrated_radius_scale * PY.RADIUS_90 * Math.hypot(spreadRad, driftRad, PY.GEOMETRY_RAD);
  return profile?.errorDeg == null ? Math.max(radiusRad, PY.LEFT_BY_FEW_TARGETS * uncalibratedRad) : radiusRad;
}
