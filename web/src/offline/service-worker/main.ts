// Serves the page with no network. The HTML is part of this script, and the script takes over only
// once every file that the HTML names is stored: so an update happens whole or not at all.

import { type Asset, download, openCache } from "../assets.ts";

declare const self: ServiceWorkerGlobalScope;
/** Filled in by the build. `optional` assets are kept if the page has stored them. */
declare const SITE: { html: string; required: Asset[]; optional: Asset[] };

const address = (url: string) => new URL(url, location.href).href;

async function storeMissing(): Promise<void> {
  const cache = await openCache();
  for (const asset of SITE.required) {
    if (await cache.match(asset.url)) continue;
    await cache.put(asset.url, new Response(await download(asset)));
  }
}

/** The user's own data is in IndexedDB, which this never touches. */
async function dropOtherVersions(): Promise<void> {
  const wanted = new Set([...SITE.required, ...SITE.optional].map((asset) => address(asset.url)));
  const cache = await openCache();
  for (const request of await cache.keys()) {
    if (!wanted.has(request.url)) await cache.delete(request);
  }
}

self.addEventListener("install", (event) => event.waitUntil(storeMissing()));

self.addEventListener("activate", (event) => {
  event.waitUntil(dropOtherVersions().then(() => self.clients.claim()));
});

self.addEventListener("message", (event) => {
  if (event.data === "take over") void self.skipWaiting();
});

// The page reads assets from the cache itself, so only the page is served from here.
self.addEventListener("fetch", (event) => {
  const { origin, pathname } = new URL(event.request.url);
  if ([address("."), address("index.html")].includes(origin + pathname)) {
    const headers = { "Content-Type": "text/html; charset=utf-8" };
    event.respondWith(new Response(SITE.html, { headers }));
  }
});
