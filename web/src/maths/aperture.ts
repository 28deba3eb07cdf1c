// The lids as the landmarks show them, as in emc_gaze/eyes/aperture.py.

import { aperture as PY, mesh } from "../python.js";
import { eyeCorners, type Face, landmarks } from "./face.js";
import { average, distance, mean, quantile, sub, type Vec } from "./matrix.js";

/** The gap between each eye's lids in eye widths, image-left first. */
export function openness(face: Face): Vec {
  const eyes = eyeCorners(face);
  const [acrossX, acrossY] = sub(eyes[1][0], eyes[0][0]);
  const widthPx = average(eyes.map(([outer, inner]) => distance(outer, inner)));
  return mesh.LOWER_LIDS.map((lower, eye) => {
    const [gapX, gapY] = sub(mean(landmarks(face, lower)), mean(landmarks(face, mesh.UPPER_LIDS[eye])));
    return (gapY * acrossX - gapX * acrossY) / Math.hypot(acrossX, acrossY) / widthPx;
  });
}

export function winkingEye(ratios: Vec): number | null {
  const [narrow, wide] = [Math.min(...ratios), Math.max(...ratios)];
  return wide > PY.WINK_OPEN_RATIO && narrow < PY.WINK_SHARE * wide ? ratios.indexOf(narrow) : null;
}

/** The mean `openness` of both eyes; in a wink, that of the open one. */
export function eyeAspectRatio(face: Face): number {
  const ratios = openness(face);
  return winkingEye(ratios) === null ? average(ratios) : Math.max(...ratios);
}

/** The test for a lone frame, where nothing is known of the person. */
export const eyesShut = (face: Face): boolean => eyeAspectRatio(face) < PY.SHUT_RATIO;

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
