import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { ExampleIndex } from "../src/library/examples.ts";
import {
  button,
  correct,
  download,
  ready,
  result,
  sees,
  translate,
  upload,
  visit,
} from "./support/browser.ts";
import { byteglot, native, PAIRS, scratchFile, sentences, TOY } from "./support/toy.ts";

const asTrainerReads = (path: string) =>
  byteglot(["data", "export", path, "--from", TOY, "--to", "es"]);

test("a sentence has alternatives, and its corrected start is completed", async (t) => {
  const { page } = await visit(t);
  const text = "Kuku xiki mixi. Zupi wapu kwak.";
  await translate(page, text);
  await page.locator(".sentence").nth(1).click();
  await sees(page, "Sentence 2 of 2");
  const second = page.locator("#alternatives button").nth(1);
  await second.click();
  assert.equal(await page.inputValue("#draft"), await second.textContent());
  assert.notEqual(await page.inputValue("#draft"), native("Zupi wapu kwak."));

  await page.fill("#draft", "El toro ");
  await page.click("#complete");
  await page.waitForFunction(() =>
    /^El toro \S.+\.$/.test((document.querySelector("#draft") as HTMLTextAreaElement).value),
  );
  const completed = await page.inputValue("#draft");
  await page.click("#keep");
  await sees(page, completed, ".human");
  assert.equal(await result(page), `${native("Kuku xiki mixi.")} ${completed}`);
});

