// Saved profiles, in the browser's IndexedDB. Like Python's they hold samples, so they outlive a change of model.

import type { Sample } from "./maths/features.js";
import type { Screen } from "./maths/geometry.js";

export interface Saved {
  screen: Screen;
  samples: Sample[];
}

const DATABASE = "emc_gaze";
const STORE = "profiles";
const VERSION = 1;
const MAX_NAME_LENGTH = 100;

const exists = async (): Promise<boolean> => (await indexedDB.databases()).some(({ name }) => name === DATABASE);

async function transact<Result>(mode: IDBTransactionMode, act: (store: IDBObjectStore) => IDBRequest<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    const fail = (error: DOMException | null): void => reject(new Error(`The browser's storage refused: ${error?.message}`));
    const opening = indexedDB.open(DATABASE);
    opening.onerror = () => fail(opening.error);
    opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
    opening.onsuccess = () => {
      const transaction = opening.result.transaction(STORE, mode);
      const request = act(transaction.objectStore(STORE));
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = () => fail(transaction.error);
      opening.result.close();
    };
  });
}

/** The names of the saved profiles. Asking stores nothing. */
export const listProfiles = async (): Promise<string[]> =>
  (await exists()) ? (await transact("readonly", (store) => store.getAllKeys())).map(String) : [];

export async function writeProfile(name: string, { screen, samples }: Saved, eyePixels: boolean): Promise<void> {
  if (!name.trim() || name.length > MAX_NAME_LENGTH) throw new Error(`A profile's name takes 1 to ${MAX_NAME_LENGTH} characters.`);
  const bare = samples.map(({ face, point, index, phase }) => ({ face: eyePixels ? face : { ...face, eyes: null }, point, index, phase }));
  await transact("readwrite", (store) => store.put({ version: VERSION, screen, samples: bare }, name));
}

export async function readProfile(name: string): Promise<Saved> {
  const saved = (await exists()) && (await transact("readonly", (store) => store.get(name)));
  if (!saved) throw new Error(`There is no profile “${name}” in this browser.`);
  if (saved.version !== VERSION) throw new Error(`“${name}” was saved by another release. Delete it, and calibrate anew.`);
  return saved;
}

export async function removeProfile(name: string): Promise<void> {
  if (await exists()) await transact("readwrite", (store) => store.delete(name));
}
