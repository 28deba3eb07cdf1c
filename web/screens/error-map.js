// A report's targets, drawn to scale on an outline of the screen.

import { clamp, svg } from "./dom.js";

const LONG_SIDE = 800;
const MARGIN = 56;

export function errorMap(report) {
  const perCm = LONG_SIDE / Math.max(...report.screen_size_cm);
  const [width, height] = report.screen_size_cm.map((cm) => cm * perCm);
  // A gaze far off the screen is drawn on the map's edge, not left out.
  const onMap = (value, size) => clamp(value * size, 6 - MARGIN, size + MARGIN - 6);
  const place = ([x, y]) => ({ cx: onMap(x, width), cy: onMap(y, height) });

  const mark = (target) => {
    const { cx, cy } = place(target.point);
    const gazes = target.gaze_points.map(place);
    const mean = (axis) => gazes.reduce((sum, gaze) => sum + gaze[axis], 0) / gazes.length;
    const label = target.accuracy_deg === null ? "missed" : `${target.accuracy_deg.toFixed(1)}°`;
    return svg(
      "g",
      { class: target.problem ? "mark bad" : "mark" },
      svg("circle", { class: "reach", cx, cy, r: (target.accuracy_cm ?? 0) * perCm }),
      gazes.length > 0 && svg("line", { x1: cx, y1: cy, x2: mean("cx"), y2: mean("cy") }),
      svg("circle", { class: "spot", cx, cy, r: 11 }),
      svg("text", { class: "number", x: cx, y: cy + 4.5 }, `${target.index + 1}`),
      gazes.map((gaze) => svg("circle", { class: "sample", ...gaze, r: 3 })),
      svg("text", { class: "error", x: cx, y: gazes.length > 0 && mean("cy") > cy ? cy - 26 : cy + 44 }, label),
    );
  };

  return svg(
    "svg",
    {
      class: "error-map",
      viewBox: `${-MARGIN} ${-MARGIN} ${width + 2 * MARGIN} ${height + 2 * MARGIN}`,
      role: "img",
      "aria-label": "The error at each target; the table has the same figures",
    },
    svg("rect", { width, height, rx: 10 }),
    report.targets.map(mark),
  );
}
