import assert from "node:assert/strict";
import { readFileSync, truncateSync } from "node:fs";
import { basename, join } from "node:path";
import { test } from "node:test";
import { crc32, inflateRawSync } from "node:zlib";
import { button, download, sees, translate, upload, visit } from "./support/browser.ts";
import { MODEL, native, SCRATCH, scratchFile, sentences, TOY } from "./support/toy.ts";

const [A, B] = ["Kuku xiki mixi.", "Zupi wapu kwak."];

/** An uncompressed ZIP archive. */
function zip(files: Record<string, string>): Buffer {
  const words = (...values: number[]) => Buffer.from(Uint32Array.from(values).buffer);
  let [body, directory] = [Buffer.alloc(0), Buffer.alloc(0)];
  for (const [path, text] of Object.entries(files)) {
    const [name, data] = [Buffer.from(path), Buffer.from(text)];
    const sizes = words(crc32(data), data.length, data.length, name.length);
    const common = Buffer.concat([Buffer.from([20, 0, 0, 0, 0, 0, 0, 0, 33, 0]), sizes]);
    const entry = [words(0x02014b50), Buffer.from([20, 0]), common, Buffer.alloc(10)];
    directory = Buffer.concat([directory, ...entry, words(body.length), name]);
    body = Buffer.concat([body, words(0x04034b50), common, name, data]);
  }
  const count = Object.keys(files).length * 0x10001;
  const end = words(0x06054b50, 0, count, directory.length, body.length);
  return Buffer.concat([body, directory, end, Buffer.alloc(2)]);
}

/** Of an archive, its first file: the two builds may compress the same text differently. */
function contentOf(path: string): string {
  const file = readFileSync(path);
  if (!path.endsWith(".docx")) return `${file}`;
  return `${inflateRawSync(file.subarray(30 + file.readUInt16LE(26) + file.readUInt16LE(28)))}`;
}

const WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"';
const RUNS = `<w:r><w:t xml:space="preserve">Kuku xiki </w:t></w:r><w:r><w:rPr><w:b/></w:rPr><w:t>mixi.</w:t></w:r>`;

// The formats crate tests each format in depth. These show that the page goes through that code.
const DOCUMENTS = {
  "notes.txt": `${A}\r\n\r\n  ${B}\r\n`,
  "notes.md": `# ${A}\n\n- Zupi wapu **kwak**.\n`,
  "page.html": `<html><body><p>${A}</p><script>alert(1)</script></body></html>`,
  "film.srt": `1\n00:00:01,000 --> 00:00:02,500\n${A}\n\n2\n00:00:03,000 --> 00:00:04,000\n${B}\n`,
  "table.csv": `id,${TOY}\n1,${A}\n2,${B}\n`,
  "book.usfm": `\\id XXA\n\\c 1\n\\p\n\\v 1 ${A}\n\\v 2 ${B}\n`,
  "letter.docx": zip({
    "word/document.xml": `<w:document ${WORD}><w:body><w:p>${RUNS}</w:p></w:body></w:document>`,
  }),
};

test("a document comes back as the command would write it, and is shown side by side", async (t) => {
  const { page } = await visit(t);
  await button(page, "Documents").click();
  for (const [name, content] of Object.entries(DOCUMENTS)) {
    const [path, expected] = [scratchFile(name, content), join(SCRATCH, `expected-${name}`)];
    await upload(page, "#choose-document", path);
    await sees(page, `${name} is translated.`);
    await sees(page, "El perro mira al gato.", "#side-by-side");
    const saved = await download(page, "#save-document");
    assert.equal(basename(saved), name.replace(".", ".es."));
    native("", [path, "--out", expected]);
    assert.equal(contentOf(saved), contentOf(expected), name);
  }
});

