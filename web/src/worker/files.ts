// The files that lie beside the worker. Nothing is loaded from anywhere else.

import { missing } from "../status.js";

export const locate = (path: string): string => new URL(path, location.href).href;

async function download(path: string): Promise<Uint8Array<ArrayBuffer>> {
  try {
    const response = await fetch(locate(path));
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return new Uint8Array(await response.arrayBuffer());
  } catch (error) {
    throw missing(path, `is missing (${(error as Error).message})`);
  }
}

/**
 * Fetches a file and hands it to `open`, which runs on the files of `runtime`.
 * Hosts answer for a missing file in many ways, some with a page of HTML.
 */
export async function load<Opened>(path: string, open: (content: Uint8Array) => Opened | Promise<Opened>, runtime: string[] = []): Promise<Opened> {
  const content = await download(path);
  try {
    return await open(content);
  } catch (error) {
    console.error(error);
    // A runtime does not say which file it lacks.
    for (const part of runtime) {
      const bytes = await download(part);
      const isSound = part.endsWith(".wasm") ? WebAssembly.validate(bytes) : /^\s*[^<\s]/.test(new TextDecoder().decode(bytes));
      if (!isSound) throw missing(part, "is damaged");
    }
    throw missing(path, "could not be opened");
  }
}

export const loadJson = <Parsed>(path: string): Promise<Parsed> => load(path, (content) => JSON.parse(new TextDecoder().decode(content)));
