// Fits right and wrong labels, as a new calibration and as a load. test_agreement.py does the same in Python.

import * as parts from "/gaze/parts.js";
import { read } from "./faces.js";

export default async function ({ model, frames, cases, screens }) {
  const seen = await read(model, frames);

  function fit(screen, rows) {
    const samples = rows.map(({ row, ...label }) => ({ ...seen[row], ...label }));
    let refused = false;
    try {
      parts.fitProfile(screen, samples);
    } catch (error) {
      if (!error.message.includes("did not follow")) throw error;
      refused = true;
    }
    const profile = parts.fitAsLabelled(screen, samples);
    return { refused, errorDeg: profile.errorDeg, point: parts.gazeOf(seen[0], screen, profile).point };
  }

  return screens.map((screen) => Object.fromEntries(Object.entries(cases).map(([name, rows]) => [name, fit(screen, rows)])));
}
