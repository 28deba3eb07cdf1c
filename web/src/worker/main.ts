// The worker, where all networks run. It answers calls one at a time, in the order in which they came.

import type { Face } from "../maths/face.js";
import type { Seen } from "../maths/features.js";
import { Identities } from "../maths/identity.js";
import { signatureOf, type Weights } from "../maths/likeness.js";
import { cutEyeRegion } from "../maths/patches.js";
import { LIKENESS_PATH } from "../python.js";
import { asTrackerError } from "../status.js";
import { Estimator, readStill } from "./estimator.js";
import { loadJson } from "./files.js";
import { Finder } from "./finder.js";
import { openLandmarker } from "./landmarks.js";
import { type Model, openModel, THREADS } from "./model.js";

const models = new Map<string, Model>();
let finder: Finder | undefined;
let estimator: Estimator | null = null;
let weights: Weights | undefined;
const identities = new Identities();

export interface Sight {
  seen: Seen | null;
  /** The same face as calibration reads it, if that was asked for. */
  still: Seen | null;
}

async function modelNamed(name: string): Promise<Model> {
  if (!models.has(name)) models.set(name, await openModel(name));
  weights ??= await loadJson<Weights>(LIKENESS_PATH);
  return models.get(name)!;
}

const signed = (face: Face): Face => ({ ...face, signature: face.signature ?? signatureOf(face, weights!) });

const calls = {
  /** Loads all that `see` needs, and tells how many threads the gaze networks have. */
  async prepare(name: string): Promise<number> {
    await modelNamed(name);
    finder ??= new Finder(await openLandmarker());
    return THREADS;
  },

  /** Fails if the model cannot be used. */
  async check(name: string): Promise<void> {
    await modelNamed(name);
  },

  async read(name: string, face: Face): Promise<Seen> {
    return readStill(await modelNamed(name), signed(face));
  },

  /** The face of a video's next frame, or null for a frame with none. */
  async follow(name: string, given: Face | null, stampS: number, withStill = false): Promise<Sight> {
    const model = await modelNamed(name);
    // Pixels that the model does not read serve the signature alone, so that no profile keeps them.
    const face = given && { ...signed(given), eyes: model.fine && given.eyes };
    const faceId = identities.assign(face, stampS);
    if (!face || faceId === null) return { seen: null, still: (estimator = null) };
    if (estimator?.model !== model || estimator.faceId !== faceId) estimator = new Estimator(model, faceId);
    return estimator.update(face, stampS, withStill);
  },

  /** Follows the largest face of a video's next frame. */
  async see(name: string, image: ImageBitmap, fovDeg: number, stampS: number, withStill = false): Promise<Sight & { people: number }> {
    await calls.prepare(name);
    // Carried landmarks say nothing new of the eyes, which a calibration and a model without pixels both need.
    const mayCarry = !withStill && (await modelNamed(name)).fine !== null;
    const face = finder!.find(image, fovDeg, stampS, mayCarry);
    const sight = await calls.follow(name, face && { ...face, eyes: cutEyeRegion(image, face) }, stampS, withStill);
    const { seen } = sight;
    if (mayCarry && seen?.reason === "OK" && !seen.face.carried) finder!.hold(image, seen.face);
    image.close();
    return { ...sight, people: finder!.people };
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
