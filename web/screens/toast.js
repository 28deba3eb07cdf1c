// A line at the foot of the page that tells how a command went.

const element = document.getElementById("toast");
let timer = 0;

function toast(text, { error = false } = {}) {
  Object.assign(element, { textContent: text, hidden: false }).classList.toggle("error", error);
  clearTimeout(timer);
  timer = setTimeout(() => (element.hidden = true), error ? 8000 : 3500);
}

/** Resolves to whether `act` succeeded. */
export async function attempt(act, success = "") {
  try {
    await act();
    if (success) toast(success);
    return true;
  } catch (error) {
    toast(error.message, { error: true });
    return false;
  }
}
