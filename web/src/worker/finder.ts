// The largest face of a video. A mesh costs more than all else in a frame, so optical flow fills in between meshes.

import type { FaceLandmarker } from "@mediapipe/tasks-vision";

import type { Face } from "../maths/face.js";
import { Follower } from "../maths/follower.js";
import { findFaces } from "./landmarks.js";

const MESH_PERIOD_S = 0.12; // every fourth frame at 30 Hz. Only a mesh shows who has come.

export class Finder {
  /** How many faces the last mesh found. */
  people = 0;
  #follower: Follower | null = null;
  #canFollow = false;
  #meshedS = -Infinity;
  #camera = "";

  constructor(private landmarker: FaceLandmarker) {}

  /** Without its eyes' pixels. `mayCarry` is false where each frame needs landmarks of its own. */
  find(image: ImageBitmap, fovDeg: number, stampS: number, mayCarry: boolean): Face | null {
    const camera = `${[image.width, image.height, fovDeg]}`;
    const isRecent = stampS > this.#meshedS && stampS < this.#meshedS + MESH_PERIOD_S && camera === this.#camera;
    const carried = mayCarry && isRecent && this.#canFollow && this.#follower?.follow(image);
    if (carried) return carried;
    const faces = findFaces(this.landmarker, image, fovDeg);
    [this.people, this.#meshedS, this.#camera, this.#canFollow] = [faces.length, stampS, camera, false];
    return faces[0] ?? null;
  }

  /** Lets the next frames carry a face that has just been meshed, with its signature. */
  hold(image: ImageBitmap, face: Face): void {
    [this.#follower, this.#canFollow] = [Follower.of(image, face, this.#follower), true];
  }
}
