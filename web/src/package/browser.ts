// Bundlers such as Vite find the package's files by these `new URL(…, import.meta.url)`.

import { browserRuntime, compile } from "../engine/runtime.ts";
import type { LoadOptions } from "./api";
import { fetchFile, LoadedTranslator, openModel } from "./translator.ts";

/** Filled in by the build. */
declare const HAS_GPU: boolean;

async function gpuFiles() {
  const wasm = await fetchFile(new URL("./gpu.wasm", import.meta.url));
  // Not named .js, which a bundler would rewrite as a module.
  return { wasm, script: await fetchFile(new URL("./gpu-worker.txt", import.meta.url)) };
}

export class Translator extends LoadedTranslator {
  static async load({ model, device }: LoadOptions = {}): Promise<Translator> {
    const cpu = await compile(await fetchFile(new URL("./cpu.wasm", import.meta.url)));
    const runtime = browserRuntime(cpu, HAS_GPU ? gpuFiles : undefined);
    return new Translator(await openModel(runtime, fetchFile, model), device);
  }
}
