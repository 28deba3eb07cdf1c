// Whether a face's readings measure its gaze, as in emc_gaze/estimation/{validity,one_eye}.py.

import { type Clarity, EyeWatch } from "../maths/eyes.js";
import { eyeSpanPx, yawPitchRoll } from "../maths/face.js";
import type { Features, Reading, Reason } from "../maths/features.js";
import { add, scale, sub, type Vec } from "../maths/matrix.js";
import { face as FACE, one_eye, validity as PY } from "../python.js";
import { type Branch, type Model, patchesOf, type Posed, readBranch } from "./model.js";

const clarityOf = ({ spreadRad, visibility }: Reading): Clarity => ({ uncertaintyRad: spreadRad[1], visibility });

/** The network needs two patches, so it gets each eye's twice. */
async function clarityOfEach(fine: Branch, posed: Posed): Promise<Clarity[]> {
  const each = [];
  for (const patch of patchesOf(fine, posed)) each.push(clarityOf(await readBranch(fine, posed, [patch, patch])));
  return each;
}

/** The other eye is blanked, as the network has learnt to pass over a covered one. */
function readAlone(fine: Branch, posed: Posed, eye: number): Promise<Reading> {
  const patches = patchesOf(fine, posed);
  patches[1 - eye].fill(patches[eye].reduce((sum, level) => sum + level, 0) / patches[eye].length);
  return readBranch(fine, posed, patches);
}

/** An eye alone reads a few degrees off, so it gives only the change since both were open. */
class OneEye {
  #bothOpen: [Posed, Features][] = [];
  /** The open eye alone, in the oldest of those frames. */
  #then: [number, Reading] | null = null;

  note(posed: Posed, features: Features): void {
    if (features.fine) [this.#bothOpen, this.#then] = [[...this.#bothOpen.slice(1 - one_eye.LOOK_BACK_FRAMES), [posed, features]], null];
  }

  /** It has no anchor, as the landmarks of the other eye would mislead. */
  async read(fine: Branch, posed: Posed, eye: number, features: Features): Promise<Features> {
    const now = await readAlone(fine, posed, eye);
    if (!this.#bothOpen.length) return { ...features, fine: now, anchor: null };
    const [thenPosed, { coarse, fine: both }] = this.#bothOpen[0];
    if (this.#then?.[0] !== eye) this.#then = [eye, await readAlone(fine, thenPosed, eye)];
    const [, then] = this.#then;
    const moved = (start: Reading, name: "anglesRad" | "embedding" | "pixels"): Vec => add(start[name], sub(now[name], then[name]));
    const { headState, opticalFromView } = now;
    return {
      ...features,
      anchor: null,
      coarse: { ...coarse, headState, opticalFromView, anglesRad: moved(coarse, "anglesRad"), spreadRad: scale(coarse.spreadRad, one_eye.WIDER) },
      fine: {
        ...now,
        anglesRad: moved(both!, "anglesRad"),
        embedding: moved(both!, "embedding"),
        pixels: moved(both!, "pixels"),
        spreadRad: now.spreadRad.map((rad, at) => Math.max(rad, both!.spreadRad[at] * one_eye.WIDER)),
      },
    };
  }
}

/** Follows one face. A new one judges a still. */
export class Judge {
  #watch = new EyeWatch();
  #oneEye = new OneEye();
  #wasTurned = false;

  constructor(private model: Model) {}

  async judged(posed: Posed, features: Features, stepS: number): Promise<Features> {
    const fine = features.fine && this.model.fine;
    // Landmarks cannot tell whether the eyes are in view.
    const clarity = features.fine ? clarityOf(features.fine) : { ...clarityOf(features.coarse), visibility: 1 };
    const [eyes, reason, isLasting] = await this.#watch.update(fine ? posed.face : { ...posed.face, eyes: null }, stepS, clarity, fine && (() => clarityOfEach(fine, posed)));
    if (fine && reason === "OK" && eyes[0] !== eyes[1]) features = await this.#oneEye.read(fine, posed, eyes.indexOf("OPEN"), features);
    else if (reason === "OK") this.#oneEye.note(posed, features);
    else if (isLasting) features = { ...features, coarse: { ...features.coarse, visibility: 0 } };
    return { ...features, eyes, reason: this.#headReason(posed, features.fine) ?? reason };
  }

  #headReason({ face, head }: Posed, fine: Reading | null): Reason | null {
    if (eyeSpanPx(face) < FACE.MIN_EYE_SPAN_PX) return "EYES_TOO_SMALL";
    const limitRad = this.#wasTurned ? PY.TURNED_BACK_RAD : PY.MAX_HEAD_TURN_RAD;
    const isUnclear = fine !== null && !face.blinking && fine.spreadRad[1] > PY.CLEAR_WHEN_TURNED_RAD;
    this.#wasTurned = head.viewFromHead[2][2] < Math.cos(limitRad) || (isUnclear && Math.abs(yawPitchRoll(head.viewFromHead)[0]) > PY.DOUBTFUL_TURN_RAD);
    return this.#wasTurned ? "HEAD_TURNED" : null;
  }
}
