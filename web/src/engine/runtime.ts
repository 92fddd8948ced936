// Where engines come from. The page, the package in a browser and the package in Node differ here.

import type { Engine } from "./engine.ts";
import { type Connection, connect } from "./remote.ts";

/** The CPU worker's source, filled in by the build. */
declare const CPU_WORKER: string;

export interface Started {
  connection: Connection<Engine>;
  module: WebAssembly.Module;
}

export interface Runtime {
  maxWorkers: number;
  /** Each worker has its own copy of the model, and together they stay within this. */
  modelCopiesBytes: number;
  startCpu(): Promise<Started>;
  /** Fails, before downloading anything, if there is no adapter or only an unwanted one. */
  startGpu(allowSoftware: boolean): Promise<Started>;
}

export interface GpuFiles {
  wasm: Blob;
  script: Blob;
}

/** `i32x4.relaxed_dot_i8x16_i7x16_add_s` */
const DOT_PRODUCT = [0xfd, 0x93, 0x02];

/** Puts back the instructions that xtask/src/dot_products.rs hid, if this browser knows them. */
export async function compile(wasm: Blob): Promise<WebAssembly.Module> {
  const bytes = new Uint8Array(await wasm.arrayBuffer());
  const plain = await WebAssembly.compile(bytes);
  const [offsets] = WebAssembly.Module.customSections(plain, "dot-products");
  if (!offsets) return plain;
  for (const offset of new Uint32Array(offsets)) bytes.set(DOT_PRODUCT, offset);
  return WebAssembly.compile(bytes).catch(() => plain);
}

async function requireAdapter(allowSoftware: boolean): Promise<void> {
  const adapter = await navigator.gpu?.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) throw new Error("this browser offers no WebGPU adapter");
  // Older browsers have no `info`, and so cannot show that theirs is a real GPU.
  const { isFallbackAdapter = false, vendor, architecture, description } = adapter.info ?? {};
  const imitations = /swiftshader|llvmpipe|lavapipe|software|basic render|warp/i;
  const isReal =
    adapter.info &&
    !isFallbackAdapter &&
    !imitations.test([vendor, architecture, description].join());
  if (!isReal && !allowSoftware) throw new Error("the only adapter is a software one");
}

export function browserRuntime(cpu: WebAssembly.Module, gpu?: () => Promise<GpuFiles>): Runtime {
  // Each worker holds a copy of the model, which a device of 2 GB or less cannot spare.
  const isSmall = Reflect.get(navigator, "deviceMemory") <= 2;
  return {
    maxWorkers: isSmall ? 1 : Math.min(4, navigator.hardwareConcurrency || 1),
    modelCopiesBytes: 48e6,
    startCpu: async () => ({ connection: connect(CPU_WORKER), module: cpu }),
    async startGpu(allowSoftware) {
      if (!gpu) throw new Error("this copy was built without WebGPU");
      await requireAdapter(allowSoftware);
      const { wasm, script } = await gpu();
      return { module: await compile(wasm), connection: connect(script) };
    },
  };
}
