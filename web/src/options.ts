// What a page may set, and the check of it.

import type { Vec } from "./maths/matrix.js";
import { RANGES, SETTINGS } from "./python.js";

export interface Options {
  /** A folder under models/: "multirate", or "emc", which takes its gaze from landmarks alone. */
  model: string;
  /** The URL of the built folder, on the page's own origin. By default that of emc-gaze.js. */
  assets?: string | URL;
  /** Added to the request for the camera, such as a `deviceId`. */
  camera?: MediaTrackConstraints;
  /** The camera's field of view along the image's longer side. */
  fovDeg: number;
  /** The display's diagonal. Without it, calibration estimates the size. */
  diagonalIn?: number;
  /** The middle of the screen in the camera's optical frame. By default it is just under the camera. */
  screenCenterM?: Vec;
  /** Whether a dot follows the gaze. */
  dot: boolean;
  smoothing: boolean;
  /** Whether each press of the pointer refines the calibration. */
  learnFromClicks: boolean;
  /** Stretches a routine's pauses and moving targets; 2 is half the speed. */
  timeScale: number;
}

export const DEFAULTS: Options = {
  model: SETTINGS.model,
  assets: undefined,
  camera: undefined,
  fovDeg: SETTINGS.fov_deg,
  diagonalIn: undefined,
  screenCenterM: undefined,
  dot: false,
  smoothing: true,
  learnFromClicks: false,
  timeScale: 1,
};

const LIMITS = { fovDeg: RANGES.fov_deg, timeScale: RANGES.routine_time_scale, diagonalIn: [3, 300] };

export function requireKnown(kind: string, name: string, known: object): void {
  if (!Object.hasOwn(known, name)) throw new RangeError(`Unknown ${kind} “${name}”. Known: ${Object.keys(known).join(", ")}.`);
}

/** An option that is undefined goes back to its default. */
export function changed(options: Options, changes: Partial<Options>): Options {
  const next = { ...options };
  for (const [name, value] of Object.entries(changes)) {
    requireKnown("option", name, DEFAULTS);
    Object.assign(next, { [name]: value ?? DEFAULTS[name as keyof Options] });
  }
  for (const [name, [low, high]] of Object.entries(LIMITS)) {
    const value = next[name as keyof typeof LIMITS] ?? low;
    if (!(Number.isFinite(value) && value >= low && value <= high)) {
      throw new RangeError(`${name} must be a number between ${low} and ${high}, not ${value}.`);
    }
  }
  const center = next.screenCenterM ?? [0, 0, 0];
  if (center.length !== 3 || !center.every(Number.isFinite)) throw new RangeError("screenCenterM must be three numbers, in metres.");
  if (!/^\w[\w.-]*$/.test(next.model)) throw new RangeError(`model must name a folder under models/, not “${next.model}”.`);
  return next;
}
