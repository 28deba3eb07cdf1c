// What the tracker is doing, or why it is not, in words for the person.

const MESSAGES = {
  stopped: "The camera is off.",
  asking: "Allow this page to use the camera.",
  loading: "Loading the models…",
  tracking: "Tracking.",
  stalled: "No frames are arriving. The camera or the tracker has stalled; if that lasts, stop and start again.",
  paused: "The camera is off while this tab is hidden.",
  refused: "The camera is blocked for this page. Allow it in the browser's site settings, then start again.",
  "no-camera": "No camera was found. Connect one, then start again.",
  "camera-busy": "The camera cannot be opened. Close other programs that use it, then start again.",
  "no-model": "A model could not be loaded.",
  unsupported: "Browsers offer the camera only to pages on HTTPS or on localhost.",
  failed: "Tracking broke off. Start again.",
};

/** Without a frame for this long, what is shown is no longer true. */
export const STALL_S = 3;

export type State = keyof typeof MESSAGES;

export interface Status {
  state: State;
  message: string;
}

export const statusOf = (state: State, message: string = MESSAGES[state]): Status => ({ state, message });

/** Why tracking cannot start or go on. */
export class TrackerError extends Error implements Status {
  constructor(readonly state: State, message: string = MESSAGES[state]) {
    super(message);
  }
}

export const asTrackerError = (error: unknown): TrackerError =>
  error instanceof TrackerError ? error : new TrackerError("failed", `${MESSAGES.failed} (${error})`);

export const missing = (path: string, why: string): TrackerError =>
  new TrackerError("no-model", `${path} ${why}. Check the connection, and that the site holds all that “make web” built.`);
