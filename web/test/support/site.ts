// A plain static host on loopback, which a test can watch, disturb and stop.

import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, join } from "node:path";
import type { TestContext } from "node:test";
import { buildSite } from "../../build/page.ts";
import { MODEL, SCRATCH } from "./toy.ts";

export async function siteOf(model: string, name: string): Promise<string> {
  await buildSite(model, join(SCRATCH, name));
  return join(SCRATCH, name);
}

export const SITE = await siteOf(MODEL, "site");

const SUB_PATH = "/some/where/";
const TYPES: Record<string, string> = { ".html": "text/html", ".js": "text/javascript" };

export interface Host {
  url: string;
  folder: string;
  /** Each request's method and address, as the server saw them. */
  requests: string[];
  /** May delay a file, send other bytes in its place, or throw to cut the connection. */
  tamper?(name: string, content: Buffer): Promise<Buffer> | Buffer;
  stop(): void;
}

export async function serve(test: TestContext, folder = SITE): Promise<Host> {
  const server = createServer(async ({ method, url = "" }, response) => {
    host.requests.push(`${method} ${url}`);
    const name = url.replace(/\?.*/, "").replace(SUB_PATH, "") || "index.html";
    const content = await readFile(join(host.folder, name)).catch(() => undefined);
    if (!content) return response.writeHead(404).end();
    try {
      const sent = (await host.tamper?.(name, content)) ?? content;
      const type = TYPES[extname(name)] ?? "application/octet-stream";
      return response
        .writeHead(200, { "Content-Type": type, "Cache-Control": "no-store" })
        .end(sent);
    } catch {
      return response.destroy();
    }
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const host: Host = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${SUB_PATH}`,
    folder,
    requests: [],
    stop: () => server.close().closeAllConnections(),
  };
  test.after(host.stop);
  return host;
}
