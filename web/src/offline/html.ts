// Puts a page together. The build uses it for the site and for byteglot.html, and the page itself
// for "Save as one file". Style and script are inline, so a page is never half of two versions.

import { type Asset, type Assets, isEmbedded } from "./assets.ts";

export interface PageParts {
  style: string;
  script: string;
  body: string;
  /** A `data:` address. */
  icon: string;
  /** The notices of the libraries, as HTML. They go wherever a copy of the page goes. */
  licences: string;
}

/** Cuts a model small enough to lose little when a download breaks, and to show progress by. */
export function pieces(model: Blob): Blob[] {
  const size = Math.min(1 << 20, Math.ceil(model.size / 8));
  return Array.from({ length: Math.ceil(model.size / size) }, (_, index) =>
    model.slice(index * size, (index + 1) * size),
  );
}

function base64(buffer: ArrayBuffer): string {
  let binary = "";
  for (let start = 0; start < buffer.byteLength; start += 8192) {
    binary += String.fromCharCode(...new Uint8Array(buffer.slice(start, start + 8192)));
  }
  return btoa(binary);
}

export async function integrityOf(blob: Blob): Promise<string> {
  return `sha256-${base64(await crypto.subtle.digest("SHA-256", await blob.arrayBuffer()))}`;
}

export async function embed(blob: Blob): Promise<Asset> {
  const packed = new Response(blob.stream().pipeThrough(new CompressionStream("gzip")));
  const url = `data:application/gzip;base64,${base64(await packed.arrayBuffer())}`;
  return { url, integrity: await integrityOf(blob), size: blob.size };
}

export async function pageHtml(parts: PageParts, assets: Assets): Promise<string> {
  const oneFile = isEmbedded(assets.cpu);
  const own = oneFile ? "" : "'self'";
  // Workers start from blobs, which makes them inherit this policy.
  const policy = [
    "default-src 'none'",
    `script-src '${await integrityOf(new Blob([parts.script]))}' 'wasm-unsafe-eval'`,
    `style-src '${await integrityOf(new Blob([parts.style]))}'`,
    `connect-src ${own || "data:"}`,
    `worker-src blob: ${own}`,
    `img-src data: ${own}`,
    `manifest-src ${own || "'none'"}`,
    "font-src data:",
    "base-uri 'none'",
    "form-action 'none'",
  ];
  return `<!doctype html>
<html lang="en" translate="no">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<meta name="color-scheme" content="light dark">
<title>byteglot</title>
<link id="icon" rel="icon" href="${parts.icon}">
${oneFile ? "" : '<link rel="manifest" href="app.webmanifest">'}
<style id="style">${parts.style}</style>
</head>
<body>
${parts.body}
<template id="licences">${parts.licences}</template>
<script id="script">${parts.script}</script>
<script id="assets" type="application/json">${JSON.stringify(assets)}</script>
</body>
</html>
`;
}
