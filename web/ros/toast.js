// A line at the foot of the page that tells how a command went.

import { call } from "./tracker.js";

const element = document.getElementById("toast");
let timer = 0;

export function toast(text, { error = false } = {}) {
  Object.assign(element, { textContent: text, hidden: false }).classList.toggle("error", error);
  clearTimeout(timer);
  timer = setTimeout(() => (element.hidden = true), error ? 8000 : 3500);
}

/** Resolves to whether the command succeeded. */
export async function command(name, body, success = "") {
  try {
    await call(name, body);
    if (success) toast(success);
    return true;
  } catch (error) {
    toast(error.message, { error: true });
    return false;
  }
}
