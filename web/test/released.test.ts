// What released versions of the page left in users' browsers. Never change what is seeded here:
// add a test for each version that stores something else.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT } from "../build/bundle.ts";
import { button, newPage, ready, sees, translate } from "./support/browser.ts";
import { serve } from "./support/site.ts";

async function storeAsVersion1(model: number[]): Promise<void> {
  const direction = { from: "qaa", to: "qab" };
  const pairs = new Blob([JSON.stringify([{ source: "de mi corpus", target: "sol mira ave" }])]);
  const stored = {
    corrections: [{ ...direction, source: "ave mira sol", target: "corregida", backedUp: false }],
    glossary: [{ ...direction, source: "casa", target: "óga", backedUp: true }],
    "corpus qaa qab": { from: "qab", to: "qaa", name: "mío.tsv", count: 1, pairs, loadedAt: 1 },
    "model /some/where/": new File([new Uint8Array(model)], "nuestro.byteglot"),
  };
  const choices = { ...direction, device: "cpu", members: "", beam: "2", interface: "es" };
  localStorage.setItem("byteglot preferences", JSON.stringify(choices));
  const opening = indexedDB.open("byteglot");
  opening.onupgradeneeded = () => {
    const store = opening.result.createObjectStore("data");
    for (const [key, value] of Object.entries(stored)) store.put(value, key);
  };
  await new Promise((resolve, reject) =>
    Object.assign(opening, { onsuccess: resolve, onerror: reject }),
  );
  opening.result.close();
}

test("the model, corrections, glossary, corpus and choices of version 0.1.0 still open", async (t) => {
  const [host, page] = [await serve(t), await newPage(t)];
  // Any other file of the site gives its origin, without starting the page.
  await page.goto(`${host.url}sw.js`);
  const model = readFileSync(join(ROOT, "trainer/tests/released/1/finished.byteglot"));
  await page.evaluate(storeAsVersion1, [...model]);
  await page.goto(host.url);
  await ready(page);

  assert.equal(await page.inputValue("#beam"), "2");
  assert.equal(
    await translate(page, "mano mira sol\nave mira sol\nsol mira ave"),
    "kesh yex fenu\ncorregida\nde mi corpus",
  );
  assert.match(await translate(page, "ave oye casa"), /óga/);
  await button(page, "Mis datos").click();
  await sees(page, "óga", "#glossary-list");
  await sees(page, "corregida", "#corrections-list");
  await sees(page, "mío.tsv", "#corpus-status");
  assert.equal(await page.locator(".notice").count(), 0);
});
