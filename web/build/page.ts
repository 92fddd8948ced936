// The static site, and the page as one file.

import { createHash } from "node:crypto";
import { cp, mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { type Asset, type Assets, required } from "../src/offline/assets.ts";
import { embed, integrityOf, type PageParts, pageHtml, pieces } from "../src/offline/html.ts";
import {
  bundle,
  cpuWorker,
  gpuWorker,
  hasGpuBuild,
  notices,
  readBlob,
  WEB,
  wasm,
} from "./bundle.ts";

const MAX_ONE_FILE_BYTES = 32e6;

async function pageParts(): Promise<PageParts> {
  const workers = {
    CPU_WORKER: await cpuWorker(),
    FILES_WORKER: await bundle("library/files-worker.ts"),
  };
  // A checkout on Windows has CRLF, which a browser would change before it checks the hashes.
  const text = async (path: string) =>
    (await readFile(join(WEB, path), "utf8")).replaceAll("\r", "");
  return {
    style: `/* ${await text("fonts/OFL.txt")} */${await bundle("page/style/main.css")}`,
    script: await bundle("page/main.ts", workers),
    body: await text("src/page/body.html"),
    icon: `data:image/svg+xml,${encodeURIComponent(await text("src/page/icon.svg"))}`,
    licences: (await notices()).replaceAll("&", "&amp;").replaceAll("<", "&lt;"),
  };
}

export async function buildSite(model: string, folder: string): Promise<void> {
  await mkdir(join(folder, "assets"), { recursive: true });
  const written = new Set<string>();
  async function add(stem: string, ending: string, blob: Blob): Promise<Asset> {
    const bytes = new Uint8Array(await blob.arrayBuffer());
    const hash = createHash("sha256").update(bytes).digest("hex").slice(0, 16);
    const name = `${stem}-${hash}.${ending}`;
    await writeFile(join(folder, "assets", name), bytes);
    written.add(name);
    return { url: `assets/${name}`, integrity: await integrityOf(blob), size: blob.size };
  }
  const modelPieces = pieces(await readBlob(model));
  const assets: Assets = {
    cpu: await add("cpu", "wasm", await wasm("cpu")),
    files: await add("files", "wasm", await wasm("files")),
    model: await Promise.all(
      modelPieces.map((piece, index) => add(`model-${index}`, "bin", piece)),
    ),
  };
  if (hasGpuBuild()) {
    const script = await add("gpu", "js", new Blob([await gpuWorker()]));
    assets.gpu = { wasm: await add("gpu", "wasm", await wasm("gpu")), script };
  }

  const html = await pageHtml(await pageParts(), assets);
  const SITE = { html, required: required(assets), optional: Object.values(assets.gpu ?? {}) };
  await cp(join(WEB, "public"), folder, { recursive: true });
  await writeFile(join(folder, "index.html"), html);
  await writeFile(join(folder, "sw.js"), await bundle("offline/service-worker/main.ts", { SITE }));
  // Old files go last, so that a server that is running never lacks what its page names.
  for (const name of await readdir(join(folder, "assets"))) {
    if (!written.has(name)) await rm(join(folder, "assets", name));
  }
}

export async function buildOneFile(model: string, path: string): Promise<void> {
  const html = await pageHtml(await pageParts(), {
    cpu: await embed(await wasm("cpu")),
    files: await embed(await wasm("files")),
    model: await Promise.all(pieces(await readBlob(model)).map(embed)),
  });
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, html);
  const bytes = Buffer.byteLength(html);
  if (bytes > MAX_ONE_FILE_BYTES) {
    throw new Error(`${path} has ${bytes} bytes, and should have at most ${MAX_ONE_FILE_BYTES}`);
  }
}
