// An exported model on ONNX Runtime Web: the very folder that emc_gaze/estimation/model.py reads.

import { env, InferenceSession, Tensor } from "onnxruntime-web/wasm";

import { type Face, type HeadPose, yawPitchRoll } from "../maths/face.js";
import type { Features, Priors, Reading, Tuning } from "../maths/features.js";
import { clamp } from "../maths/matrix.js";
import { cutPatches, type PatchLayout } from "../maths/patches.js";
import { folders as PY, TUNING } from "../python.js";
import { TrackerError } from "../status.js";
import { load, loadJson, locate } from "./files.js";

interface Entry {
  priors: Priors;
  patches: PatchLayout | null;
}

interface Manifest {
  format: string;
  version: number;
  kind?: string;
  head?: string;
  tuning?: Partial<Tuning>;
  branches: { coarse: Entry; fine?: Entry };
}

export type Branch = Entry & { session: InferenceSession };

export interface Posed {
  face: Face;
  head: HeadPose;
}

export interface Model {
  tuning: Tuning;
  coarse: Branch;
  fine: Branch | null;
}

// Threads share memory, which only an isolated page may do.
export const THREADS = crossOriginIsolated ? clamp(navigator.hardwareConcurrency >> 1, 2, 4) : 1;
env.wasm.numThreads = THREADS;
const RUNTIME = ["runtime/ort.js", "runtime/ort.wasm"];
env.wasm.wasmPaths = { mjs: locate(RUNTIME[0]), wasm: locate(RUNTIME[1]) };

export async function openModel(name: string): Promise<Model> {
  const folder = `models/${name}`;
  const manifest = await loadJson<Manifest>(`${folder}/model.json`);
  if (manifest.kind !== undefined) {
    const message = `${folder} holds a ${manifest.kind}, which runs only in Python. The browser needs a model of emc-gaze-train's own.`;
    throw new TrackerError("no-model", message);
  }
  if (manifest.format !== PY.MODEL_FORMAT || manifest.version > PY.MODEL_VERSION || (manifest.head ?? "ray") !== "ray") {
    throw new TrackerError("no-model", `${folder} is not a model that this release can track with. Export it again.`);
  }
  const open = async (kind: string, entry: Entry): Promise<Branch> => ({
    ...entry,
    session: await load(`${folder}/${kind}.onnx`, (content) => InferenceSession.create(content), RUNTIME),
  });
  const { coarse, fine } = manifest.branches;
  const tuning = { ...TUNING, ...manifest.tuning };
  return { tuning, coarse: await open("coarse", coarse), fine: fine ? await open("fine", fine) : null };
}

/** Both branches on one frame, before their validity is judged. `held` stands in for the coarse one. */
export async function read(model: Model, posed: Posed, held?: Reading): Promise<Features> {
  const coarse = held ?? await readBranch(model.coarse, posed);
  const fine = model.fine && posed.face.eyes ? await readBranch(model.fine, posed) : null;
  return { faceId: 0, stampS: 0, reason: "OK", eyes: ["OPEN", "OPEN"], tuning: model.tuning, coarse, fine, anchor: fine && coarse };
}

/** A patch for each eye. */
export function patchesOf({ patches: layout }: Branch, { face, head }: Posed): Uint8Array[] {
  const both = cutPatches(face, head, face.eyes!, layout!);
  return [both.subarray(0, both.length / 2), both.subarray(both.length / 2)];
}

/** `patches` stand in for the face's own. */
export async function readBranch(branch: Branch, posed: Posed, patches?: Uint8Array[]): Promise<Reading> {
  const [{ session, priors, patches: layout }, { head }] = [branch, posed];
  const inputs: Record<string, () => Tensor> = {
    landmarks_m: () => new Tensor("float32", head.shapeM.flat(), [1, head.shapeM.length, 3]),
    head_angles_rad: () => new Tensor("float32", yawPitchRoll(head.viewFromHead), [1, 3]),
    patches: () => {
      const [left, right] = patches ?? patchesOf(branch, posed);
      const joined = new Uint8Array(2 * left.length);
      joined.set(left);
      joined.set(right, left.length);
      return new Tensor("uint8", joined, [1, 2, layout!.height_px, layout!.width_px]);
    },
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
