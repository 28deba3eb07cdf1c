// The files that lie beside the worker. Nothing is loaded from anywhere else.

import { missing } from "../status.js";

export const locate = (path: string): string => new URL(path, location.href).href;

/** Fetches a file and hands it to `open`. Hosts answer for a missing file in many ways, some with a page of HTML. */
export async function load<Opened>(path: string, open: (content: Uint8Array) => Opened | Promise<Opened>): Promise<Opened> {
  let content: ArrayBuffer;
  try {
    const response = await fetch(locate(path));
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    content = await response.arrayBuffer();
  } catch (error) {
    throw missing(path, `is missing (${(error as Error).message})`);
  }
  try {
    return await open(new Uint8Array(content));
  } catch (error) {
    console.error(error);
    throw missing(path, "could not be opened: it, or a file under runtime/, is missing or damaged");
  }
}
