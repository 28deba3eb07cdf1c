// The page's side of the worker.

import { missing, TrackerError } from "./status.js";
import type { Calls } from "./worker/main.js";

export class Inference {
  #worker: Worker | null = null;
  #waiting: { resolve: (result: never) => void; reject: (error: Error) => void }[] = [];

  /** `assets` is the URL of the built folder, by default that of this script. The worker starts at the first call. */
  constructor(private assets: string | URL = new URL(".", import.meta.url)) {}

  call<Name extends keyof Calls>(name: Name, ...values: Parameters<Calls[Name]>): Promise<Awaited<ReturnType<Calls[Name]>>> {
    const worker = (this.#worker ??= this.#start());
    worker.postMessage([name, ...values], (values as unknown[]).filter((value) => value instanceof ImageBitmap));
    return new Promise((resolve, reject) => this.#waiting.push({ resolve, reject }));
  }

  /** Ends the worker, and with it every call under way. */
  close(reason = new TrackerError("stopped")): void {
    this.#worker?.terminate();
    this.#worker = null;
    for (const { reject } of this.#waiting.splice(0)) reject(reason);
  }

  #start(): Worker {
    // A classic worker, since MediaPipe loads its runtime with importScripts.
    const worker = new Worker(new URL(`${this.assets}`.replace(/\/?$/, "/worker.js"), location.href));
    worker.onerror = () => this.close(missing("worker.js", "did not start"));
    worker.onmessage = ({ data: { result, failure } }) => {
      // A runtime that has failed once stays broken, so the next call gets a new worker.
      if (failure) this.close(new TrackerError(failure.state, failure.message));
      else this.#waiting.shift()?.resolve(result as never);
    };
    return worker;
  }
}
