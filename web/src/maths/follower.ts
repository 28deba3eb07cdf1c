// Carries a face's landmarks from one mesh to the next, as in emc_gaze/faces/follower.py.
// A mesh comes several times a second here, so any change of the eyes simply asks for one.

import { follower as PY, mesh } from "../python.js";
import { eyeCentersPx, type EyeRegion, eyeSpanPx, type Face, landmarks } from "./face.js";
import { add, apply, centred, dot, inner, inverse, type Mat, mean, product, quantile, range, scale, sub, transpose, unit, type Vec } from "./matrix.js";
import { cutEyeRegion } from "./patches.js";
import { aboutMean, greyAround, Windows } from "./windows.js";

const MARGIN_SPANS = 0.9; // around the eyes: room for the nose's windows, and for their motion

/** Every frame is matched against the one that was meshed, so errors do not add up. */
export class Follower {
  #stepPx: number;
  #centrePx: Vec;
  #windows: Windows;
  #columns: Mat;
  #solver: Mat;
  #keyEyes: Vec;
  #eyeNoise: Vec;
  #flow = Array<number>(2 * PY.STABLE.length).fill(0);
  #step = this.#flow;
  #age = 0;

  /** Null for a face that is outside the image. `before` followed it until now, and knows how noisy its eyes are. */
  static of(image: CanvasImageSource, face: Face, before: Follower | null): Follower | null {
    const region = cutEyeRegion(image, face, MARGIN_SPANS);
    return region && new Follower(region, face, before);
  }

  private constructor(region: EyeRegion, private face: Face, before: Follower | null) {
    const stablePx = landmarks(face, PY.STABLE);
    this.#stepPx = eyeSpanPx(face) / PY.SPAN;
    this.#centrePx = mean(stablePx);
    this.#windows = new Windows(region, stablePx, this.#stepPx);
    // How each window's x and y follow from a shift, a growth, and small turns in roll, yaw and pitch.
    this.#columns = centred(stablePx)
      .map((offsetPx) => scale(offsetPx, 1 / this.#stepPx))
      .flatMap(([x, y, z]) => [[1, 0, x, -y, z, 0], [0, 1, y, x, 0, z]]);
    const rows = transpose(this.#columns);
    this.#solver = product(inverse(inner(rows, rows)), rows);
    this.#keyEyes = this.#eyes(region, face);
    this.#eyeNoise = before ? before.#eyeNoise : [0];
  }

  /** The face in this frame, or null after fast motion, a poor match, a saccade or a blink. */
  follow(image: CanvasImageSource): Face | null {
    const region = cutEyeRegion(image, this.face, MARGIN_SPANS)!;
    const { flow, mismatch } = this.#windows.find(region, add(this.#flow, this.#step, 0.5));
    const motion = apply(this.#solver, flow);
    const fit = apply(this.#columns, motion);
    const [misfit, step] = [sub(fit, flow), sub(fit, this.#flow)];
    const most = (values: Vec): number => Math.max(...values.map(Math.abs));
    const isSound =
      dot(step, step) <= PY.MAX_STEP ** 2 * PY.STABLE.length &&
      most(motion.slice(0, 2)) <= PY.MAX_SHIFT &&
      most(motion.slice(3)) <= PY.MAX_TURN_RAD &&
      dot(misfit, misfit) <= PY.MAX_MISFIT ** 2 * misfit.length &&
      mismatch < PY.SAME_SKIN_MISMATCH;
    if (!isSound) return null;
    [this.#flow, this.#step] = [fit, step];
    const face = { ...this.face, landmarksPx: this.#moved(motion), carried: true };
    const change = 1 - dot(this.#eyes(region, face), this.#keyEyes);
    const excess = change - PY.NOISE_ALLOWANCE * quantile(this.#eyeNoise, 0.5);
    if (!this.#age++) this.#eyeNoise = [...this.#eyeNoise, change].slice(-PY.NOISE_FRAMES);
    return excess > PY.SACCADE_CHANGE ? null : face;
  }

  #moved([shiftX, shiftY, growth, roll, yaw, pitch]: Vec): Float32Array {
    const turn = [[1 + growth, -roll, yaw], [roll, 1 + growth, pitch], [-yaw, -pitch, 1 + growth]];
    const centrePx = add(this.#centrePx, [shiftX, shiftY, 0], this.#stepPx);
    const all = landmarks(this.face, range(mesh.LANDMARK_COUNT));
    return Float32Array.from(all.flatMap((pointPx) => add(centrePx, apply(turn, sub(pointPx, this.#centrePx)))));
  }

  /** Both eye openings, of length one together. Each is about its own mean, so side light counts for nothing. */
  #eyes(region: EyeRegion, face: Face): Vec {
    return unit(eyeCentersPx(face).flatMap((centrePx) => aboutMean(greyAround(region, centrePx, PY.EYE_SIZE, this.#stepPx))));
  }
}
