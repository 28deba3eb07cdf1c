// The list of saved profiles.

import { html } from "../screens/dom.js";
import { command } from "./toast.js";

const list = document.getElementById("profiles");
const form = document.getElementById("save");
let shown = { profiles: [], profile_name: "" };

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const name = form.elements.profile.value.trim();
  const replacesAnother = shown.profiles.includes(name) && name !== shown.profile_name;
  if (replacesAnother && !confirm(`Replace the saved profile “${name}”?`)) return;
  if (await command("save", { name }, `Saved “${name}”.`)) form.reset();
});

export function showProfiles({ profiles, profile_name }) {
  // Building the list anew would drop the keyboard's focus.
  if (JSON.stringify(profiles) !== JSON.stringify(shown.profiles)) list.replaceChildren(...profiles.map(row));
  profiles.forEach((name, index) => (list.children[index].querySelector("small").hidden = name !== profile_name));
  shown = { profiles, profile_name };
}

function row(name) {
  const load = () => command("load", { name }, `Loaded “${name}”. If the dot is off, touch it up.`);
  const remove = () => confirm(`Delete “${name}” for good?`) && command("delete", { name }, `Deleted “${name}”.`);
  return html(
    "li",
    {},
    html("span", { title: name }, name),
    html("small", {}, "in use"),
    html("button", { class: "quiet", "aria-label": `Load ${name}`, onclick: load }, "Load"),
    html("button", { class: "quiet danger", "aria-label": `Delete ${name}`, onclick: remove }, "Delete"),
  );
}
