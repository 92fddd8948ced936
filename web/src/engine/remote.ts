// Calls an object's methods across a worker's boundary.

import type { Failure } from "./types.ts";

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

export type Call = { id: number; method: string; args: unknown[] };
export type Reply =
  { id: number; value: unknown } | { id: number; error: Failure } | { fatal: string };

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : `${error}`);

export const errorOf = (failure: Failure) => Object.assign(new Error(failure.message), failure);

/** What a browser's workers and Node's have in common. */
export interface Thread {
  post(call: Call): void;
  stop(): void;
  /** Told when the last call has been answered. */
  onIdle?(): void;
}

/** `start` makes a thread, and passes on its replies. A crash is a `fatal` one. */
export function connectTo<T>(start: (receive: (reply: Reply) => void) => Thread): Connection<T> {
  const waiting = new Map<number, { resolve(value: unknown): void; reject(error: Error): void }>();
  let nextId = 0;
  let failure: Error | undefined;

  const thread = start((reply) => {
    if ("fatal" in reply) return close(reply.fatal);
    if ("error" in reply) waiting.get(reply.id)?.reject(errorOf(reply.error));
    else waiting.get(reply.id)?.resolve(reply.value);
    waiting.delete(reply.id);
    if (waiting.size === 0) thread.onIdle?.();
  });
  function close(reason = "the worker was closed") {
    failure ??= new Error(reason);
    thread.stop();
    for (const call of waiting.values()) call.reject(failure);
    waiting.clear();
  }

  const get =
    (_: object, method: string) =>
    (...args: unknown[]) =>
      new Promise((resolve, reject) => {
        if (failure) return reject(failure);
        thread.post({ id: nextId, method, args });
        waiting.set(nextId++, { resolve, reject });
      });
  return {
    remote: new Proxy({}, { get }) as Remote<T>,
    get closed() {
      return failure !== undefined;
    },
    close: () => close(),
  };
}

/** Starts a browser's worker from its source. That works from `file://` too, where addresses do not. */
export const connect = <T>(script: string | Blob) =>
  connectTo<T>((receive) => {
    const url = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
    const worker = new Worker(url);
    worker.onmessage = ({ data }: MessageEvent<Reply>) => receive(data);
    worker.onerror = (event) => {
      event.preventDefault();
      receive({ fatal: event.message || "the worker could not start" });
    };
    return {
      post: (call) => worker.postMessage(call),
      stop() {
        worker.terminate();
        URL.revokeObjectURL(url);
      },
    };
  });

/** Answers calls one at a time, in order: Rust allows no second call into an object in use. */
export function answer(target: object, send: (reply: Reply) => void): (call: Call) => void {
  let turn = Promise.resolve();
  return ({ id, method, args }) => {
    turn = turn.then(async () => {
      try {
        send({ id, value: await Reflect.apply(Reflect.get(target, method), target, args) });
      } catch (error) {
        const message = messageOf(error);
        // After a trap, such as running out of memory, the wasm's state cannot be trusted.
        if (error instanceof WebAssembly.RuntimeError) send({ fatal: message });
        // Posting an Error as it is would lose its own properties.
        else send({ id, error: { kind: "other", ...(error as object), message } });
      }
    });
  };
}

/** Inside a browser's worker: fails every call, present and future. */
export function abandon(reason: unknown): void {
  postMessage({ fatal: messageOf(reason) } satisfies Reply);
}

/** Inside a browser's worker: answers calls to `target`. */
export function expose(target: object): void {
  const receive = answer(target, (reply) => postMessage(reply));
  addEventListener("message", ({ data }: MessageEvent<Call>) => receive(data));
  // A panic inside a Rust future shows up here, and its promise never settles.
  addEventListener("unhandledrejection", (event) => abandon(event.reason));
}
