// The list of recordings, by participant code. Deleting one is how a participant withdraws.

import { html, setText } from "../screens/dom.js";
import { poll } from "../screens/poll.js";
import { call } from "./tracker.js";

const element = (id) => document.getElementById(id);

export class Recordings {
  #dialog = element("recordings");
  #shown = "";
  #isNew = () => false;
  // A recording that has just been stopped may still be on its way to the disk.
  #refresh = poll(() => this.#dialog.open && this.#fetch());

  /** With `before`, the list as it was before a recording that did not reach its end, it points out that one's file. */
  open(before = null) {
    this.#isNew = (file) => before !== null && !before.some((each) => each.file === file);
    this.#shown = "";
    element("recording-list").replaceChildren();
    setText(element("recordings-note"), "");
    element("stopped-note").hidden = !before;
    this.#dialog.showModal();
    this.#refresh();
  }

  async #fetch() {
    const list = await call("recordings").catch((error) => setText(element("recordings-note"), error.message));
    if (!list || JSON.stringify(list) === this.#shown) return;
    this.#shown = JSON.stringify(list);
    element("recording-list").replaceChildren(...list.map(this.#row, this));
    setText(element("recordings-note"), list.length ? "" : "There are none.");
  }

  #row({ file, subject, consent_given: time, complete, eye_pixels: eyePixels }) {
    const remove = async () => {
      if (!confirm(`Delete the recording of “${subject}” for good?`)) return;
      await call("delete_recording", { name: file }).then(this.#refresh, (error) => setText(element("recordings-note"), error.message));
    };
    const facts = [time.slice(0, 16).replace("T", " "), !complete && "unfinished", eyePixels && "with pictures of the eyes"];
    return html(
      "li",
      { class: this.#isNew(file) && "new" },
      html("div", {}, html("b", {}, subject), this.#isNew(file) && html("mark", {}, "just now"), html("small", {}, facts.filter(Boolean).join(" · ")), html("code", {}, file)),
      html("button", { type: "button", class: "quiet danger", "aria-label": `Delete the recording of ${subject}`, onclick: remove }, "Delete"),
    );
  }
}
