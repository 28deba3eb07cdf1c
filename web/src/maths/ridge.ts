// The dual ridge solve and the fit of the screen, as in emc_gaze/calibration/{ridge,observations,screen_fit}.py.

import { observations as NOISE, screen_fit as PY } from "../python.js";
import { offsetM, type Reading, wantedRad } from "./features.js";
import { angleSlopes, movedPlane, type Plane, planeOf, type Screen } from "./geometry.js";
import {
  add, apply, block, centred, combine, cross, diagonal, dot, inner, inverse, type Mat, norm, product, range, scale, sub,
  times, unit, type Vec,
} from "./matrix.js";

/** A sample as one branch read it. */
export interface Look extends Reading {
  point: Vec;
  index: number;
}

/** `dual` and `precision` have two entries a sample: yaw, then pitch. */
export interface Solution {
  shared: Vec;
  dual: Vec;
  precision: Mat;
}

/** Explains `residuals` (N, 2) by a `kernel` (N, N) on each axis, and by `coupled` columns (2N, P) that both share. */
export function solve(kernel: Mat, coupled: Mat, residuals: Mat): Solution {
  const both = inner(coupled, coupled).map((row, i) => row.map((value, j) => value + ((i + j) % 2 ? 0 : kernel[i >> 1][j >> 1])));
  const precision = inverse(both);
  const dual = apply(precision, residuals.flat());
  return { shared: combine(dual, coupled), dual, precision };
}

/** The size of some samples' mean residual under a fit without them: as it is, and in standard deviations. */
export function heldOut({ dual, precision }: Omit<Solution, "shared">, rows: Vec): { size: number; deviations: number } {
  const entries = rows.flatMap((row) => [2 * row, 2 * row + 1]);
  const averaging = [0, 1].map((axis) => entries.map((entry) => (entry % 2 === axis ? 1 / rows.length : 0)));
  const covariance = product(averaging, inverse(block(precision, entries)));
  const residual = apply(covariance, entries.map((entry) => dual[entry]));
  return { size: norm(residual), deviations: Math.sqrt(dot(residual, apply(inverse(inner(covariance, averaging)), residual))) };
}

/** The samples' covariance (N, N). Frames of one look share most of their error. */
export function noise(looks: Look[], frameRad: number, targetRad: number, suspects: Set<number>): Mat {
  const doubts = looks.map((look) => look.spreadRad[1] / NOISE.USUAL_SPREAD_RAD / Math.max(look.visibility, NOISE.MIN_TRUST));
  return looks.map(({ index }, i) =>
    looks.map((other, j) => {
      if (other.index !== index) return 0;
      const usual = targetRad ** 2 + (i === j ? frameRad ** 2 : 0);
      return usual * doubts[i] * doubts[j] + (suspects.has(index) ? NOISE.SUSPECT_NOISE_RAD ** 2 : 0);
    }),
  );
}

/** Columns (2N, 4), scaled by their priors: a shift of each angle, then a stretch of each about its mean. */
export const biasAndGain = (anglesRad: Mat, biasRad: number, gain: readonly number[]): Mat =>
  centred(anglesRad).flatMap(([yaw, pitch]) => [[biasRad, 0, yaw * gain[0], 0], [0, biasRad, 0, pitch * gain[1]]]);

/** How the angles to a point of the screen change (2, M) as it moves by each of `modesM` (M, 3). */
export const targetSlopes = (reading: Reading, plane: Plane, point: Vec, modesM: Mat): Mat =>
  inner(inner(angleSlopes(offsetM(reading, plane, point)), reading.opticalFromView), modesM);

/** Where the screen really is, judged from the calibration. */
export function fitScreen(looks: Look[], screen: Screen, suspects: Set<number>): Plane {
  const guess = planeOf(screen);
  const [right, down] = guess.edgesM.map(unit);
  const axes = [right, down, cross(right, down)];
  const growth = screen.width_m ? PY.SCALE_GIVEN : PY.SCALE_GUESSED;
  const modesM = (point: Vec): Mat => {
    const [x, y] = times(sub(point, [0.5, 0]), guess.edgesM.map(norm));
    const bends = [[x * growth, y * growth, 0], [0, y * PY.ASPECT, 0], [0, 0, y * PY.TILT], [0, 0, x * PY.TILT]];
    return product([...diagonal(PY.SHIFT_M), ...bends, scale([-y, x, 0], PY.ROLL)], axes);
  };
  const moved = (amounts: Vec): Plane => movedPlane(guess, (point) => combine(amounts, modesM(point)));
  const covariance = noise(looks, PY.FRAME_NOISE_RAD, PY.TARGET_NOISE_RAD, suspects);
  const pass = (amounts: Vec): Vec => {
    const plane = moved(amounts);
    const targetRad = looks.map((look) => wantedRad(look, plane, look.point));
    const slopes = looks.map((look) => targetSlopes(look, plane, look.point, modesM(look.point)));
    const own = biasAndGain(targetRad, PY.BIAS_RAD, PY.GAIN);
    const coupled = slopes.flat().map((row, index) => row.concat(own[index]));
    const residuals = looks.map((look, row) => add(sub(look.anglesRad, targetRad[row]), apply(slopes[row], amounts)));
    return solve(covariance, coupled, residuals).shared.slice(0, PY.SCREEN_MODES);
  };
  return moved(range(PY.PASSES).reduce(pass, Array(PY.SCREEN_MODES).fill(0)));
}
