// The camera, from the request for it until it is off again.

import { type State, TrackerError } from "./status.js";

const STATES: Record<string, State> = {
  NotAllowedError: "refused",
  SecurityError: "refused",
  NotFoundError: "no-camera",
  OverconstrainedError: "no-camera",
};
const DISMISSED = "The browser's question was closed without an answer. Start again, and allow the camera.";
const REVOKED = "The permission to use the camera was withdrawn. Allow it in the browser's site settings, then start again.";
const UNPLUGGED = "The camera was unplugged or taken away. Start again.";
const WISHES = { width: 640, height: 480, facingMode: "user" };

/** Plays the camera in `video`, and turns it off when `signal` aborts. */
export async function openCamera(
  video: HTMLVideoElement,
  wishes: MediaTrackConstraints | undefined,
  signal: AbortSignal,
  onLost: (error: TrackerError) => void,
): Promise<void> {
  if (!navigator.mediaDevices) throw new TrackerError("unsupported");
  const stream = await navigator.mediaDevices.getUserMedia({ video: { ...WISHES, ...wishes } }).catch((error: Error) => {
    throw new TrackerError(STATES[error.name] ?? "camera-busy", /dismissed/i.test(error.message) ? DISMISSED : undefined);
  });
  const [track] = stream.getVideoTracks();
  // The person may have answered the browser's question long after a stop.
  if (signal.aborted) track.stop();
  signal.throwIfAborted();
  signal.addEventListener("abort", () => {
    track.stop();
    video.srcObject = null;
  });
  // A track does not say why it ended. Not every browser can be asked for this permission.
  const permission = await navigator.permissions.query({ name: "camera" as PermissionName }).catch(() => null);
  const wasGranted = permission?.state === "granted";
  track.onended = async () => {
    const now = wasGranted && (await navigator.permissions.query({ name: "camera" as PermissionName }));
    onLost(now && now.state !== "granted" ? new TrackerError("refused", REVOKED) : new TrackerError("no-camera", UNPLUGGED));
  };
  signal.throwIfAborted();
  await Object.assign(video, { srcObject: stream, muted: true, playsInline: true }).play();
}

/** The newest frame each time one is wanted, with its time of capture. Those in between are dropped, never queued. */
export async function* frames(video: HTMLVideoElement, signal: AbortSignal): AsyncGenerator<[ImageBitmap, number]> {
  let stampS: number | null = null;
  let wake = (): void => {};
  const note: VideoFrameRequestCallback = (nowMs, { captureTime }) => {
    stampS = Math.min(captureTime ?? nowMs, nowMs) / 1000;
    if (!signal.aborted) video.requestVideoFrameCallback(note);
    wake();
  };
  video.requestVideoFrameCallback(note);
  signal.addEventListener("abort", () => wake());
  for (;;) {
    if (stampS === null && !signal.aborted) await new Promise<void>((resolve) => (wake = resolve));
    signal.throwIfAborted();
    const takenS = stampS!;
    stampS = null;
    yield [await createImageBitmap(video), takenS];
  }
}
