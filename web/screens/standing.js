// What the page says of the calibration: whose it is, how good, and why there is none.

import { isThisSurface } from "./surface.js";

const OTHER_SURFACE = "was made on a screen of another shape, or with this one turned. Turn it back, or calibrate anew.";
const UNCALIBRATED = "Not calibrated yet, so the dashed dot is only a rough guess.";

/** Whether there is a calibration that the face in view could say is theirs. */
export const isWithheld = ({ standing }) => ["other_face", "unsure", "no_check"].includes(standing);

const titled = (name) => (name ? `“${name}”` : "The unsaved calibration");

/** `last` is the latest state that was calibrated, unless this page has dropped that calibration since. */
export function describe(state, last) {
  const { routine, calibrated, standing, note, profile_name: name, error_deg: errorDeg, checked_deg: checkedDeg } = state;
  if (routine) return "A routine is running.";
  if (!calibrated) {
    if (!last) return standing === "none" ? UNCALIBRATED : note;
    if (standing !== "none") return `${titled(last.profile_name)} is set aside. ${note}`;
    if (last.run_id !== state.run_id) return `${titled(last.profile_name)} is no longer in use, because the tracker was restarted.`;
    return `${titled(last.profile_name)} is not in use now: it is another face's, was reset elsewhere, or its owner was away too long.`;
  }
  if (!isThisSurface(state.screen)) return `${titled(name)} ${OTHER_SURFACE}`;
  const which = name ? `Using “${name}”.` : "Calibrated, not saved.";
  if (standing === "mismatch") return `${which} ${note}`;
  const whose = standing === "away" ? "Its owner is not in view." : "";
  const estimate = errorDeg === null ? "" : `Estimated error: ${errorDeg.toFixed(1)}°.`;
  return [which, checkedDeg === null ? estimate : `The last check measured ${checkedDeg.toFixed(1)}°.`, whose].filter(Boolean).join(" ");
}
