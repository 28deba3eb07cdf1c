// Puts Python's landmarks and pictures through the browser's maths. test_agreement.py does the same in Python.

import * as parts from "/gaze/parts.js";
import { read } from "./faces.js";

export default async function ({ model, frames, takes, checks, touchUp, clicks, screens, stepS }) {
  const seen = await read(model, frames);
  const filled = (list) =>
    list.map(({ step, samples }) => ({
      step,
      samples: samples.map(({ row, ...label }) => ({ ...seen[row], ...label })),
      lost: 0,
      problem: "",
    }));

  return screens.map((screen) => {
    const gazes = (profile) => seen.map((frame) => parts.gazeOf(frame, screen, profile));
    const { profile, report } = parts.conclude("calibration", filled(takes), screen, null);
    const [smoother, blinks, learner] = [new parts.Smoother(), new parts.BlinkDetector(), new parts.Clicks(profile)];
    const [lids, blinker] = [new parts.LidWatch(), new parts.Smoother()];
    const samples = profile.samples.map((sample) => ({ ...sample, fine: null }));
    return {
      suspects: [...profile.suspects],
      blinks: seen.map(({ face }) => blinks.update(parts.eyeAspectRatio(face), stepS)),
      lids: seen.map(({ fine, coarse }, row) => lids.moving((fine ?? coarse).spreadRad[1], stepS, row % 40 === 20)),
      accepted: clicks.map(({ point, row }) => learner.add(point, [seen[row]])),
      reports: [report, parts.conclude("validation", filled(checks), screen, profile).report],
      gazes: {
        uncalibrated: gazes(null),
        calibrated: gazes(profile),
        smoothed: gazes(profile).map((gaze) => smoother.update(gaze, stepS)),
        "smoothed through blinks": gazes(profile).map((gaze, row) =>
          blinker.update(row % 4 === 3 ? { ...gaze, valid: false, reason: "BLINK" } : gaze, stepS),
        ),
        "without pixels": gazes(parts.fitProfile(screen, samples)),
        "touched up": gazes(parts.conclude("touch_up", filled(touchUp), screen, profile).profile),
        "after clicks": gazes(learner.profile()),
      },
    };
  });
}
