// Learning from clicks, as in emc_gaze/calibration/clicks.py.

import { clicks as PY } from "../python.js";
import type { Features } from "./features.js";
import { gazeOf } from "./gaze.js";
import { anglesOf, movedPlane, positionM } from "./geometry.js";
import type { RidgeHead } from "./head.js";
import { add, clamp, combine, cross, degrees, identity, type Mat, median, norm, plus, scale, sub, type Vec } from "./matrix.js";
import type { Profile } from "./profile.js";
import { targetSlopes } from "./ridge.js";
import { RobustRls } from "./rls.js";

/** Learns a change to the `explicit` profile, which itself stays as it was. */
export class Clicks {
  count = 0;
  #head: RidgeHead;
  #embeddingRad: number;
  #rls: RobustRls;

  constructor(readonly explicit: Profile) {
    this.#head = explicit.fine ?? explicit.coarse;
    this.#embeddingRad = this.#head.priors.embedding_rad * PY.EMBEDDING_SHARE;
    this.#rls = new RobustRls(10 + this.#head.embeddingWeights.flat().length);
  }

  /** The clicks' share, 0..1. It grows with the places clicked. */
  get blend(): number {
    const [none, all] = PY.PLACES_TO_BLEND;
    return clamp((this.#rls.places - none) / (all - none), 0, 1);
  }

  /** Learns from a click and the valid frames just before it. False if the eyes seem to have been elsewhere. */
  add(point: Vec, frames: Features[]): boolean {
    const { explicit } = this;
    const reading = frames.at(-1)?.[explicit.fine ? "fine" : "coarse"];
    if (!reading) return false;
    const targetM = positionM(explicit.plane, point);
    const inView = (vector: Vec): Vec => anglesOf(combine(vector, reading.opticalFromView));
    const gazes = frames.map((frame) => gazeOf(frame, explicit.screen, explicit));
    const errorRad = median(gazes.map((gaze) => sub(inView(sub(targetM, gaze.originM)), inView(gaze.direction))));
    if (!(norm(errorRad) <= PY.MAX_ERROR_RAD)) return false;
    const perRad = 1 / Math.max((explicit.errorDeg ?? PY.USUAL_ERROR_DEG) / degrees(1), PY.MIN_NOISE_RAD);
    const slopes = targetSlopes(reading, explicit.plane, point, rigidModesM(targetM));
    const design = identity(2).map((own, axis) => {
      const embedding = own.flatMap((on) => scale(reading.embedding, on * this.#embeddingRad));
      const gain = scale(own, reading.anglesRad[axis] * PY.GAIN);
      return scale([...scale(own, PY.BIAS_RAD), ...gain, ...scale(slopes[axis], -1), ...embedding], perRad);
    });
    const click = { place: point, design, value: scale(errorRad, perRad), weight: 1, trusted: true };
    this.#rls.update(click);
    this.count += Number(click.trusted);
    return click.trusted;
  }

  /** The explicit profile, blended toward what the clicks say. Its samples hold no click. */
  profile(): Profile {
    const { plane, coarse, fine } = this.explicit;
    const weights = scale(this.#rls.weights, this.blend);
    const width = this.#head.embeddingWeights[0].length;
    const extra = [weights.slice(10, 10 + width), weights.slice(10 + width)];
    const changed = (head: RidgeHead): RidgeHead => ({
      ...head,
      biasRad: add(head.biasRad, weights.slice(0, 2), PY.BIAS_RAD),
      gain: add(head.gain, weights.slice(2, 4), PY.GAIN),
      embeddingWeights: head === this.#head ? plus(head.embeddingWeights, extra, this.#embeddingRad) : head.embeddingWeights,
    });
    const moved = movedPlane(plane, (point) => combine(weights.slice(4, 10), rigidModesM(positionM(plane, point))));
    return { ...this.explicit, plane: moved, coarse: changed(coarse), fine: fine && changed(fine) };
  }
}

/** How a position moves (6, 3) under three shifts, and three turns about the camera. */
const rigidModesM = (atM: Vec): Mat => [...identity(3, PY.SHIFT_M), ...identity(3, PY.TURN_RAD).map((axis) => cross(axis, atM))];
