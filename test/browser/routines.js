// Runs routines on a clock of its own. The person is Python's faces, each with the point that it looks at.

import * as parts from "/gaze/parts.js";
import { read } from "./faces.js";

export default async function ({ frames, points, closedRow }) {
  const seen = await read("multirate", frames);
  const screen = { width_px: 1920, height_px: 1080 };
  const offset = (point, row) => Math.hypot(point[0] - points[row][0], point[1] - points[row][1]);
  const lookingAt = (point) => seen[points.map((_, row) => row).sort((a, b) => offset(point, a) - offset(point, b))[0]];
  const obedient = (cue) => lookingAt(cue.point);
  let last = null;

  function run(request, person = obedient, rateHz = 30) {
    try {
      const job = new parts.Job({ screen, ...request }, last?.profile ?? null, last, 1, 0);
      for (let frame = 0, outcome = null; ; frame++) {
        const shown = person(job.runner.cue(frame / rateHz));
        if (shown !== undefined) job.runner.feed(shown, frame / rateHz);
        if ((outcome = job.tick(frame / rateHz))) return { ...(last = outcome).report, steps: job.runner.steps.length };
      }
    } catch (error) {
      return error.message;
    }
  }

  const but = (step, face) => (cue) => (cue.step === step ? face : obedient(cue));
  return {
    "validate first": run({ routine: "validate" }),
    astray: run({ routine: "pursuit" }, but(2, lookingAt([0.3, 0.7]))),
    redone: run({ routine: "redo" }),
    "shut once": run({ routine: "validate" }, but(3, seen[closedRow])),
    "shut once, redone": run({ routine: "redo" }),
    "touched up": run({ routine: "touch_up" }),
    "other screen": run({ routine: "validate", screen: { width_px: 1080, height_px: 1920 } }),
    "head still": run({ routine: "grid5", head_motion: true }),
    slow: run({ routine: "grid5" }, obedient, 0.8),
    staring: run({ routine: "grid5" }, () => lookingAt([0.5, 0.5])),
    asleep: run({ routine: "grid5" }, () => seen[closedRow]),
    gone: run({ routine: "grid5" }, but(1, null)),
    frozen: run({ routine: "grid5" }, but(1, undefined)),
  };
}
