// Turns TypeScript into the scripts that the page and the package are made of.

import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { type BuildOptions, build } from "esbuild";

export const WEB = join(import.meta.dirname, "..");
export const ROOT = join(WEB, "..");

type WasmBuild = "cpu" | "gpu" | "files";

const generated = (name: WasmBuild, file: string) => join(WEB, "generated", name, file);

export const hasGpuBuild = () => existsSync(generated("gpu", "bindings_bg.wasm"));

export const readBlob = async (path: string) => new Blob([await readFile(path)]);

export const wasm = (name: WasmBuild) => readBlob(generated(name, "bindings_bg.wasm"));

/** The licences of the crates in the wasm. */
export const notices = () => readFile(generated("cpu", "NOTICES.txt"), "utf8");

/** Each of `constants` replaces the `declare const` of its name. */
export async function bundle(
  entry: string,
  constants: Record<string, unknown> = {},
  options: BuildOptions = {},
): Promise<string> {
  const define = Object.entries(constants).map(([name, value]) => [name, JSON.stringify(value)]);
  const { outputFiles } = await build({
    entryPoints: [join(WEB, "src", entry)],
    bundle: true,
    minify: true,
    // The oldest browsers that the page promises to work in.
    target: ["chrome109", "firefox115", "safari16.4"],
    loader: { ".woff2": "dataurl", ".svg": "dataurl" },
    define: Object.fromEntries(define),
    ...options,
    write: false,
  });
  return outputFiles[0]?.text ?? "";
}

export const cpuWorker = () => bundle("engine/cpu-worker.ts");
export const gpuWorker = () =>
  bundle("engine/gpu-worker.ts", {}, { alias: { "#engine": generated("gpu", "bindings.js") } });
