import assert from "node:assert/strict";
import { test } from "node:test";
import axe from "axe-core";
import type { Page } from "playwright-core";
import { en, type Key } from "../src/page/strings/en.ts";
import { es } from "../src/page/strings/es.ts";
import {
  correct,
  ready,
  result,
  sees,
  setting,
  translate,
  upload,
  visit,
} from "./support/browser.ts";
import { scratchFile } from "./support/toy.ts";

async function assertUsable(page: Page, screen: string): Promise<void> {
  const { violations } = (await page.evaluate("axe.run()")) as axe.AxeResults;
  const found = violations.map(({ id, nodes }) => `${id}: ${nodes.map((node) => node.target)}`);
  assert.deepEqual(found, [], screen);
  const overflows = await page.evaluate(() => document.documentElement.scrollWidth > innerWidth);
  assert(!overflows, `${screen} scrolls sideways`);
}

const LOOKS = {
  "a laptop, in English": { viewport: { width: 1280, height: 800 } },
  "a 360-pixel phone, dark, in Spanish": {
    viewport: { width: 360, height: 640 },
    colorScheme: "dark",
    locale: "es-PY",
  },
} as const;

for (const [name, options] of Object.entries(LOOKS)) {
  test(`no screen has an axe-core violation on ${name}`, async (t) => {
    const { page } = await visit(t, options);
    await page.evaluate(axe.source);
    assert.equal(await page.getAttribute("html", "lang"), "locale" in options ? "es" : "en");
    await assertUsable(page, "the empty page");
    await correct(page, "Kuku xiki mixi.", "Mi corrección.");
    await translate(page, "Kuku xiki mixi. Brrr flom. Zupi wapu kwak\nwiwi.");
    await assertUsable(page, "the review");
    await page.click('[data-view="documents"]');
    await upload(page, "#choose-document", scratchFile("note.txt", "Zupi wapu kwak."));
    await page.waitForSelector("#save-document");
    await assertUsable(page, "documents");
    await page.click("#side-by-side button");
    await assertUsable(page, "a document's review");
    await page.keyboard.press("Escape");
    await page.click('[data-view="library"]');
    await upload(page, "#load-corpus", scratchFile("empty.tmx", ""));
    await page.waitForSelector(".failure");
    await assertUsable(page, "the user's data");
    await page.click("#open-settings");
    await assertUsable(page, "settings");
  });
}

test("a sentence can be typed and corrected with the keyboard alone", async (t) => {
  const { page } = await visit(t);
  const tabTo = async (id: string) => {
    for (
      let presses = 0;
      (await page.evaluate(() => document.activeElement?.id)) !== id;
      presses++
    ) {
      assert(presses < 30, `Tab never reaches #${id}`);
      await page.keyboard.press("Tab");
    }
  };
  await tabTo("source");
  await page.keyboard.type("Kuku xiki mixi.");
  await result(page);
  await tabTo("open-review");
  await page.keyboard.press("Enter");
  await page.keyboard.press("ControlOrMeta+A");
  await page.keyboard.type("Otra cosa.");
  await tabTo("keep");
  await page.keyboard.press("Enter");
  await sees(page, "Otra cosa.", "#translation");
});

test("changing the interface's language keeps the typed text", async (t) => {
  const { page } = await visit(t);
  await page.fill("#source", "Kuku");
  await page.click("#open-settings");
  await Promise.all([page.waitForEvent("load"), page.selectOption("#interface", "es")]);
  await ready(page);
  await sees(page, "Funciona sin conexión");
  assert.equal(await page.inputValue("#source"), "Kuku");
});

test("the page is dark or light as the system is, unless the user chooses", async (t) => {
  const { page } = await visit(t, { colorScheme: "dark" });
  const scheme = () => page.evaluate(() => getComputedStyle(document.body).colorScheme);
  assert.equal(await scheme(), "dark");
  await setting(page, "theme", "light");
  assert.equal(await scheme(), "light");
  await page.reload();
  assert.equal(await scheme(), "light");
});

test("each Spanish message has the same blanks as its English one", () => {
  const blanks = (text: string) => text.match(/\{\w+\}/g)?.sort();
  for (const key of Object.keys(en) as Key[])
    assert.deepEqual(blanks(es[key]), blanks(en[key]), key);
});
