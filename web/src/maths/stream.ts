// From each frame's features to its gaze, as in emc_gaze/calibration/gaps.py and the last stages of emc_gaze/pipeline.py.

import { gaps as PY, timing } from "../python.js";
import type { Features } from "./features.js";
import { branchGap, type Gaze, gazeOf } from "./gaze.js";
import type { Screen } from "./geometry.js";
import { mix, type Vec } from "./matrix.js";
import type { Profile } from "./profile.js";
import { Smoother } from "./smoothing.js";

/** One face's mean `branchGap`: the landmarks are noisier than the pixels, so they only correct them slowly. */
class RunningGap {
  #gap: Vec | null = null;
  #count = 0;
  #validFrames = timing.SETTLING_FRAMES;

  constructor(readonly faceId: number, readonly profile: Profile | null) {
    if (profile) [this.#gap, this.#count] = [[0, 0, 0], PY.AGREEING_MESHES];
  }

  update(features: Features): Vec | null {
    this.#validFrames = features.reason === "OK" ? this.#validFrames + 1 : 0;
    const gap = this.#validFrames > timing.SETTLING_FRAMES && branchGap(features, this.profile);
    if (gap) this.#gap = mix(this.#gap ?? gap, gap, Math.max(PY.NEW_SHARE, 1 / ++this.#count));
    return this.#gap;
  }
}

export class GazeStream {
  #running: RunningGap | null = null;
  #smoother = new Smoother();

  /** Call it for frames with no face too. */
  update(features: Features | null, screen: Screen, profile: Profile | null): { raw: Gaze; smoothed: Gaze } | null {
    if (!features) return (this.#running = null);
    if (this.#running?.faceId !== features.faceId || this.#running.profile !== profile) {
      this.#running = new RunningGap(features.faceId, profile);
    }
    const raw = gazeOf(features, screen, profile, this.#running.update(features));
    return { raw, smoothed: this.#smoother.update(raw) };
  }
}
