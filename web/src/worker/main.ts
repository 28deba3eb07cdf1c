// The worker, where all networks run. It answers calls one at a time, in the order in which they came.

import type { FaceLandmarker } from "@mediapipe/tasks-vision";

import type { Face } from "../maths/face.js";
import { cutEyeRegion } from "../maths/patches.js";
import type { Seen } from "../runner.js";
import { asTrackerError } from "../status.js";
import { findFaces, openLandmarker } from "./landmarks.js";
import { type Model, openModel, read, THREADS } from "./model.js";

const models = new Map<string, Model>();
let landmarker: FaceLandmarker | undefined;

async function modelNamed(name: string): Promise<Model> {
  if (!models.has(name)) models.set(name, await openModel(name));
  return models.get(name)!;
}

const calls = {
  /** Loads all that `see` needs, and tells how many threads the gaze networks have. */
  async prepare(name: string): Promise<number> {
    await modelNamed(name);
    landmarker ??= await openLandmarker();
    return THREADS;
  },

  /** Pixels that the model does not read are dropped, so that no profile keeps them. */
  async read(name: string, given: Face): Promise<Seen> {
    const model = await modelNamed(name);
    const face = model.fine ? given : { ...given, eyes: null };
    return { face, ...(await read(model, face)) };
  },

  /** The largest face of a video's next frame. */
  async see(name: string, image: ImageBitmap, fovDeg: number): Promise<{ seen: Seen | null; people: number }> {
    await calls.prepare(name);
    const faces = findFaces(landmarker!, image, fovDeg);
    const eyes = faces.length && (await modelNamed(name)).fine ? cutEyeRegion(image, faces[0]) : null;
    image.close();
    return { seen: faces.length ? await calls.read(name, { ...faces[0], eyes }) : null, people: faces.length };
  },
};

export type Calls = typeof calls;

let queue = Promise.resolve();
onmessage = ({ data: [name, ...values] }: MessageEvent<[keyof Calls, ...unknown[]]>) => {
  queue = queue.then(async () => {
    try {
      postMessage({ result: await Reflect.apply(calls[name], calls, values) });
    } catch (error) {
      const { state, message } = asTrackerError(error);
      postMessage({ failure: { state, message } });
    }
  });
};