test("a bad document is refused by name, in Spanish too", async (t) => {
  const { page } = await visit(t, { locale: "es" });
  await button(page, "Documentos").click();
  const refusals: [string, string | Buffer, RegExp][] = [
    ["cut.docx", DOCUMENTS["letter.docx"].subarray(0, 99), /^cut.docx: El archivo está dañado/],
    ["torn.eaf", "<a>\n</b>", /^torn.eaf, línea 2: El archivo está dañado/],
    ["wide.csv", "a,".repeat(100_000), /^wide.csv, línea 1: Es demasiado grande/],
    ["memory.tmx", "<tmx/>", /^memory.tmx: Este tipo de archivo no se puede usar/],
  ];
  for (const [name, content, message] of refusals) {
    await upload(page, "#choose-document", scratchFile(name, content));
    await sees(page, message, ".failure");
  }
  const huge = scratchFile("huge.odt", "");
  truncateSync(huge, 201 << 20);
  await upload(page, "#choose-document", huge);
  await sees(page, "huge.odt: Pesa más de 200 MB", ".failure");
});

test("the page asks for a missing encoding or column, and options can change either", async (t) => {
  const { page } = await visit(t);
  await button(page, "Documents").click();
  const table = Buffer.from(`frase,oración\n${A},${B}\n`, "latin1");
  await upload(page, "#choose-document", scratchFile("old.csv", table));
  await sees(page, "old.csv, line 1", ".failure");
  await button(page, "Read it as Windows-1252").click();
  await button(page, `oración: ${B}`).click();
  await sees(page, native(B), "#side-by-side");
  assert.equal(await page.locator(".failure").count(), 0);

  await page.click("#document-options summary");
  await page.fill("#column", "frase");
  await page.click("#retry-document");
  await sees(page, native(A), "#side-by-side");
});

test("a document in the other language can be turned round", async (t) => {
  const { page } = await visit(t);
  await button(page, "Documents").click();
  const spanish = "El perro mira al gato siempre. El mono busca al pato.";
  await upload(page, "#choose-document", scratchFile("other.txt", spanish));
  await button(page, "Translate from Spanish").click();
  await sees(page, native(spanish, [], MODEL, "es", TOY), "#side-by-side");
});

test("a sentence is corrected in the side-by-side view, and saved with the document", async (t) => {
  const { page } = await visit(t);
  await translate(page, A);
  await button(page, "Documents").click();
  await upload(page, "#choose-document", scratchFile("story.txt", `${A} ${B}\n${B}\n`));
  await page.locator("#side-by-side .sentence").nth(1).click();
  await sees(page, "Sentence 2 of 2", "#review-dialog");
  await page.fill("#draft", "Otra cosa.");
  await page.click("#keep");
  await sees(page, "your correction", "#alternatives");
  await page.click("#close-review");
  const saved = async () => readFileSync(await download(page, "#save-document"), "utf8");
  assert.equal(await saved(), `${native(A)} Otra cosa.\nOtra cosa.\n`);

  await button(page, "My data").click();
  await button(page, `Remove ${B}`).click();
  await sees(page, "Removed:");
  await button(page, "Documents").click();
  assert.equal(await saved(), native(`${A} ${B}\n${B}\n`));
  await button(page, "Text").click();
  await page.click("#open-review");
  await sees(page, A, "#text-extras #review-source");
});

test("a long document shows progress and can be cancelled", async (t) => {
  const { page } = await visit(t);
  await button(page, "Documents").click();
  const all = sentences(200);
  const lines = all.flatMap((first) => all.map((second) => `${first.slice(0, -1)}, ${second}`));
  await upload(
    page,
    "#choose-document",
    scratchFile("long.txt", lines.slice(0, 10_000).join("\n")),
  );
  await page.waitForSelector("#document-progress[value]");
  await page.click("#cancel-document");
  await sees(page, "Cancelled.");
  assert(await page.isHidden("#save-document"));
  await upload(page, "#choose-document", scratchFile("short.txt", A));
  await sees(page, "short.txt is translated.");
});
