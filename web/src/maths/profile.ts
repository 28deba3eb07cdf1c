// One person's calibration, as in emc_gaze/calibration/{profile,touch_up}.py.

import { profile as PY, touch_up } from "../python.js";
import { type ReadSample, wantedRad } from "./features.js";
import { errorsOfUnfollowedRad, eyesFollowed, looksOf } from "./following.js";
import { type Plane, planeOf, type Screen } from "./geometry.js";
import { correct, fitRidgeHead, type HeadFit, type RidgeHead } from "./head.js";
import { add, average, degrees, mean, norm, sub } from "./matrix.js";
import type { Look } from "./ridge.js";

export interface Profile {
  screen: Screen;
  samples: ReadSample[];
  /** Where calibration found the screen. */
  plane: Plane;
  coarse: RidgeHead;
  fine: RidgeHead | null;
  /** By target index: the error of a fit that left it out; if the eyes did not follow, how far off they were. */
  errorsRad: Map<number, number>;
  suspects: Set<number>;
  /** The eyes followed the targets. If not, only a load accepts the samples. */
  followed: boolean;
  /** The mean error on trusted targets, each left out of the fit in turn. Null with too few to tell. */
  errorDeg: number | null;
}

/** Fits a new calibration, if the eyes followed its targets. */
export function fitProfile(screen: Screen, samples: ReadSample[]): Profile {
  const profile = fitAsLabelled(screen, samples);
  if (!profile.followed) {
    throw new Error("The eyes did not follow the targets. Look at each dot, and check that the camera does not mirror its image.");
  }
  return profile;
}

/** Fits the samples of a profile that exists already. Wrong labels are not refused: its error tells of them. */
export function fitAsLabelled(screen: Screen, samples: ReadSample[]): Profile {
  const looks = (branch: "coarse" | "fine", later = false): Look[] =>
    samples
      .filter((sample) => sample[branch] && (sample.phase === touch_up.TOUCH_UP) === later)
      .map((sample) => ({ ...sample[branch]!, point: sample.point, index: sample.index }));
  function fitBranches(settled: HeadFit | null): [HeadFit, HeadFit | null] {
    const fine = looks("fine").length ? fitRidgeHead(looks("fine"), screen, settled) : null;
    return [fitRidgeHead(looks("coarse"), screen, fine ?? settled), fine];
  }
  let [coarse, fine] = fitBranches(null);
  const uncalibrated = looksOf(screen, samples.filter((sample) => sample.phase !== touch_up.TOUCH_UP));
  const followed = eyesFollowed(uncalibrated, coarse.suspects);
  // Wrong labels say nothing of the screen, and a tiny one would magnify every error.
  if (!followed) [coarse, fine] = fitBranches({ ...coarse, plane: planeOf(screen), suspects: new Set() });
  const { plane, suspects } = coarse;
  // A screen that the fit made smaller than its given size would make the errors smaller too.
  const shrinkage = screen.width_m ? Math.max(norm(planeOf(screen).edgesM.flat()) / norm(plane.edgesM.flat()), 1) : 1;
  const heldOutRad = [...coarse.heldOutRad, ...(fine?.heldOutRad ?? [])];
  const errorsRad = followed ? new Map(heldOutRad.map(([index, rad]) => [index, rad * shrinkage])) : errorsOfUnfollowedRad(uncalibrated);
  const errorsDeg = [...errorsRad].filter(([index]) => !suspects.has(index)).map(([, errorRad]) => degrees(errorRad));
  return {
    screen, samples, plane, errorsRad, suspects, followed,
    coarse: touchedUp(coarse.head, plane, looks("coarse", true)),
    fine: fine && touchedUp(fine.head, plane, looks("fine", true)),
    errorDeg: errorsDeg.length >= PY.MIN_TARGETS_TO_SCORE ? average(errorsDeg) : null,
  };
}

function touchedUp(head: RidgeHead, plane: Plane, looks: Look[]): RidgeHead {
  if (!looks.length) return head;
  const offsetRad = mean(looks.map((look) => sub(wantedRad(look, plane, look.point), correct(head, look))));
  const share = 1 / (1 + (head.priors.target_noise_rad / touch_up.DRIFT_RAD) ** 2);
  return { ...head, biasRad: add(head.biasRad, offsetRad, share) };
}
