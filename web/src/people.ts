// Follows a person across face ids, as emc_gaze/calibration/profiles/people.py does. Only the largest face counts here.

import type { Sample, Seen } from "./maths/features.js";
import { Appearance, isComparable } from "./maths/likeness.js";
import { dot, mean, unit, type Vec } from "./maths/matrix.js";
import { likeness, people } from "./python.js";

/** One face id, for as long as it is in view without a break. */
export class Visit {
  readonly appearance = new Appearance();

  constructor(public seen: Seen) {}

  /** The visit that the next frame belongs to. */
  static after(before: Visit | null, seen: Seen): Visit {
    const visit = before?.seen.faceId === seen.faceId ? Object.assign(before, { seen }) : new Visit(seen);
    const { face } = seen;
    if (face.signature && !(face.blinking && visit.appearance.signature) && isComparable(face)) visit.appearance.add(face.signature);
    return visit;
  }
}

/** Someone who has a calibration, or is giving one. */
export class Person {
  /** Whether the face that has their id is like the samples; null while that is unknown. */
  matches: boolean | null = null;
  /** The id that they have, or had last. */
  #faceId: number | null = null;
  #calibratedAs: Vec | null = null;
  #seenAs: Vec | null = null;

  constructor(samples: Sample[] = []) {
    this.calibrated(samples);
  }

  calibrated(samples: Sample[]): void {
    const signatures = samples.flatMap(({ face }) => (face.signature && isComparable(face) ? [face.signature] : []));
    this.#calibratedAs = signatures.length ? unit(mean(signatures)) : null;
  }

  is(visit: Visit | null): boolean {
    return visit?.seen.faceId === this.#faceId;
  }

  /** Takes this face to be theirs, whatever it looks like. */
  claim(visit: Visit): void {
    [this.#faceId, this.matches] = [visit.seen.faceId, null];
    this.follow(visit);
  }

  /** Ids start anew with the camera. */
  loseId(): void {
    [this.#faceId, this.matches] = [null, null];
  }

  follow(visit: Visit): void {
    const { signature } = visit.appearance;
    const own = [this.#calibratedAs, this.#seenAs].filter((each) => each !== null);
    const products = signature ? own.map((each) => dot(each, signature)) : [];
    // Their last look may tip a near miss, but no more: it would be a second chance for every stranger.
    const isAlike = products[0] > people.NEAR_MISS && Math.max(...products) > likeness.SAME_FACE;
    // With nothing to compare, the first face has to be trusted.
    if (!this.is(visit) && (isAlike || (!own.length && this.#faceId === null))) [this.#faceId, this.matches] = [visit.seen.faceId, null];
    if (!this.is(visit) || !signature) return;
    if (this.#calibratedAs) this.matches ||= isAlike;
    // A face that was only told to use a calibration must not come to stand for its owner.
    if (this.matches !== false) this.#seenAs = signature;
  }
}
