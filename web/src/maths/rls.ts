// Recursive least squares that stays bounded and rejects outliers, as in emc_gaze/calibration/fit/rls.py.

import { rls as PY } from "../python.js";
import {
  add, apply, combine, distance, identity, inner, inverse, type Mat, plus, product, quantile, scale, sub, transpose, type Vec,
} from "./matrix.js";
import { heldOut } from "./ridge.js";

export interface Observation {
  place: Vec;
  design: Mat;
  value: Vec;
  weight: number;
  trusted: boolean;
}

interface Evidence {
  information: Mat;
  moment: Vec;
}

const blank = (size: number): Evidence => ({ information: identity(size, 0), moment: Array(size).fill(0) });
const covarianceOf = ({ information }: Evidence): Mat => inverse(plus(identity(information.length), information));
const countTrusted = (entries: Observation[]): number => entries.filter((entry) => entry.trusted).length;

export class RobustRls {
  weights: Vec;
  #past: Evidence;
  #recent: Observation[] = [];

  constructor(size: number) {
    this.#past = blank(size);
    this.weights = this.#past.moment;
  }

  /** How many distinct places the latest trusted observations cover. */
  get places(): number {
    return countTrusted(this.#recent);
  }

  /** Learns from `fresh`, and sets its `trusted`. */
  update(fresh: Observation): void {
    this.#makeRoom(fresh.place);
    this.#recent.push(fresh);
    judge(this.#recent, this.#past);
    // Start afresh from the last few, if they disagree with the past but agree with each other.
    const run = this.#recent.slice(-PY.RUN);
    if (run.length - countTrusted(run) >= PY.RUN - 1) {
      const nothing = blank(this.weights.length);
      judge(run, nothing);
      if (countTrusted(run) >= PY.RUN - 1) [this.#recent, this.#past] = [run, nothing];
      else judge(this.#recent, this.#past);
    }
    const all = this.#recent.reduce(absorbed, this.#past);
    this.weights = apply(covarianceOf(all), all.moment);
  }

  #makeRoom(place: Vec): void {
    const distances = this.#recent.map((entry) => distance(entry.place, place));
    if (Math.min(...distances) < PY.SAME_PLACE) {
      this.#recent.splice(distances.indexOf(Math.min(...distances)), 1);
      return;
    }
    const { information, moment } = this.#recent.length === PY.RECENT ? absorbed(this.#past, this.#recent.shift()!) : this.#past;
    this.#past = { information: information.map((row) => scale(row, PY.FORGETTING)), moment: scale(moment, PY.FORGETTING) };
    for (const entry of this.#recent) entry.weight *= PY.FORGETTING;
  }
}

function absorbed(evidence: Evidence, { design, value, weight, trusted }: Observation): Evidence {
  if (!trusted) return evidence;
  const information = plus(evidence.information, product(transpose(design), design), weight);
  return { information, moment: add(evidence.moment, combine(value, design), weight) };
}

/** Distrusts, worst first, each observation that a fit without it misses by too much. */
function judge(entries: Observation[], past: Evidence): void {
  const covariance = covarianceOf(past);
  const expected = apply(covariance, past.moment);
  const kept = [...entries];
  while (kept.length) {
    const rows = kept.flatMap((entry) => entry.design);
    const precision = inverse(plus(inner(inner(rows, covariance), rows), identity(rows.length)));
    const dual = apply(precision, sub(kept.flatMap((entry) => entry.value), apply(rows, expected)));
    const deviations = kept.map((_, row) => heldOut({ dual, precision }, [row]).deviations);
    const usual = kept.length > PY.RUN ? Math.max(quantile(deviations, 0.25), 1) : 1;
    if (Math.max(...deviations) <= PY.OUTLIER_DEVIATIONS * usual) break;
    kept.splice(deviations.indexOf(Math.max(...deviations)), 1);
  }
  for (const entry of entries) entry.trusted = kept.includes(entry);
}
