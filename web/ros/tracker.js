// The connection to the web node.

const UNREACHABLE = "The tracker cannot be reached. Is it still running?";
const SILENCE_MS = 30_000; // The web node itself gives up on the other nodes before that.
const RETRY_MS = 2000;

const lost = (message) => Object.assign(new Error(message), { isLost: true });

async function* answerLines(command, body, signal) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(`/api/${command}`, { method: "POST", headers, body: JSON.stringify(body), signal });
  if (!response.ok) throw new Error(await response.text());
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

/** Resolves to the command's result. Aborting `signal` cancels a routine. */
export async function call(command, body = {}, onCue = null, signal = null) {
  const silence = new AbortController();
  const expectLine = () => setTimeout(() => silence.abort(lost("The tracker has stopped answering.")), SILENCE_MS);
  const ended = AbortSignal.any([silence.signal, signal].filter(Boolean));
  let timer = expectLine();
  try {
    for await (const line of answerLines(command, body, ended)) {
      clearTimeout(timer);
      timer = expectLine();
      if (line.error) throw line.error.code === "INACTIVE" ? lost(line.error.message) : new Error(line.error.message);
      if (!line.cue) return line.result;
      onCue(line.cue);
    }
  } catch (error) {
    ended.throwIfAborted();
    if (!(error instanceof TypeError)) throw error; // which is how fetch reports a broken connection
  } finally {
    clearTimeout(timer);
  }
  throw lost(UNREACHABLE);
}

/** An EventSource does not say why it was refused, as for a token that has changed. */
async function whyRefused() {
  const response = await fetch("/").catch(() => null);
  return response?.ok === false ? response.text() : UNREACHABLE;
}

/**
 * Calls `handlers[name]` with each event, and returns a function that pauses or resumes.
 * A hidden page does not watch, so that the node can rest.
 */
export function watch(handlers, onLost) {
  let source = null;
  let paused = false;
  const follow = () => {
    source?.close();
    if (document.hidden || paused) return;
    source = new EventSource("/api/events");
    source.onerror = async ({ target }) => {
      // It tries again by itself, unless the server has answered with a refusal.
      const isRefused = target.readyState === EventSource.CLOSED;
      if (isRefused) setTimeout(() => source === target && follow(), RETRY_MS);
      onLost(isRefused ? await whyRefused() : UNREACHABLE);
    };
    for (const [name, handler] of Object.entries(handlers)) {
      source.addEventListener(name, (event) => handler(JSON.parse(event.data)));
    }
  };
  document.addEventListener("visibilitychange", follow);
  follow();
  return (pause) => {
    paused = pause;
    follow();
  };
}
