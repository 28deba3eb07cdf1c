// Whether the eyes followed the targets, judged from uncalibrated readings, as in emc_gaze/calibration/fit/following.py.

import { following as PY } from "../python.js";
import { type ReadSample, wantedRad } from "./features.js";
import { planeOf, type Screen } from "./geometry.js";
import { centred, distance, dot, type Mat, mean, median, norm, quantile, range, sub, total, transpose, type Vec } from "./matrix.js";

/** A row for each target, in the order shown: the view-frame yaw and pitch that were shown and seen. */
export interface Looks {
  indices: Vec;
  shownRad: Mat;
  seenRad: Mat;
}

export function looksOf(screen: Screen, samples: ReadSample[]): Looks {
  const plane = planeOf(screen);
  const indices = [...new Set(samples.map((sample) => sample.index))];
  const byTarget = (anglesRad: (sample: ReadSample) => Vec): Mat =>
    indices.map((index) => mean(samples.filter((sample) => sample.index === index).map(anglesRad)));
  return {
    indices,
    shownRad: byTarget(({ coarse, point }) => wantedRad(coarse, plane, point)),
    // Pixels hold yaw best, and landmarks hold pitch best.
    seenRad: byTarget(({ coarse, fine }) => [(fine ?? coarse).anglesRad[0], coarse.anglesRad[1]]),
  };
}

/** True also where the targets are too few or too close together to tell. `suspects` are glances away. */
export function eyesFollowed(looks: Looks, suspects: Set<number>): boolean {
  const rows = trustedRows(looks, suspects);
  const [shownRad, seenRad] = [looks.shownRad, looks.seenRad].map((all) => rows.map((row) => all[row]));
  if (stayedStill(shownRad, seenRad) || (agreement(shownRad, seenRad) ?? 1) < PY.MIN_AGREEMENT) return false;
  const ofAll = agreement(looks.shownRad, looks.seenRad) ?? 1;
  return ofAll >= PY.MIN_AGREEMENT_OF_ALL && shifted(looks) <= Math.max(ofAll + PY.SHIFT_MARGIN, PY.MIN_AGREEMENT);
}

/** By target index: how far the eyes were from the target, and at least its distance from the middle of the targets. */
export function errorsOfUnfollowedRad(looks: Looks): Map<number, number> {
  const fromMiddleRad = centred(looks.shownRad).map(norm);
  return new Map(missesRad(looks).map((rad, row) => [looks.indices[row], Math.max(rad, fromMiddleRad[row])]));
}

const deviations = (rows: Mat): Vec => transpose(centred(rows)).map((column) => norm(column) / Math.sqrt(rows.length));

/** From each target to the eyes' reading, apart from the offset that most targets share. */
function missesRad({ shownRad, seenRad }: Looks): Vec {
  const offsetsRad = seenRad.map((seen, row) => sub(seen, shownRad[row]));
  const sharedRad = median(offsetsRad);
  return offsetsRad.map((offset) => distance(offset, sharedRad));
}

/** Anybody may glance away, so up to a quarter of the targets can be left out. */
function trustedRows(looks: Looks, suspects: Set<number>): Vec {
  const rows = range(looks.indices.length);
  const leftOut = new Set(rows.filter((row) => suspects.has(looks.indices[row])));
  if (rows.length >= PY.MANY_TARGETS) {
    const misses = missesRad(looks);
    const limitRad = PY.STRAY_RATIO * quantile(misses, 0.5);
    for (const row of rows.toSorted((a, b) => misses[b] - misses[a])) {
      if (leftOut.size < Math.floor(rows.length / 4) && misses[row] > limitRad) leftOut.add(row);
    }
  }
  return rows.filter((row) => !leftOut.has(row));
}

/** The agreement with the previous or the next target. */
function shifted({ shownRad, seenRad }: Looks): number {
  if (shownRad.length < PY.MANY_TARGETS) return 0;
  const late = agreement(shownRad.slice(0, -1), seenRad.slice(1));
  const early = agreement(shownRad.slice(1), seenRad.slice(0, -1));
  return Math.max(late ?? 0, early ?? 0);
}

function stayedStill(shownRad: Mat, seenRad: Mat): boolean {
  const spreadRad = deviations(shownRad);
  const apart = spreadRad.some((rad, axis) => rad >= PY.MIN_SPREAD_RAD[axis]);
  return apart && norm(deviations(seenRad)) < PY.MIN_MOTION * norm(spreadRad);
}

/** The weighted mean of the correlations in yaw and in pitch, -1..1. Null if neither can be judged. */
function agreement(shownRad: Mat, seenRad: Mat): number | null {
  const leastRad = shownRad.length > PY.FEW_TARGETS ? PY.MIN_SPREAD_RAD : PY.MIN_SPREAD_OF_FEW_RAD;
  const weights = deviations(shownRad).map((rad, axis) => (rad >= leastRad[axis] ? PY.WEIGHTS[axis] : 0));
  if (!total(weights)) return null;
  const [shown, seen] = [shownRad, seenRad].map((rows) => transpose(centred(rows)));
  const correlations = [0, 1].map((axis) => dot(shown[axis], seen[axis]) / Math.max(norm(shown[axis]) * norm(seen[axis]), 1e-12));
  return dot(correlations, weights) / total(weights);
}
