// Puts Python's landmarks and pictures through the browser's maths. test_agreement.py does the same in Python.

import * as parts from "/gaze/parts.js";
import { read } from "./faces.js";

export default async function ({ model, frames, takes, checks, touchUp, clicks, screens }) {
  const seen = await read(model, frames);
  const filled = (list) =>
    list.map(({ step, samples }) => ({
      step,
      samples: samples.map(({ row, ...label }) => ({ ...seen[row], ...label })),
      lost: 0,
      attempts: 1,
      problem: "",
    }));

  return screens.map((screen) => {
    const gazes = (profile) => seen.map((frame) => parts.gazeOf(frame, screen, profile));
    const { profile, report } = parts.conclude("calibration", filled(takes), screen, null);
    const learner = new parts.Clicks(profile);
    const samples = profile.samples.map((sample) => ({ ...sample, fine: null }));
    return {
      suspects: [...profile.suspects],
      accepted: clicks.map(({ point, row }) => learner.add(point, [seen[row]])),
      reports: [report, parts.conclude("validation", filled(checks), screen, profile).report],
      gazes: {
        uncalibrated: gazes(null),
        calibrated: gazes(profile),
        "without pixels": gazes(parts.fitProfile(screen, samples)),
        "touched up": gazes(parts.conclude("touch_up", filled(touchUp), screen, profile).profile),
        "after clicks": gazes(learner.profile()),
      },
    };
  });
}
