import { readFile } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import type { Engine } from "../engine/engine.ts";
import { connectTo, messageOf } from "../engine/remote.ts";
import { compile, type Runtime } from "../engine/runtime.ts";
import type { LoadOptions } from "./api";
import { fetchFile, LoadedTranslator, openModel } from "./translator.ts";

async function read(address: string | URL): Promise<Blob> {
  if (/^https?:/.test(`${address}`)) return fetchFile(address);
  return new Blob([await readFile(/^file:/.test(`${address}`) ? new URL(address) : address)]);
}

/** A thread that keeps the program alive only while it has a call to answer. */
const startThread = () =>
  connectTo<Engine>((receive) => {
    // The program's own flags, such as --input-type, may not suit a worker.
    const worker = new Worker(new URL("./node-worker.js", import.meta.url), { execArgv: [] });
    worker.on("message", receive);
    worker.on("error", (error) => receive({ fatal: messageOf(error) }));
    return {
      post(call) {
        worker.postMessage(call);
        worker.ref();
      },
      stop: () => void worker.terminate(),
      onIdle: () => worker.unref(),
    };
  });

function nodeRuntime(module: WebAssembly.Module): Runtime {
  return {
    maxWorkers: availableParallelism(),
    modelCopiesBytes: 320e6,
    startCpu: async () => ({ module, connection: startThread() }),
    startGpu: () => Promise.reject(new Error("Node has no WebGPU")),
  };
}

export class Translator extends LoadedTranslator {
  static async load({ model }: LoadOptions = {}): Promise<Translator> {
    const cpu = await compile(await read(new URL("./cpu.wasm", import.meta.url)));
    return new Translator(await openModel(nodeRuntime(cpu), read, model), "cpu");
  }
}
