// One person's correction to one branch's gaze angles, as in emc_gaze/calibration/fit/head.py.

import { head as PY } from "../python.js";
import { type Priors, type Reading, wantedRad } from "./features.js";
import type { Plane, Screen } from "./geometry.js";
import {
  add, apply, centred, clamp, combine, inner, type Mat, mean, norm, plus, quantile, range, scale, sub, times, transpose,
  type Vec,
} from "./matrix.js";
import { biasAndGain, fitScreen, heldOut, type Look, noise, solve } from "./ridge.js";

/** Weights have a row for yaw and one for pitch. */
export interface RidgeHead {
  priors: Priors;
  biasRad: Vec;
  gain: Vec;
  embeddingWeights: Mat;
  pixelWeights: Mat;
  motionWeights: Mat;
  pixelMean: Vec;
  headStates: Mat;
  headMean: Vec;
  middleRad: Vec;
}

export interface HeadFit {
  head: RidgeHead;
  plane: Plane;
  /** By target index: the error of a fit that left that target out. */
  heldOutRad: Map<number, number>;
  suspects: Set<number>;
}

const PER_SCALE = PY.HEAD_SCALES.map((size) => 1 / size);

export const distanceFromCalibration = (head: RidgeHead, reading: Reading): number =>
  Math.min(...head.headStates.map((state) => norm(times(sub(state, reading.headState), PER_SCALE))));

/** Calibrated yaw and pitch in the reading's view frame. */
export function correct(head: RidgeHead, reading: Reading): Vec {
  const fade = 1 / (1 + (distanceFromCalibration(head, reading) / head.priors.pixel_reach) ** 2);
  const motionRad = apply(head.motionWeights, sub(reading.headState, head.headMean));
  return [
    times(reading.anglesRad, head.gain),
    apply(head.embeddingWeights, reading.embedding),
    scale(apply(head.pixelWeights, sub(reading.pixels, head.pixelMean)), fade),
    motionRad.map((angle) => clamp(angle, -PY.MAX_HEAD_CORRECTION_RAD, PY.MAX_HEAD_CORRECTION_RAD)),
  ].reduce((sum, term) => add(sum, term), head.biasRad);
}

/** Fits the screen's pose, then a head. A second branch takes the pose and the suspects from `settled`. */
export function fitRidgeHead(looks: Look[], screen: Screen, settled: HeadFit | null): HeadFit {
  const { priors } = looks[0];
  const [anglesRad, embeddings, pixels, headStates] = (["anglesRad", "embedding", "pixels", "headState"] as const).map(
    (name) => looks.map((look) => look[name]),
  );
  const indices = [...new Set(looks.map((look) => look.index))];
  const rowsOf = indices.map((index) => range(looks.length).filter((row) => looks[row].index === index));
  const motionScales = transpose(headStates).map((values, axis) => {
    const moves = rowsOf.map((rows) => rows.map((row) => values[row])).map((held) => Math.max(...held) - Math.min(...held));
    return Math.max(...moves) * PER_SCALE[axis] > PY.MIN_HEAD_RANGE ? priors.head_motion_rad * PER_SCALE[axis] : 0;
  });
  const scales = [embeddings[0].map(() => priors.embedding_rad), pixels[0].map(() => priors.pixels_rad), motionScales];
  const groups = [embeddings, pixels, headStates].map((rows, at) => centred(rows).map((row) => times(row, scales[at])));
  const kernel = groups.map((rows) => inner(rows, rows)).reduce((sum, term) => plus(sum, term));
  const coupled = biasAndGain(anglesRad, priors.bias_rad, [priors.gain, priors.gain]);
  const suspects = new Set(settled?.suspects);
  for (;;) {
    const plane = settled?.plane ?? fitScreen(looks, screen, suspects);
    const residualsRad = looks.map((look) => sub(wantedRad(look, plane, look.point), look.anglesRad));
    const covariance = noise(looks, priors.frame_noise_rad, priors.target_noise_rad, suspects);
    const solution = solve(plus(kernel, covariance), coupled, residualsRad);
    const errors = indices.map((index, at) => ({ index, ...heldOut(solution, rowsOf[at]) }));
    const worst = settled ? null : worstTarget(errors, suspects);
    if (worst !== null) {
      suspects.add(worst);
      continue;
    }
    const duals = [0, 1].map((axis) => solution.dual.filter((_, entry) => entry % 2 === axis));
    const [embeddingWeights, pixelWeights, motionWeights] = groups.map((rows, at) =>
      duals.map((dual) => times(combine(dual, rows), scales[at])),
    );
    const shiftRad = scale(solution.shared.slice(0, 2), priors.bias_rad);
    const extraGain = scale(solution.shared.slice(2), priors.gain);
    const head = {
      priors, embeddingWeights, pixelWeights, motionWeights, headStates,
      biasRad: sub(shiftRad, add(times(mean(anglesRad), extraGain), apply(embeddingWeights, mean(embeddings)))),
      gain: add([1, 1], extraGain),
      pixelMean: mean(pixels),
      headMean: mean(headStates),
      middleRad: add(mean(anglesRad), shiftRad),
    };
    return { head, plane, suspects, heldOutRad: new Map(errors.map(({ index, size }) => [index, size])) };
  }
}

function worstTarget(errors: { index: number; size: number; deviations: number }[], suspects: Set<number>): number | null {
  const trusted = errors.filter(({ index }) => !suspects.has(index));
  if (trusted.length < PY.MIN_TARGETS_TO_DOUBT || suspects.size >= Math.floor(errors.length / 4)) return null;
  const worst = trusted.reduce((first, other) => (other.deviations > first.deviations ? other : first));
  const usual = Math.max(quantile(trusted.map((error) => error.deviations), 0.4), 1);
  return worst.deviations > PY.SUSPECT_DEVIATIONS * usual && worst.size > PY.SUSPECT_ERROR_RAD ? worst.index : null;
}
