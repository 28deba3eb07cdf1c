// Features of stills and of video, as in emc_gaze/estimation/{stills,estimator}.py.

import { BlinkDetector, eyeAspectRatio, eyesShut } from "../maths/aperture.js";
import { FrameClock } from "../maths/clock.js";
import { type Face, fitHead } from "../maths/face.js";
import type { Features, Reading, Seen } from "../maths/features.js";
import { add, mix, sub, type Vec } from "../maths/matrix.js";
import { clock, estimator as PY } from "../python.js";
import { Judge } from "./judge.js";
import { type Model, read } from "./model.js";

/** With no history. */
export async function readStill(model: Model, given: Face): Promise<Seen> {
  const face = { ...given, blinking: eyesShut(given) };
  const posed = { face, head: fitHead(face) };
  return { face, ...(await new Judge(model).judged(posed, await read(model, posed), Infinity)) };
}

/** Follows one face, for as long as it is in view without a break. */
export class Estimator {
  #clock = new FrameClock();
  #blinks = new BlinkDetector();
  #judge: Judge;
  #wasValid = false;
  /** The last coarse reading of open eyes, and the running mean of its angles less the fine ones. */
  #held: { coarse: Reading; offsetRad: Vec } | null = null;

  constructor(readonly model: Model, readonly faceId: number) {
    this.#judge = new Judge(model);
  }

  /** `still` is what calibration is fitted to: the frame read by itself, but refused if tracking refuses it. */
  async update(given: Face, stampS: number, withStill: boolean): Promise<{ seen: Seen; still: Seen | null }> {
    const stepS = this.#clock.stepS(stampS);
    const face = { ...given, blinking: this.#blinks.update(eyeAspectRatio(given), stepS ?? clock.NOMINAL_STEP_S) };
    const posed = { face, head: fitHead(face) };
    const fresh = { ...(await read(this.model, posed, face.carried ? this.#held?.coarse : undefined)), faceId: this.faceId, stampS };
    const seen = { face, ...(await this.#judge.judged(posed, this.#joined(fresh, face), stepS ?? Infinity)) };
    this.#wasValid = seen.reason === "OK";
    const still = withStill ? await new Judge(this.model).judged(posed, fresh, Infinity) : null;
    return { seen, still: still && { ...still, face, reason: this.#wasValid ? still.reason : seen.reason } };
  }

  /** The coarse reading follows the fine one, which is less noisy. */
  #joined(fresh: Features, { blinking, carried }: Face): Features {
    const { fine } = fresh;
    if (!fine) return fresh;
    let anchor = null;
    if (!this.#held || !(blinking || carried)) {
      anchor = fresh.coarse;
      const offsetRad = sub(anchor.anglesRad, fine.anglesRad);
      this.#held = { coarse: anchor, offsetRad: this.#held && this.#wasValid ? mix(this.#held.offsetRad, offsetRad, PY.OFFSET_SHARE) : offsetRad };
    }
    const { headState, opticalFromView, anglesRad } = fine;
    return { ...fresh, anchor, coarse: { ...this.#held.coarse, headState, opticalFromView, anglesRad: add(anglesRad, this.#held.offsetRad) } };
  }
}
