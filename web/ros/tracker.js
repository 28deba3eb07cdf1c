// The connection to the web node.

const UNREACHABLE = "The tracker cannot be reached. Is it still running?";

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
  try {
    for await (const line of answerLines(command, body, signal)) {
      if (line.error) throw new Error(line.error.message);
      if (!line.cue) return line.result;
      onCue(line.cue);
    }
  } catch (error) {
    signal?.throwIfAborted();
    if (!(error instanceof TypeError)) throw error; // which is how fetch reports a broken connection
  }
  throw new Error(UNREACHABLE);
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
    source.onerror = () => onLost(UNREACHABLE);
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
