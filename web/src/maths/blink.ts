// Blinks, as in emc_gaze/eyes/aperture.py and emc_gaze/eyes/lids.py.

import { aperture as PY, lids, mesh } from "../python.js";
import { eyeCorners, type Face, landmarks } from "./face.js";
import { average, distance, mean, quantile, sub, type Vec } from "./matrix.js";

/** The opening between the lids, in eye widths. */
export function eyeAspectRatio(face: Face): number {
  const eyes = eyeCorners(face);
  const [acrossX, acrossY] = sub(eyes[1][0], eyes[0][0]);
  const [lower, upper] = [mesh.LOWER_LIDS, mesh.UPPER_LIDS].map((lid) => mean(landmarks(face, lid.flat())));
  const [gapX, gapY] = sub(lower, upper);
  const widthPx = average(eyes.map(([outer, inner]) => distance(outer, inner)));
  return (gapY * acrossX - gapX * acrossY) / Math.hypot(acrossX, acrossY) / widthPx;
}

export class BlinkDetector {
  #recent: Vec = [];
  #shut = false;
  #narrowS = 0;

  /** Whether eyes with this aspect ratio are blinking or closed. */
  update(ratio: number, stepS: number): boolean {
    const usual = this.#recent.length ? quantile(this.#recent, 0.5) : 0;
    const ajar = Math.min(PY.AJAR_RATIO, PY.REOPEN_SHARE * usual || PY.AJAR_RATIO);
    this.#shut = ratio < PY.SHUT_RATIO || (this.#shut && ratio < ajar);
    if (this.#shut) {
      this.#narrowS = stepS;
      return true;
    }
    if (ratio < (this.#narrowS ? Math.max(PY.REOPEN_SHARE * usual, PY.CLEARLY_OPEN_RATIO) : PY.BLINK_SHARE * usual)) {
      this.#narrowS += stepS;
      if (this.#narrowS <= PY.LONGEST_HALF_BLINK_S) return true;
      this.#recent = [];
    }
    this.#narrowS = 0;
    this.#recent = [...this.#recent, ratio].slice(-PY.RECENT_FRAMES);
    return false;
  }
}

export class LidWatch {
  #recentRad: Vec = [];
  #doubtedS = 0;
  #calmS = Infinity;

  /** Whether the lids spoil this frame. `blinking` is what the landmarks say. */
  moving(doubtRad: number, stepS: number, blinking: boolean): boolean {
    const limit = this.#calmS < lids.LAST_RISE_S ? lids.SETTLED : lids.LEAP;
    const raised = this.#recentRad.length > 0 && doubtRad > limit * quantile(this.#recentRad, 0.5);
    this.#calmS = blinking || raised ? 0 : this.#calmS + stepS;
    this.#doubtedS = this.#calmS < lids.LAST_RISE_S && !blinking ? this.#doubtedS + stepS : 0;
    if (raised && this.#doubtedS > lids.LONGEST_S) [this.#recentRad, this.#calmS] = [[], Infinity];
    if (this.#calmS < lids.LAST_RISE_S) return true;
    this.#recentRad = [...this.#recentRad, doubtRad].slice(-lids.RECENT_FRAMES);
    return false;
  }
}
