// Tracks the faces of a video that Python's `Tracker` has tracked, calibrated from some frame on.

import * as parts from "/gaze/parts.js";
import { faceOf, read } from "./faces.js";

export default async function ({ model, screen, dots, video, calibratedFrom }) {
  const seen = await read(model, dots.map(({ frame }) => frame));
  const profile = parts.fitProfile(screen, dots.map(({ point }, index) => ({ ...seen[index], point, index, phase: "grid" })));
  const [inference, stream, steps] = [new parts.Inference(), new parts.GazeStream(), []];
  const owner = new parts.Person(profile.samples);
  let visit = null;
  for (const { frame, stampS } of video) {
    const { seen } = await inference.call("follow", model, frame && (await faceOf(frame)), stampS);
    visit = seen && parts.Visit.after(visit, seen);
    if (visit && steps.length >= calibratedFrom) owner.follow(visit);
    const gazes = stream.update(seen, screen, owner.is(visit) ? profile : null);
    steps.push(seen && { ...gazes, eyes: seen.eyes, blinking: seen.face.blinking, signature: seen.face.signature });
  }
  inference.close();
  return steps;
}
