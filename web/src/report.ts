// How far to trust a profile, as in emc_gaze/calibration/routines/report.py. Fields are named as the shared screens read them.

import { originM } from "./maths/features.js";
import { gazeOf } from "./maths/gaze.js";
import { angleBetweenRad, type Plane, planeOf, positionM } from "./maths/geometry.js";
import { average, centred, degrees, distance, type Mat, mean, norm, quantile, sub, times, total, unit, type Vec } from "./maths/matrix.js";
import type { Profile } from "./maths/profile.js";
import { GRADES, report as PY } from "./python.js";
import type { Take } from "./runner.js";

const FIGURES = ["accuracy_deg", "accuracy_cm", "precision_deg", "precision_cm"] as const;

/** Accuracy is the mean error; precision is the RMS scatter about the mean gaze. Null where there is no sample. */
export type Figures = Record<(typeof FIGURES)[number], number | null>;

export interface TargetReport extends Figures {
  index: number;
  name: string;
  point: Vec;
  samples: number;
  lost: number;
  attempts: number;
  gaze_points: Mat;
  /** Empty for a good target. */
  problem: string;
}

export interface Report extends Figures {
  kind: "calibration" | "validation" | "touch_up";
  samples: number;
  lost: number;
  targets: TargetReport[];
  grade: string;
  screen_size_cm: Vec;
  notes: string[];
}

const figures = (value: (name: keyof Figures) => number | null): Figures =>
  Object.fromEntries(FIGURES.map((name) => [name, value(name)])) as Figures;
const rms = (values: Vec): number => norm(values) / Math.sqrt(values.length);
const truePlane = ({ screen, plane }: Profile): Plane => (screen.width_m ? planeOf(screen) : plane);
const sizeCm = (profile: Profile): Vec => truePlane(profile).edgesM.map((edge) => 100 * norm(edge));
const distanceCm = (profile: Profile, { step, samples }: Take): number =>
  100 * distance(positionM(truePlane(profile), step.point), originM(samples.at(-1)!.coarse));

/** Each target's error is that of a fit which left it out. */
export function calibrationReport(profile: Profile, takes: Take[]): Report {
  const targets = takes.flatMap((take) => {
    const { index, task } = take.step;
    const [target, errorRad] = [measure(profile, take), profile.errorsRad.get(index)];
    if (errorRad !== undefined) {
      Object.assign(target, { accuracy_deg: degrees(errorRad), accuracy_cm: distanceCm(profile, take) * errorRad, gaze_points: [] });
      if (profile.suspects.has(index)) target.problem = "The eyes seem to have been elsewhere, so the fit ignores this target.";
    }
    return task === "rest" || (task === "move_head" && target.problem) ? [target] : [];
  });
  const trusted = targets.filter((target) => !target.problem);
  const notes = trusted.length < 3 ? ["There are too few targets to tell the error. Validate to measure it."] : [];
  if (takes.some((take) => take.step.task === "move_head") && !norm((profile.fine ?? profile.coarse).motionWeights.flat())) {
    notes.push("The head hardly moved in the head-motion step, so no correction for it was learnt.");
  }
  return summary("calibration", profile, takes, targets, trusted.length < 3 ? [] : trusted, notes);
}

/** Every valid frame counts, unsmoothed, and so does every bad target. */
export function validationReport(profile: Profile, takes: Take[]): Report {
  const targets = takes.map((take) => measure(profile, take));
  const counted = targets.filter((target) => target.accuracy_deg !== null);
  const limitDeg = Math.max(PY.BAD_ERROR_DEG, PY.BAD_RATIO * quantile(counted.map((target) => target.accuracy_deg!), 0.5));
  for (const target of counted) if (target.accuracy_deg! > limitDeg) target.problem = "The error is far above that of the other targets.";
  const [redone, missed] = [takes.filter((take) => take.attempts > 1).length, targets.length - counted.length];
  const notes = [];
  if (redone) notes.push(`${redone} of ${targets.length} targets were measured again; their last attempt counts.`);
  if (missed) notes.push(`${missed} of ${targets.length} targets gave no valid gaze, so the figures leave them out.`);
  return summary("validation", profile, takes, targets, counted, notes);
}

function summary(kind: Report["kind"], profile: Profile, takes: Take[], targets: TargetReport[], counted: TargetReport[], notes: string[]): Report {
  const means = figures((name) => (counted.length ? average(counted.map((target) => target[name]!)) : null));
  // One calibration has one figure. The profile's own counts the frames of a pursuit too, which have no row here.
  if (kind === "calibration" && means.accuracy_deg && profile.errorDeg !== null) {
    Object.assign(means, { accuracy_deg: profile.errorDeg, accuracy_cm: (means.accuracy_cm! * profile.errorDeg) / means.accuracy_deg });
  }
  if (!profile.screen.width_m) notes.push("The screen's size was not given, so the errors rest on an estimate of it.");
  return {
    ...means, kind, targets, notes,
    samples: total(takes.map((take) => take.samples.length)),
    lost: total(takes.map((take) => take.lost)),
    grade: Object.entries(GRADES).find(([, mostDeg]) => means.accuracy_deg !== null && means.accuracy_deg <= mostDeg)?.[0] ?? "",
    screen_size_cm: sizeCm(profile),
  };
}

function measure(profile: Profile, take: Take): TargetReport {
  const { index, name, point } = take.step;
  const { lost, attempts, problem } = take;
  const target = { index, name, point, samples: take.samples.length, lost, attempts, problem, gaze_points: [], ...figures(() => null) };
  if (!take.samples.length) return target;
  const plane = truePlane(profile);
  const gazes = take.samples.map((sample) => gazeOf(sample, profile.screen, profile));
  const rays = gazes.map((gaze) => unit(gaze.point ? sub(positionM(plane, gaze.point), gaze.originM) : gaze.direction));
  const errorRad = average(rays.map((ray, row) => angleBetweenRad(ray, sub(positionM(plane, point), gazes[row].originM))));
  const scatterRad = rms(rays.map((ray) => angleBetweenRad(ray, mean(rays))));
  const points = gazes.flatMap((gaze) => (gaze.point ? [gaze.point] : []));
  const offsetsCm = points.map((seen) => times(sub(seen, point), sizeCm(profile)));
  // A ray that misses the screen's plane still counts, by its arc.
  const byArc = points.length < gazes.length;
  return {
    ...target,
    accuracy_deg: degrees(errorRad),
    accuracy_cm: byArc ? distanceCm(profile, take) * errorRad : average(offsetsCm.map(norm)),
    precision_deg: degrees(scatterRad),
    precision_cm: byArc ? distanceCm(profile, take) * scatterRad : rms(centred(offsetsCm).map(norm)),
    gaze_points: points,
  };
}
