// Playwright drives only its own patched Firefox, so the system's is driven by Puppeteer.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";
import { buildOneFile } from "../build/page.ts";
import { PATIENCE_MS, QUERY } from "./support/browser.ts";
import { serve } from "./support/site.ts";
import { MODEL, native, SCRATCH } from "./support/toy.ts";

const executablePath = process.env.BYTEGLOT_FIREFOX;
const skip = !executablePath && "Firefox is tested by --full";

test("in Firefox, the page translates with its server stopped, and from one file", {
  skip,
}, async (t) => {
  const browser = await puppeteer.launch({
    browser: "firefox",
    executablePath,
    timeout: PATIENCE_MS,
  });
  t.after(() => browser.close());
  const [host, page] = [await serve(t), await browser.newPage()];
  page.setDefaultTimeout(PATIENCE_MS);
  const translatesAt = async (url: string, text: string) => {
    await page.goto(url + QUERY);
    await page.waitForSelector('body[data-offline="ready"]');
    await page.type("#source", text);
    const box = await page.waitForSelector('#translation[aria-busy="false"]');
    assert.equal(await box?.evaluate((node) => node.textContent), native(text));
  };
  await translatesAt(host.url, "Kuku xiki mixi.");
  host.stop();
  await translatesAt(`${host.url}index.html`, "Zupi wapu kwak.");
  await buildOneFile(MODEL, join(SCRATCH, "firefox.html"));
  await translatesAt(`${pathToFileURL(join(SCRATCH, "firefox.html"))}`, "Wuwu kiwa kuku zik.");
});
