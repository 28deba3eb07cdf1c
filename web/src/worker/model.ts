// An exported model on ONNX Runtime Web: the very folder that emc_gaze/estimation/model.py reads.

import { env, InferenceSession, Tensor } from "onnxruntime-web/wasm";

import { type Face, fitHead, type HeadPose, yawPitchRoll } from "../maths/face.js";
import { type Features, type Priors, type Reading, reasonOf, type Tuning } from "../maths/features.js";
import { clamp } from "../maths/matrix.js";
import { cutPatches, type PatchLayout } from "../maths/patches.js";
import { model as PY, TUNING } from "../python.js";
import { TrackerError } from "../status.js";
import { load, locate } from "./files.js";

interface Entry {
  priors: Priors;
  patches: PatchLayout | null;
}

interface Manifest {
  format: string;
  version: number;
  head?: string;
  tuning?: Partial<Tuning>;
  branches: { coarse: Entry; fine?: Entry };
}

type Branch = Entry & { session: InferenceSession };

export interface Model {
  tuning: Tuning;
  coarse: Branch;
  fine: Branch | null;
}

// Threads share memory, which only an isolated page may do.
export const THREADS = crossOriginIsolated ? clamp(navigator.hardwareConcurrency >> 1, 2, 4) : 1;
env.wasm.numThreads = THREADS;
env.wasm.wasmPaths = { mjs: locate("runtime/ort.js"), wasm: locate("runtime/ort.wasm") };

export async function openModel(name: string): Promise<Model> {
  const folder = `models/${name}`;
  const manifest: Manifest = await load(`${folder}/model.json`, (content) => JSON.parse(new TextDecoder().decode(content)));
  if (manifest.format !== PY.MODEL_FORMAT || manifest.version > PY.MODEL_VERSION || (manifest.head ?? "ray") !== "ray") {
    throw new TrackerError("no-model", `${folder} is not a model that this release can track with. Export it again.`);
  }
  const open = async (kind: string, entry: Entry): Promise<Branch> => ({
    ...entry,
    session: await load(`${folder}/${kind}.onnx`, (content) => InferenceSession.create(content)),
  });
  const { coarse, fine } = manifest.branches;
  const tuning = { ...TUNING, ...manifest.tuning };
  return { tuning, coarse: await open("coarse", coarse), fine: fine ? await open("fine", fine) : null };
}

export async function read(model: Model, face: Face): Promise<Features> {
  const head = fitHead(face);
  const coarse = await readBranch(model.coarse, face, head);
  const fine = model.fine && face.eyes ? await readBranch(model.fine, face, head) : null;
  return { reason: reasonOf(face, head, fine), tuning: model.tuning, coarse, fine };
}

async function readBranch({ session, priors, patches: layout }: Branch, face: Face, head: HeadPose): Promise<Reading> {
  const inputs: Record<string, () => Tensor> = {
    landmarks_m: () => new Tensor("float32", head.shapeM.flat(), [1, head.shapeM.length, 3]),
    head_angles_rad: () => new Tensor("float32", yawPitchRoll(head.viewFromHead), [1, 3]),
    patches: () => new Tensor("uint8", cutPatches(face, head, face.eyes!, layout!), [1, 2, layout!.height_px, layout!.width_px]),
  };
  const outputs = await session.run(Object.fromEntries(session.inputNames.map((name) => [name, inputs[name]()])));
  const output = (name: string): number[] => Array.from(outputs[name].data as Float32Array);
  return {
    headState: head.state,
    opticalFromView: head.opticalFromView,
    anglesRad: output("angles_rad"),
    embedding: output("embedding"),
    pixels: output("pixels"),
    spreadRad: output("spread_rad"),
    visibility: output("visibility")[0],
    priors,
  };
}
