// The list of saved profiles.

import { html } from "./dom.js";
import { attempt } from "./toast.js";

export class Profiles {
  #list = document.getElementById("profiles");
  #shown = { profiles: [], profile_name: "" };
  #actions;

  /** `actions` has `save`, `load` and `delete`, each of which takes a name. */
  constructor(actions) {
    this.#actions = actions;
    const form = document.getElementById("save");
    form.addEventListener("submit", async (event) => {
      event.preventDefault();
      const name = form.elements.profile.value.trim();
      const replacesAnother = this.#shown.profiles.includes(name) && name !== this.#shown.profile_name;
      if (replacesAnother && !confirm(`Replace the saved profile “${name}”?`)) return;
      if (await attempt(() => actions.save(name), `Saved “${name}”.`)) form.reset();
    });
  }

  show({ profiles, profile_name }) {
    const list = this.#list;
    // Building the list anew would drop the keyboard's focus.
    if (JSON.stringify(profiles) !== JSON.stringify(this.#shown.profiles)) list.replaceChildren(...profiles.map(this.#row, this));
    profiles.forEach((name, index) => (list.children[index].querySelector("small").hidden = name !== profile_name));
    this.#shown = { profiles, profile_name };
  }

  #row(name) {
    const load = () => attempt(() => this.#actions.load(name), `Loaded “${name}”. If the dot is off, touch it up.`);
    const remove = () => confirm(`Delete “${name}” for good?`) && attempt(() => this.#actions.delete(name), `Deleted “${name}”.`);
    return html(
      "li",
      {},
      html("span", { title: name }, name),
      html("small", {}, "in use"),
      html("button", { class: "quiet", "aria-label": `Load ${name}`, onclick: load }, "Load"),
      html("button", { class: "quiet danger", "aria-label": `Delete ${name}`, onclick: remove }, "Delete"),
    );
  }
}
