// The screen that follows a calibration or a validation.

import { html } from "./dom.js";
import { errorMap } from "./error-map.js";

const WORDS = {
  calibration: {
    title: "Calibrated",
    basis: "An estimate: each target is scored by a fit that left it out. Check the accuracy to measure it on new targets.",
    legend: "Each circle shows the error at its target, to scale.",
  },
  validation: {
    title: "Accuracy check",
    basis: "Measured on targets that the calibration never saw. Every valid frame counts, unsmoothed.",
    legend: "Each circle shows the mean error, to scale. Each small dot is one frame's gaze.",
  },
};

const degrees = (value) => (value === null ? "–" : `${value.toFixed(1)}°`);
const centimetres = (value) => (value === null ? "" : `${value.toFixed(1)} cm`);
const pair = (deg, cm) => [html("b", {}, degrees(deg)), " ", html("span", {}, centimetres(cm))];

const figure = (name, value, meaning) =>
  html("div", { class: "figure" }, html("h3", {}, name), html("p", {}, value), html("small", {}, meaning));

const row = (target) =>
  html(
    "tr",
    { class: target.problem ? "bad" : false },
    html("th", { scope: "row" }, html("i", {}, `${target.index + 1}`), target.name),
    html("td", {}, pair(target.accuracy_deg, target.accuracy_cm)),
    html("td", {}, pair(target.precision_deg, target.precision_cm)),
  );

const problem = (target) =>
  html("p", { class: "problem" }, html("b", {}, `Target ${target.index + 1}, ${target.name}. `), target.problem);

export function reportScreen(report, buttons) {
  const words = WORDS[report.kind];
  const heads = ["Target", "Accuracy", "Precision"].map((name) => html("th", { scope: "col" }, name));
  const grade = report.grade && html("span", { class: `grade ${report.grade}` }, report.grade);
  return html(
    "section",
    { class: "report", "data-kind": report.kind },
    html(
      "header",
      {},
      html("div", {}, html("h2", {}, words.title, grade), html("p", {}, words.basis)),
      html("div", { class: "buttons" }, buttons),
    ),
    report.targets.filter((target) => target.problem).map(problem),
    html(
      "div",
      { class: "columns" },
      html("figure", { class: "card" }, errorMap(report), html("figcaption", {}, words.legend)),
      html(
        "div",
        { class: "card" },
        html(
          "div",
          { class: "figures" },
          figure("Accuracy", pair(report.accuracy_deg, report.accuracy_cm), "mean error"),
          figure("Precision", pair(report.precision_deg, report.precision_cm), "frame-to-frame scatter"),
        ),
        html("table", {}, html("thead", {}, html("tr", {}, heads)), html("tbody", {}, report.targets.map(row))),
      ),
    ),
    html("p", { class: "notes" }, `${report.samples} frames used, ${report.lost} without a valid gaze. `, report.notes.join(" ")),
  );
}
