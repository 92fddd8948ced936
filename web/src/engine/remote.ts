// Calls an object's methods across a worker's boundary.

import type { Failure } from "./types";

export type Remote<T> = {
  [K in keyof T]: T[K] extends (...args: infer A) => infer R
    ? (...args: A) => Promise<Awaited<R>>
    : never;
};

export interface Connection<T> {
  remote: Remote<T>;
  /** Whether the worker has crashed or been closed. Every call then fails. */
  readonly closed: boolean;
  close(): void;
}

type Call = { id: number; method: string; args: unknown[] };
type Reply = { id: number; value: unknown } | { id: number; error: Failure } | { fatal: string };

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : `${error}`);

export const errorOf = (failure: Failure) => Object.assign(new Error(failure.message), failure);

type Caller = (method: string, args: unknown[]) => Promise<unknown>;

export function proxy<T>(call: Caller): Remote<T> {
  const get =
    (_: object, method: string) =>
    (...args: unknown[]) =>
      call(method, args);
  return new Proxy({}, { get }) as Remote<T>;
}

/** Calls methods one at a time, in order: Rust allows no second call into an object in use. */
export function inTurn(target: object): Caller {
  let turn: Promise<unknown> = Promise.resolve();
  return (method, args) => {
    const result = turn.then(() => Reflect.apply(Reflect.get(target, method), target, args));
    turn = result.catch(() => {});
    return result;
  };
}

/** Starts a worker from its source. That works from `file://` too, where addresses do not. */
export function connect<T>(script: string | Blob): Connection<T> {
  const url = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
  const worker = new Worker(url);
  const waiting = new Map<number, { resolve(value: unknown): void; reject(error: Error): void }>();
  let nextId = 0;
  let failure: Error | undefined;

  function close(reason = "the worker was closed") {
    failure ??= new Error(reason);
    worker.terminate();
    URL.revokeObjectURL(url);
    for (const call of waiting.values()) call.reject(failure);
    waiting.clear();
  }
  worker.onerror = (event) => {
    event.preventDefault();
    close(event.message || "the worker could not start");
  };
  worker.onmessage = ({ data }: MessageEvent<Reply>) => {
    if ("fatal" in data) return close(data.fatal);
    if ("error" in data) waiting.get(data.id)?.reject(errorOf(data.error));
    else waiting.get(data.id)?.resolve(data.value);
    waiting.delete(data.id);
  };

  const call = (method: string, args: unknown[]) =>
    new Promise((resolve, reject) => {
      if (failure) return reject(failure);
      waiting.set(nextId, { resolve, reject });
      worker.postMessage({ id: nextId++, method, args } satisfies Call);
    });
  return {
    remote: proxy<T>(call),
    get closed() {
      return failure !== undefined;
    },
    close: () => close(),
  };
}

/** Inside a worker: fails every call, present and future. */
export function abandon(reason: unknown): void {
  postMessage({ fatal: messageOf(reason) } satisfies Reply);
}

/** Inside a worker: answers calls to `target`. */
export function expose(target: object): void {
  const call = inTurn(target);
  addEventListener("message", async ({ data: { id, method, args } }: MessageEvent<Call>) => {
    try {
      postMessage({ id, value: await call(method, args) } satisfies Reply);
    } catch (error) {
      // After a trap, such as running out of memory, the wasm's state cannot be trusted.
      if (error instanceof WebAssembly.RuntimeError) abandon(error);
      else {
        // Posting an Error as it is would lose its own properties.
        const failure = { kind: "other", ...(error as object), message: messageOf(error) } as const;
        postMessage({ id, error: failure } satisfies Reply);
      }
    }
  });
  // A panic inside a Rust future shows up here, and its promise never settles.
  addEventListener("unhandledrejection", (event) => abandon(event.reason));
}
