// What the networks say of a face, as in emc_gaze/estimation/features.py. Both branches read every frame.

import type { REASONS, TUNING } from "../python.js";
import type { EyeState } from "./eyes.js";
import type { Face } from "./face.js";
import { anglesOf, type Plane, positionM } from "./geometry.js";
import { combine, type Mat, sub, type Vec } from "./matrix.js";

/** Why a gaze is not valid, or "OK". */
export type Reason = keyof typeof REASONS;

/** How far calibration may move each group of weights. They come from model.json. */
export type Priors = Record<
  | "bias_rad" | "gain" | "embedding_rad" | "pixels_rad" | "head_motion_rad" | "frame_noise_rad" | "target_noise_rad"
  | "pixel_reach" | "drift_rad",
  number
>;

export interface Reading {
  headState: Vec;
  opticalFromView: Mat;
  anglesRad: Vec;
  embedding: Vec;
  pixels: Vec;
  spreadRad: Vec;
  visibility: number;
  priors: Priors;
}

/** How a model's readings are joined into a gaze, as in emc_gaze/estimation/tuning.py. */
export type Tuning = typeof TUNING;

export interface Features {
  tuning: Tuning;
  faceId: number;
  stampS: number;
  reason: Reason;
  eyes: EyeState[];
  coarse: Reading;
  fine: Reading | null;
  /** The coarse branch's own reading of this frame, if there is a fine one and both eyes are open. */
  anchor: Reading | null;
}

export type Seen = Features & { face: Face };

/** A face that looked at `point`. Frames of one look share an `index`. */
export interface Sample {
  face: Face;
  point: Vec;
  index: number;
  phase: string;
}

export type ReadSample = Sample & Features;

/** Whether the head's direction stands in for the gaze. */
export const isHeadOnly = ({ reason, coarse }: Features): boolean => reason === "EYES_TOO_SMALL" || reason === "HEAD_TURNED" || coarse.visibility === 0;

export const originM = (reading: Reading): Vec => reading.headState.slice(0, 3);

/** From the eyes to a point of the screen, in the reading's view frame. */
export const offsetM = (reading: Reading, plane: Plane, point: Vec): Vec =>
  combine(sub(positionM(plane, point), originM(reading)), reading.opticalFromView);

export const wantedRad = (reading: Reading, plane: Plane, point: Vec): Vec => anglesOf(offsetM(reading, plane, point));
