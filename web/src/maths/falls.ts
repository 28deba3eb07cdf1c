// The start of a blink, as in emc_gaze/eyes/falls.py. For a frame or two, lids that fall read as a look down.

import { falls as PY } from "../python.js";
import type { Gaze } from "./gaze.js";
import { dot, sub, total } from "./matrix.js";

/** Holds back the gazes that begin a drop, until the eyes have stayed open. */
export class FallGuard {
  #held: [Gaze, number][] = [];
  #fallingS = 0;

  /** The valid gazes that are now sure, each with the time since the one before. `shown` is the last output. */
  passed(gaze: Gaze, stepS: number, shown: Gaze): [Gaze, number][] {
    const moved = sub(gaze.direction, shown.direction);
    const downRad = dot(moved, gaze.down);
    const acrossRad = Math.sqrt(Math.max(dot(moved, moved) - downRad ** 2, 0));
    this.#fallingS = downRad > Math.max(PY.FALL_RAD, PY.FALL_SLOPE * acrossRad) ? this.#fallingS + stepS : 0;
    this.#held.push([gaze, stepS]);
    return this.#fallingS > 0 && this.#fallingS < PY.FALL_S ? [] : this.#held.splice(0);
  }

  /** The eyes cannot be read now, so what is held was the lids. Returns the time that it covered. */
  loseSight(): number {
    this.#fallingS = 0;
    return total(this.#held.splice(0).map(([, stepS]) => stepS));
  }
}
