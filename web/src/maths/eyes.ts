// Decides each eye's state, as in emc_gaze/eyes/{state,uncertainty,watch}.py. Pairs list the image-left eye first.

import { aperture, state, timing, uncertainty, watch as PY } from "../python.js";
import { openness, winkingEye } from "./aperture.js";
import { eyeCorners, type Face } from "./face.js";
import type { Reason } from "./features.js";
import { average, quantile, type Vec } from "./matrix.js";

export type EyeState = "OPEN" | "CLOSING" | "SHUT" | "OPENING" | "UNSEEN";

/** How well a network can read an eye, or both. */
export interface Clarity {
  uncertaintyRad: number;
  visibility: number;
}

/** Gives each eye's own clarity, at some cost. It is null for a model that needs both eyes. */
export type ReadEach = (() => Promise<Clarity[]>) | null;

const isVisible = ({ visibility }: Clarity): boolean => visibility >= state.MIN_VISIBILITY;
const both = (each: EyeState): EyeState[] => [each, each];

/** Frames that the landmarks pass but the network cannot read, as when the lids move or the light jumps. */
class UncertaintyWatch {
  #recentRad: Vec = [];
  #raisedS = 0;
  #calmS = Infinity;

  exceeds(uncertaintyRad: number, ratio: number): boolean {
    return this.#recentRad.length > 0 && uncertaintyRad > ratio * quantile(this.#recentRad, 0.5);
  }

  /** Whether this frame is of no use. `blinking` is what the landmarks say. */
  spoils(uncertaintyRad: number, stepS: number, blinking: boolean): boolean {
    const { LAST_RISE_S, SETTLED, LEAP, LONGEST_S, RECENT_FRAMES } = uncertainty;
    const raised = this.exceeds(uncertaintyRad, this.#calmS < LAST_RISE_S ? SETTLED : LEAP);
    this.#calmS = blinking || raised ? 0 : this.#calmS + stepS;
    this.#raisedS = this.#calmS < LAST_RISE_S && !blinking ? this.#raisedS + stepS : 0;
    if (raised && this.#raisedS > LONGEST_S) [this.#recentRad, this.#calmS] = [[], Infinity];
    if (this.#calmS < LAST_RISE_S) return true;
    this.#recentRad = [...this.#recentRad, uncertaintyRad].slice(-RECENT_FRAMES);
    return false;
  }
}

/** Follows one face. A new one judges a still. */
export class EyeWatch {
  #uncertainty = new UncertaintyWatch();
  /** The narrowest opening of the blink under way. */
  #narrowest: number | null = null;
  #lostEye: number | null = null;
  #frames = 0;
  #unreadS: number | null = null;

  /** Also tells whether the eyes have been unreadable for longer than a blink. */
  async update(face: Face, stepS: number, clarity: Clarity, readEach: ReadEach): Promise<[EyeState[], Reason, boolean]> {
    const states = await this.#states(face, stepS, clarity, readEach);
    const open = states.filter((each) => each === "OPEN").length;
    this.#frames++;
    if (open === 2 || (readEach && open)) {
      this.#unreadS = null;
      return [states, "OK", false];
    }
    this.#unreadS = this.#unreadS === null ? 0 : this.#unreadS + stepS;
    const isLasting = this.#unreadS >= timing.LONGEST_BLINK_S;
    if (open || states.includes("UNSEEN")) return [states, "EYES_HIDDEN", isLasting];
    return [states, isLasting ? "EYES_CLOSED" : "BLINK", isLasting];
  }

  async #states(face: Face, stepS: number, clarity: Clarity, readEach: ReadEach): Promise<EyeState[]> {
    const [outside, ratios] = [eyesOutside(face), openness(face)];
    if (outside.length === 2 || (face.eyes?.brightness ?? Infinity) < PY.DARK_LEVEL) return both("UNSEEN");
    if (face.blinking) {
      this.#uncertainty.spoils(clarity.uncertaintyRad, stepS, true);
      return this.#lids(ratios).map((each, eye) => (outside.includes(eye) ? "UNSEEN" : each));
    }
    const winking = winkingEye(ratios);
    [this.#lostEye, clarity] = await this.#compared(outside.at(0), winking, clarity, readEach);
    const spoilt = this.#uncertainty.spoils(clarity.uncertaintyRad, stepS, false);
    if (spoilt && this.#narrowest !== null) return both("OPENING");
    this.#narrowest = null;
    if (spoilt || !isVisible(clarity)) return both("UNSEEN");
    if (this.#lostEye === null) return both("OPEN");
    return both("OPEN").with(this.#lostEye, this.#lostEye === winking && !outside.length ? "SHUT" : "UNSEEN");
  }

  #lids(ratios: Vec): EyeState[] {
    this.#narrowest = Math.min(average(ratios), this.#narrowest ?? Infinity);
    const moving = average(ratios) > this.#narrowest + PY.REOPENED_RATIO ? "OPENING" : "CLOSING";
    return ratios.map((ratio) => (ratio < aperture.AJAR_RATIO ? "SHUT" : moving));
  }

  /** The eye that is lost, if one is, and the clarity of what is left. */
  async #compared(outside: number | undefined, winking: number | null, pair: Clarity, readEach: ReadEach): Promise<[number | null, Clarity]> {
    const suspect = outside ?? winking;
    const isDue = this.#frames % PY.COMPARE_EVERY_FRAMES === 0 || this.#uncertainty.exceeds(pair.uncertaintyRad, uncertainty.RISEN);
    if (!readEach || (suspect === null && this.#lostEye === null && !isDue)) return [suspect, pair];
    const each = await readEach();
    const worse = outside ?? Number(each[1].uncertaintyRad > each[0].uncertaintyRad);
    const [lost, kept] = [each[worse], each[1 - worse]];
    const gap = lost.uncertaintyRad / kept.uncertaintyRad;
    const isUnclear = lost.visibility < PY.CLEARLY_VISIBLE && gap > (worse === this.#lostEye ? PY.REGAIN_GAP : PY.LOSE_GAP);
    const isShutOrCovered = gap > PY.WINK_GAP && (worse === winking || !isVisible(lost));
    // Where both are unclear, as in a look down, two are still better than one.
    const isLost = kept.visibility >= PY.CLEARLY_VISIBLE && (isUnclear || isShutOrCovered);
    if (outside === undefined && !isLost) return [null, pair];
    return [worse, { ...kept, visibility: Math.min(kept.visibility, pair.visibility) }];
  }
}

/** Those with a corner beyond the picture's edge. The mesh makes up what it cannot see. */
function eyesOutside(face: Face): Vec {
  const isInside = ([x, y]: Vec): boolean => x >= 0 && x <= face.imagePx[0] && y >= 0 && y <= face.imagePx[1];
  return eyeCorners(face).flatMap((corners, eye) => (corners.every(isInside) ? [] : [eye]));
}
