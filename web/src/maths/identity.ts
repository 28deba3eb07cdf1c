// An id that stays with the followed face and never passes to another, as in emc_gaze/faces/{continuity,identity}.py.

import { aperture, clock, continuity as PY } from "../python.js";
import { eyeAspectRatio } from "./aperture.js";
import { eyeCentersPx, eyeSpanPx, type Face } from "./face.js";
import { Appearance, isComparable } from "./likeness.js";
import { distance, dot, mean, type Vec } from "./matrix.js";

const MAX_JUMP_SPANS = 2.5; // from one frame to the next; about the side of the box around a face

interface Glimpse {
  signature: Vec;
  /** Shut eyes or a turned head make anyone look like someone else. */
  clear: boolean;
  eyeRatio: number;
}

/** A face may change a lot in small steps, as under a hand, but not at once, and not for good. */
class Track {
  #usual = new Appearance();
  #last: Glimpse | null = null;
  /** A signature that is not part of the usual one yet. */
  #waiting: Vec | null = null;
  #waitedFrames = 0;
  #unusual = 0;

  constructor(readonly faceId: number, private face: Face, public seenS: number) {}

  allows(face: Face, glimpse: Glimpse | null, afterGap: boolean): boolean {
    const [now, before] = [face, this.face].map((each) => mean(eyeCentersPx(each)));
    if (distance(now, before) > MAX_JUMP_SPANS * eyeSpanPx(face)) return false;
    if (!this.#last) return true;
    if (!glimpse) return !afterGap; // A face that cannot be compared may go on, but not come back.
    const likeUsual = this.likeness(glimpse);
    if (likeUsual >= PY.SAME_AS_BEFORE) return true;
    let needed = PY.SAME_AS_BEFORE;
    if (!afterGap && !(glimpse.clear && this.#last.clear)) needed = PY.SAME_IN_POOR_VIEW;
    else if (!afterGap && glimpse.eyeRatio < aperture.NARROWED_SHARE * this.#last.eyeRatio) needed = PY.SAME_WITH_FALLING_LIDS;
    return this.#unusual < PY.MAX_UNUSUAL && Math.max(likeUsual, dot(glimpse.signature, this.#last.signature)) >= needed;
  }

  likeness(glimpse: Glimpse | null): number {
    return glimpse && this.#usual.signature ? dot(glimpse.signature, this.#usual.signature) : 0;
  }

  note(face: Face, glimpse: Glimpse | null, stampS: number): void {
    [this.face, this.seenS, this.#last] = [face, stampS, glimpse ?? this.#last];
    this.#waitedFrames++;
    if (!glimpse?.clear) return;
    // The first glimpses may be the odd ones, as of a face that comes in behind a hand.
    if (this.#usual.count < PY.MAX_UNUSUAL) this.#usual.add(glimpse.signature);
    else if (this.likeness(glimpse) >= PY.LIKE_USUAL) this.#noteUsual(glimpse.signature);
    else [this.#waiting, this.#unusual] = [null, this.#unusual + 1];
  }

  /** Glimpses halfway to another face would draw the usual one toward it, so few count, and each waits for the next. */
  #noteUsual(signature: Vec): void {
    this.#unusual = 0;
    if (this.#waitedFrames < PY.LONGEST_UNCHECKED_FRAMES) return;
    if (this.#waiting) this.#usual.add(this.#waiting);
    [this.#waiting, this.#waitedFrames] = [signature, 0];
  }
}

export class Identities {
  #tracks: Track[] = [];
  #current: Track | null = null;
  #lastId = 0;

  /** The id of the next frame's face. Call it for frames with no face too. */
  assign(face: Face | null, stampS: number): number | null {
    if (!face) return (this.#current = null);
    const [{ signature }, eyeRatio] = [face, eyeAspectRatio(face)];
    const glimpse = signature && { signature, eyeRatio, clear: isComparable(face) && eyeRatio >= aperture.AJAR_RATIO };
    this.#tracks = this.#tracks.filter(({ seenS }) => Math.abs(stampS - seenS) <= clock.MAX_GAP_S);
    // The oldest comes first: a face that came back half hidden got a new id, and should have its own again.
    let track = this.#tracks.find((each) => each.allows(face, glimpse, each !== this.#current));
    if (!track) this.#tracks.push((track = new Track(++this.#lastId, face, stampS)));
    (this.#current = track).note(face, glimpse, stampS);
    return track.faceId;
  }
}
