import { readFile } from "node:fs/promises";
import { setImmediate } from "node:timers/promises";
import { Engine } from "../engine/engine";
import { inTurn, proxy } from "../engine/remote";
import { compile, type Runtime } from "../engine/runtime";
import type { LoadOptions } from "./api";
import { fetchFile, LoadedTranslator, openModel } from "./translator";

async function read(address: string | URL): Promise<Blob> {
  if (/^https?:/.test(`${address}`)) return fetchFile(address);
  return new Blob([await readFile(/^file:/.test(`${address}`) ? new URL(address) : address)]);
}

/** Translates on the program's own thread, and lets other work run between batches. */
function nodeRuntime(module: WebAssembly.Module): Runtime {
  return {
    cores: 1,
    async startCpu() {
      const call = inTurn(new Engine("cpu"));
      const remote = proxy<Engine>((method, args) => setImmediate().then(() => call(method, args)));
      return { module, connection: { remote, closed: false, close: () => void remote.free() } };
    },
    startGpu: () => Promise.reject(new Error("Node has no WebGPU")),
  };
}

export class Translator extends LoadedTranslator {
  static async load({ model }: LoadOptions = {}): Promise<Translator> {
    const cpu = await compile(await read(new URL("./cpu.wasm", import.meta.url)));
    return new Translator(await openModel(nodeRuntime(cpu), read, model), "cpu");
  }
}
