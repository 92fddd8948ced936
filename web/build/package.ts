// The npm package.

import { execFileSync } from "node:child_process";
import { cp, mkdir, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { bundle, cpuWorker, gpuWorker, hasGpuBuild, notices, ROOT, WEB, wasm } from "./bundle.ts";

/** Runs the npm that runs this script. Its name alone would need a shell on Windows. */
export function npm(folder: string, ...args: string[]): string {
  const script = process.env.npm_execpath;
  if (!script) throw new Error("run this through `npm run`");
  return execFileSync(process.execPath, [script, ...args], { cwd: folder, encoding: "utf8" });
}

/** Returns the archive's path. */
export async function buildPackage(model: string, destination: string): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), "byteglot-package-"));
  const add = async (name: string, content: string | Blob) =>
    writeFile(
      join(folder, name),
      typeof content === "string" ? content : Buffer.from(await content.arrayBuffer()),
    );
  try {
    await cp(join(WEB, "package"), folder, { recursive: true });
    await cp(model, join(folder, "default.byteglot"));
    for (const name of await readdir(ROOT)) {
      if (name.startsWith("LICENSE")) await cp(join(ROOT, name), join(folder, name));
    }
    await add("NOTICES.txt", await notices());
    const version = (await readFile(join(ROOT, "Cargo.toml"), "utf8")).match(
      /^version = "(.*)"/m,
    )?.[1];
    npm(folder, "pkg", "set", `version=${version}`);

    const constants = { CPU_WORKER: await cpuWorker(), HAS_GPU: hasGpuBuild() };
    const readable = { format: "esm", minify: false, minifySyntax: true } as const;
    await add("browser.js", await bundle("package/browser.ts", constants, readable));
    const forNode = { ...readable, platform: "node" } as const;
    await add("node.js", await bundle("package/node.ts", {}, forNode));
    await add("node-worker.js", await bundle("package/node-worker.ts", {}, forNode));
    await add("cpu.wasm", await wasm("cpu"));
    if (hasGpuBuild()) {
      await add("gpu.wasm", await wasm("gpu"));
      await add("gpu-worker.txt", await gpuWorker());
    }
    await cp(join(WEB, "src/package/api.d.ts"), join(folder, "types/package/api.d.ts"));
    await cp(join(WEB, "src/engine/types.ts"), join(folder, "types/engine/types.d.ts"));

    await mkdir(destination, { recursive: true });
    return join(
      destination,
      npm(folder, "pack", "--silent", "--pack-destination", destination).trim(),
    );
  } finally {
    await rm(folder, { recursive: true });
  }
}