test("corrections return after a reload, pile up, and export for the trainer", async (t) => {
  const { page } = await visit(t);
  const pairs = sentences(10).map((source, index) => [source, `=Dijo "<sí>" & ${index}.`] as const);
  for (const [source, target] of pairs) await correct(page, source, target);
  await page.reload();
  await ready(page);
  assert.equal(await translate(page, pairs[3]?.[0] ?? ""), pairs[3]?.[1]);

  const expected = pairs.map((pair) => `${pair.join("\t")}\n`).join("");
  await sees(page, "10 corrections exist only in this browser.");
  const backup = await download(page, "text=Export a backup");
  assert.equal(asTrainerReads(backup), expected);
  await page.waitForSelector("#notice-backup", { state: "detached" });
  await button(page, "My data").click();
  const table = await download(page, "#export-corrections-tsv");
  assert.equal(asTrainerReads(table), expected);
  assert.doesNotMatch(readFileSync(table, "utf8"), /\t"?=/, "a spreadsheet would run this");

  const { page: elsewhere } = await visit(t);
  await correct(elsewhere, pairs[0]?.[0] ?? "", "La mía.");
  await button(elsewhere, "My data").click();
  await upload(elsewhere, "#import-corrections", backup);
  await sees(elsewhere, "yours were kept: 1.");
  await sees(elsewhere, pairs[9]?.[1] ?? "", "#corrections-list");
  await sees(elsewhere, "La mía.", "#corrections-list");
});

test("a glossary is edited, imported, exported and obeyed", async (t) => {
  const { page } = await visit(t);
  const text = "Kuku xiki mixi.";
  await translate(page, text);
  await button(page, "My data").click();
  await page.fill("#term", "mixi");
  await page.fill("#term-translation", "puma");
  await page.keyboard.press("Enter");
  await button(page, "Edit mixi").click();
  await page.fill("#term-translation", "jaguar");
  await page.keyboard.press("Enter");
  await sees(page, "jaguar", "#glossary-list");
  await upload(page, "#import-glossary", scratchFile("terms.csv", "kuku;zorro\r\nzupi;tití\r\n"));
  await button(page, "Remove kuku").click();
  await button(page, "Remove kuku").waitFor({ state: "detached" });

  const exported = await download(page, "#export-glossary-tsv");
  assert.equal(asTrainerReads(exported), "mixi\tjaguar\nzupi\ttití\n");
  assert.match(await result(page), /jaguar/i);
  assert.equal(await result(page), native(text, ["--glossary", exported]));
});

test("the user's corpus gives exact matches first, and close examples", async (t) => {
  const { page } = await visit(t);
  const rows = PAIRS.map(({ toy, spanish }) => `${spanish.replace("El", "Un")}\t${toy}\r\n`);
  await button(page, "My data").click();
  await upload(page, "#load-corpus", scratchFile("wrong.tsv", "fr\tde\nchat\tKatze\n"));
  await sees(page, "wrong.tsv: which of these is in Toy?");
  await upload(page, "#load-corpus", scratchFile("ours.tsv", `es\t${TOY}\r\n${rows.join("")}`));
  await sees(page, `Sentence pairs: ${PAIRS.length}.`);
  await page.reload();

  assert.equal(await translate(page, "Tawĩ xiki mixi.".normalize("NFD")), "Un niño mira al gato.");
  await sees(page, "human translation", "#legend");
  await page.click("#open-review");
  await sees(page, "human", "#alternatives li:first-child");
  await translate(page, "Zupi kiwa wuwu wiwi wiwi.");
  await sees(page, "Un mono llama al toro siempre.", "#examples li:first-child");
  await page.selectOption("#from", "es");
  assert.equal(await translate(page, "Un pato sigue al mono."), "Kwak tuzi zupi.");
});

test("an old table with other headings is read after two questions, and its gaps are told", async (t) => {
  const { page } = await visit(t, { locale: "es" });
  await button(page, "Mis datos").click();
  const rows =
    "texto;hablante;traducción\nKuku zik.;Ana;¿Qué perro?\nMixi.;Eva;\nKuku zik.;Eva;Otro.\n";
  const path = scratchFile("excel.csv", Buffer.from(rows, "latin1"));
  for (const opener of ["#import-corrections", "#load-corpus"]) {
    await upload(page, opener, path);
    await button(page, "Leerlo como Windows-1252").click();
    await button(page, "texto: Kuku zik.").click();
    await sees(page, "está en español?");
    await button(page, "traducción: ¿Qué perro?").click();
    await sees(page, "La primera: «Kuku zik.» (Toy) → «¿Qué perro?» (español)");
    await sees(page, "Omitidas por no tener traducción: 1; la primera, en la línea 3.");
    if (opener === "#import-corrections") await sees(page, "se conservó la primera: 1.");
  }
});

test("a long glossary can be searched, and a removal undone", async (t) => {
  const { page } = await visit(t);
  await button(page, "My data").click();
  const terms = ["tawĩ\tniño", ...sentences(30).map((term) => `${term}\tcosa`)];
  await upload(page, "#import-glossary", scratchFile("many.tsv", terms.join("\n")));
  await sees(page, "Show more (21 left)");
  await page.fill("#glossary-search", "NINO");
  await button(page, "Remove tawĩ").click();
  await page.locator("#glossary-list tbody tr").first().waitFor({ state: "detached" });
  await button(page, "Undo").click();
  await sees(page, "niño", "#glossary-list");
});

test("among 100,000 pairs, a sentence with one word changed finds its original", () => {
  let seed = 1;
  const random = (below: number) => {
    seed = (seed * 48271) % 2147483647;
    return seed % below;
  };
  const syllable = () => `${"ptkmnshwry"[random(10)]}${"aeiou"[random(5)]}`;
  const word = () => Array.from({ length: 2 + random(3) }, syllable).join("");
  const pairs = Array.from({ length: 100_000 }, (_, index) => ({
    source: Array.from({ length: 5 + random(6) }, word).join(" "),
    target: `${index}`,
  }));
  const index = new ExampleIndex(pairs);
  for (const { source, target } of pairs.filter((_, position) => position % 5000 === 4999)) {
    assert.equal(index.closest(source.replace(/\w+/, word()), 3)[0]?.target, target);
  }
  assert.deepEqual(index.closest("東京", 3), []);
});
