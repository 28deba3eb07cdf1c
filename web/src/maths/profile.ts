// One person's calibration, as in emc_gaze/calibration/{profile,touch_up}.py.

import { profile as PY, touch_up } from "../python.js";
import { type ReadSample, wantedRad } from "./features.js";
import type { Plane, Screen } from "./geometry.js";
import { correct, fitRidgeHead, type RidgeHead } from "./head.js";
import { add, average, degrees, mean, sub } from "./matrix.js";
import type { Look } from "./ridge.js";

export interface Profile {
  screen: Screen;
  samples: ReadSample[];
  /** Where calibration found the screen. */
  plane: Plane;
  coarse: RidgeHead;
  fine: RidgeHead | null;
  heldOutRad: Map<number, number>;
  suspects: Set<number>;
  /** The mean error on trusted targets, each left out of the fit in turn. Null with too few to tell. */
  errorDeg: number | null;
}

export function fitProfile(screen: Screen, samples: ReadSample[]): Profile {
  const looks = (branch: "coarse" | "fine", later = false): Look[] =>
    samples
      .filter((sample) => sample[branch] && (sample.phase === touch_up.TOUCH_UP) === later)
      .map((sample) => ({ ...sample[branch]!, point: sample.point, index: sample.index }));
  const fine = looks("fine").length ? fitRidgeHead(looks("fine"), screen, null) : null;
  const coarse = fitRidgeHead(looks("coarse"), screen, fine);
  const { plane, suspects } = coarse;
  const heldOutRad = new Map([...coarse.heldOutRad, ...(fine?.heldOutRad ?? [])]);
  const errorsDeg = [...heldOutRad].filter(([index]) => !suspects.has(index)).map(([, errorRad]) => degrees(errorRad));
  return {
    screen, samples, plane, heldOutRad, suspects,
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
