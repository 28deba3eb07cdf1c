// The list of saved profiles.

import { html } from "./dom.js";
import { poll } from "./poll.js";
import { attempt } from "./toast.js";

export class Profiles {
  names = [];
  #list = document.getElementById("profiles");
  #inUse = "";
  #actions;
  #refresh = poll(async () => this.#showNames(await this.#actions.list()));

  /** `actions` has `list()`, `save(name, eyePixels)`, `delete(name)`, and `load(name)`, which tells how it went by itself. */
  constructor(actions) {
    this.#actions = actions;
    const form = document.getElementById("save");
    form.addEventListener("submit", async (event) => {
      event.preventDefault();
      const name = form.elements.profile.value.trim();
      await this.#refresh();
      if (this.names.includes(name) && !confirm(`Replace the saved profile “${name}”?`)) return;
      const eyePixels = form.elements.eye_pixels.checked;
      if (await attempt(() => actions.save(name, eyePixels), `Saved “${name}”.`)) form.elements.profile.value = "";
      this.#refresh();
    });
    this.#refresh();
  }

  markInUse(name) {
    this.#inUse = name;
    this.#showNames(this.names);
  }

  #showNames(names) {
    const list = this.#list;
    // Building the list anew would drop the keyboard's focus.
    if (JSON.stringify(names) !== JSON.stringify(this.names)) list.replaceChildren(...names.map(this.#row, this));
    names.forEach((name, index) => (list.children[index].querySelector("small").hidden = name !== this.#inUse));
    this.names = names;
  }

  #row(name) {
    const remove = async () => {
      if (confirm(`Delete “${name}” for good?`)) await attempt(() => this.#actions.delete(name), `Deleted “${name}”.`);
      this.#refresh();
    };
    return html(
      "li",
      {},
      html("span", { title: name }, name),
      html("small", {}, "in use"),
      html("button", { class: "quiet", "aria-label": `Load ${name}`, onclick: () => this.#actions.load(name) }, "Load"),
      html("button", { class: "quiet danger", "aria-label": `Delete ${name}`, onclick: remove }, "Delete"),
    );
  }
}
