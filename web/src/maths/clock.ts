// Time between frames, as in emc_gaze/clock.py.

import { clock } from "../python.js";

export class FrameClock {
  #lastS = -Infinity;

  /** Null at the first frame and after a break, when history must be dropped. */
  stepS(stampS: number): number | null {
    const stepS = stampS - this.#lastS;
    this.#lastS = stampS;
    return stepS >= 0 && stepS <= clock.MAX_GAP_S ? stepS || clock.NOMINAL_STEP_S : null;
  }
}
