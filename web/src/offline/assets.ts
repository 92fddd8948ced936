// The files that the page needs beside its HTML. Each is named by its hash, so one cache can hold
// two versions during an update and no file is ever taken for another.

export interface Asset {
  /** Relative to the page. In a one-file page, a `data:` address of the gzipped bytes. */
  url: string;
  /** Subresource integrity: the browser refuses any other bytes. */
  integrity: string;
  size: number;
}

export interface Assets {
  cpu: Asset;
  files: Asset;
  gpu?: { wasm: Asset; script: Asset };
  /** The model file in pieces, so that a broken download resumes on any static host. */
  model: Asset[];
  /** A glossary and corrections that the maker of a one-file page chose to pass on. */
  library?: Asset;
}

/** The network failed, or sent other bytes than those expected. */
export class DownloadError extends Error {}

export const isEmbedded = (asset: Asset) => asset.url.startsWith("data:");

/** What must be stored for the page to work with no network. */
export const required = (assets: Assets) => [assets.cpu, assets.files, ...assets.model];

/** Two copies of the site under one origin do not share a cache, or clean each other's. */
export const openCache = () => caches.open(`byteglot ${new URL(".", location.href).pathname}`);

export async function download(asset: Asset): Promise<Blob> {
  const attempt = async (cache: RequestCache) =>
    (await fetch(asset.url, { integrity: asset.integrity, cache })).blob();
  // The browser's own cache may have kept a wrong answer, such as a hotspot's login page.
  return attempt("default")
    .catch(() => attempt("reload"))
    .catch((cause) => Promise.reject(new DownloadError(asset.url, { cause })));
}

/** Reads an asset, and stores it for next time. Failing to store it is reported but not fatal. */
export async function load(asset: Asset, onUnstored: (error: unknown) => void): Promise<Blob> {
  if (isEmbedded(asset)) {
    const packed = await (await fetch(asset.url)).blob();
    return new Response(packed.stream().pipeThrough(new DecompressionStream("gzip"))).blob();
  }
  // There is no cache on a plain-HTTP site, or in some private windows.
  const cache = "caches" in globalThis ? await openCache().catch(onUnstored) : undefined;
  const kept = await cache?.match(asset.url);
  if (kept) return kept.blob();
  const blob = await download(asset);
  await cache?.put(asset.url, new Response(blob)).catch(onUnstored);
  return blob;
}

/** Drops stored assets that turned out damaged, so that the next attempt downloads them. */
export async function discard(assets: Asset[]): Promise<void> {
  if (!("caches" in globalThis) || assets.some(isEmbedded)) return;
  const cache = await openCache();
  await Promise.all(assets.map((asset) => cache.delete(asset.url)));
}
