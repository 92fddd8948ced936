import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import type { Page } from "playwright-core";
import { buildOneFile } from "../build/page.ts";
import {
  button,
  correct,
  download,
  newPage,
  QUERY,
  ready,
  result,
  sees,
  translate,
  upload,
  visit,
} from "./support/browser.ts";
import { SITE, serve, siteOf } from "./support/site.ts";
import { MODEL, native, SCRATCH, scratchFile, withCard } from "./support/toy.ts";

const TEXT = "Kuku xiki mixi.";
const EXPECTED = native(TEXT);

const storedNames = (page: Page) =>
  page.evaluate(async () => {
    const cache = await caches.open((await caches.keys())[0] ?? "");
    return (await cache.keys()).map(({ url }) => url.replace(/.*\//, "")).sort();
  });

const requiredNames = (site: string) =>
  readdirSync(join(site, "assets"))
    .filter((name) => !name.startsWith("gpu"))
    .sort();

async function modelName(page: Page): Promise<string> {
  await page.waitForSelector("#model-name:not(:empty)", { state: "attached" });
  return (await page.textContent("#model-name"))?.split(" · ")[0] ?? "";
}

test("it reloads and translates, documents too, with its server stopped", async (t) => {
  const { host, page } = await visit(t);
  await sees(page, "Works offline");
  host.stop();
  await page.goto(`${host.url}index.html${QUERY}&device=cpu`);
  await page.reload();
  await ready(page);
  assert.equal(await translate(page, TEXT), EXPECTED);
  await button(page, "Documents").click();
  await upload(page, "#choose-document", scratchFile("note.txt", TEXT));
  await sees(page, EXPECTED, "#side-by-side");
});

test("every request is for one of the site's files, and the policy blocks any other", async (t) => {
  const [host, other, page] = [await serve(t), await serve(t), await newPage(t)];
  const seen: string[] = [];
  page.context().on("request", (request) => seen.push(request.url()));
  await page.goto(host.url + QUERY);
  await ready(page);
  await correct(page, TEXT, "Un secreto.");

  const listed = new Set(host.requests.map((request) => request.replace("GET /some/where/", "")));
  for (const byBrowser of ["app.webmanifest", "icon.png"]) listed.delete(byBrowser);
  const expected = [QUERY, "sw.js", ...requiredNames(SITE).map((name) => `assets/${name}`)];
  assert.deepEqual([...listed].sort(), expected.sort());
  assert.deepEqual(
    seen.filter((url) => !url.startsWith(host.url) && !/^(blob|data):/.test(url)),
    [],
  );
  assert.equal(page.url(), host.url + QUERY);
  assert.equal(
    await page
      .locator("textarea, input:not([type])")
      .evaluateAll((boxes) => boxes.some((box) => (box as HTMLElement).spellcheck)),
    false,
  );

  const attempt = (url: string) =>
    fetch(url, { mode: "no-cors" }).then(
      () => "sent",
      () => "blocked",
    );
  assert.equal(await page.evaluate(attempt, other.url), "blocked");
  assert.equal(await page.workers()[0]?.evaluate(attempt, other.url), "blocked");
  assert.deepEqual(other.requests, []);
});

test("it is an installable app", async (t) => {
  const { page } = await visit(t);
  const tools = await page.context().newCDPSession(page);
  const { errors, data } = await tools.send("Page.getAppManifest");
  assert.deepEqual(errors, []);
  const { display, icons } = JSON.parse(data ?? "");
  assert.equal(display, "standalone");
  assert.equal(readFileSync(join(SITE, icons[0].src)).readUInt32BE(16), 512);
});

test("the first member translates while the second downloads", async (t) => {
  const [host, page] = [await serve(t), await newPage(t)];
  let release = () => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  host.tamper = async (name, content) =>
    name.includes("model-7") ? released.then(() => content) : content;
  await page.goto(host.url + QUERY);
  await page.fill("#source", TEXT);
  await sees(page, native(TEXT, ["--members", "1"]), "#translation");
  await sees(page, "Translations will improve");
  assert.equal(await page.getAttribute("#translation", "aria-busy"), "true");
  assert.equal(await page.getAttribute("body", "data-offline"), "preparing");
  release();
  await ready(page);
  assert.equal(await result(page), EXPECTED);
});

test("a wrong file is never stored, and a broken download resumes", async (t) => {
  const [host, page] = [await serve(t), await newPage(t)];
  const loginPage = Buffer.from("<html>Sign in to the hotspot</html>");
  host.tamper = (name, content) => (name.includes("model-5") ? loginPage : content);
  await page.goto(host.url + QUERY);
  await sees(page, "The download broke off");
  assert(!(await storedNames(page)).some((name) => name.includes("model-5")));

  host.tamper = (name, content) => (name.includes("model-5") ? assert.fail() : content);
  host.requests.length = 0;
  await page.reload();
  await sees(page, "The download broke off");
  host.tamper = undefined;
  await button(page, "Try again").click();
  await ready(page);
  assert.deepEqual(
    host.requests.filter((request) => /model-[0-4]|cpu-/.test(request)),
    [],
  );
  assert.equal(await translate(page, TEXT), EXPECTED);
});

test("a full store is explained, and the page still translates", async (t) => {
  const [host, page] = [await serve(t), await newPage(t)];
  const tools = await page.context().newCDPSession(page);
  const { origin } = new URL(host.url);
  await tools.send("Storage.overrideQuotaForOrigin", { origin, quotaSize: 100_000 });
  await page.goto(host.url + QUERY);
  await sees(page, "There is no room to store the translator");
  assert.notEqual(await page.getAttribute("body", "data-offline"), "ready");
  assert.equal(await translate(page, TEXT), EXPECTED);
  await tools.send("Storage.overrideQuotaForOrigin", { origin });
  await button(page, "Try again").click();
  await ready(page);
});

test("an evicted store is explained", async (t) => {
  const { host, page } = await visit(t);
  await page.evaluate(async () => caches.delete((await caches.keys())[0] ?? ""));
  host.stop();
  await page.reload();
  await sees(page, "The browser has removed part of the translator");
  assert.notEqual(await page.getAttribute("body", "data-offline"), "ready");
});

test("an update is taken whole or not at all, and keeps the user's data", async (t) => {
  const { host, page } = await visit(t);
  await correct(page, TEXT, "Mi corrección.");
  host.folder = await siteOf(withCard("newer", {}), "newer");

  // The new version's last piece never arrives, so its service worker is turned away.
  host.tamper = (name, content) => (name.includes("model-7") ? assert.fail() : content);
  const state = await page.evaluate(async () => {
    const registration = await navigator.serviceWorker.ready;
    await registration.update();
    while (registration.installing) await new Promise((resolve) => setTimeout(resolve, 50));
    return registration.waiting?.state;
  });
  assert.equal(state, undefined);
  await page.reload();
  await ready(page);
  assert.equal(await modelName(page), "toy");

  host.tamper = undefined;
  await page.reload();
  await sees(page, "A new version is ready");
  await page.fill("#source", TEXT);
  host.stop();
  await Promise.all([page.waitForEvent("load"), button(page, "Reload").click()]);
  await ready(page);
  assert.equal(await modelName(page), "newer");
  assert.equal(await result(page), "Mi corrección.");
  assert.deepEqual(await storedNames(page), requiredNames(host.folder));
});

test("the one-file page works from disk, and saves copies with only what was asked for", async (t) => {
  const path = join(SCRATCH, "byteglot.html");
  await buildOneFile(MODEL, path);
  const open = async (file: string) => {
    const page = await newPage(t, { offline: true });
    await page.goto(pathToFileURL(file) + QUERY);
    await ready(page);
    return page;
  };
  const page = await open(path);
  assert.equal(await translate(page, TEXT), EXPECTED);
  await correct(page, TEXT, "Un secreto.");
  await page.click("#open-settings");
  await upload(page, "#choose-model", withCard("ours", {}));
  await sees(page, "Now using");
  await page.reload();
  await ready(page);
  assert.equal(await translate(page, TEXT), "Un secreto.");
  await page.click("#open-settings");
  const plain = await download(page, "#save-page");
  await page.check("#include-library");
  const withLibrary = await download(page, "#save-page");

  assert.doesNotMatch(readFileSync(plain, "utf8"), /secreto|Kuku xiki|"library":/);
  const copy = await open(plain);
  assert.equal(await modelName(copy), "ours");
  assert.equal(await translate(copy, TEXT), EXPECTED);
  assert.equal(await translate(await open(withLibrary), TEXT), "Un secreto.");
});

test("a browser that is too old gets a message", async (t) => {
  const host = await serve(t);
  const lacks = [
    "WebAssembly.validate = () => false",
    "WebAssembly.Module = class { constructor() { throw new Error() } }",
    "delete globalThis.WebAssembly",
    "delete globalThis.DecompressionStream",
  ];
  for (const script of [...lacks, undefined]) {
    const page = await newPage(t, { javaScriptEnabled: script !== undefined });
    if (script) await page.addInitScript(script);
    await page.goto(host.url);
    await sees(page, "This browser cannot run the translator.");
    assert(await page.isHidden("#source"));
  }
});
