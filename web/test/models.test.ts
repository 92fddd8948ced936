// Models that the user opens.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import type { Page } from "playwright-core";
import { ready, sees, translate, upload, visit } from "./support/browser.ts";
import { altered, MODEL, native, scratchFile, sentences, train, withCard } from "./support/toy.ts";

const TEXT = "Kuku xiki mixi.";

async function open(page: Page, model: string): Promise<void> {
  await page.click("#open-settings");
  await upload(page, "#choose-model", model);
}

test("a bad model is refused in the interface's language, and changes nothing", async (t) => {
  const whole = readFileSync(MODEL);
  const refusals: [string | Buffer, string, string][] = [
    ["", "This is empty", "Está vacío"],
    ["<!doctype html>", "This is a web page", "Es una página web"],
    [Buffer.from(whole).fill(9, 8, 9), "newer version", "versión más nueva"],
    [whole.subarray(0, -1), "is cut short", "está incompleto"],
    [Buffer.from(whole).fill(7, whole.length - 9), "is damaged", "está dañado"],
  ];
  for (const locale of ["en", "es"]) {
    const { page } = await visit(t, { locale });
    for (const [content, english, spanish] of refusals) {
      await open(page, scratchFile("bad.byteglot", content));
      await sees(page, new RegExp(`^bad.byteglot: .*${locale === "en" ? english : spanish}`));
    }
    await page.click(".failure summary");
    await sees(page, "member 2 does not match its checksum");
    assert.equal(await translate(page, TEXT), native(TEXT));
  }
});

const ONE_HOT = `
[model]
width = 288
heads = 2
feed_forward = 64
encoder_layers = 1
decoder_layers = 1

[model.standard]
subwords = 0
tags = "first"

[[stage]]
batch_bytes = 300
learning_rate = 0.003
warmup_steps = 10
dropout = 0.0
patience = 0
`;

test("a one-hot standard model translates as it does in the command", async (t) => {
  const model = train("one-hot", ONE_HOT, "--steps 80 --members 2");
  const { page } = await visit(t);
  await open(page, model);
  await sees(page, "Now using");
  const text = sentences(4).join("\n");
  const translation = await translate(page, text);
  assert.equal(translation, native(text, [], model));
  assert.match(translation, /^El /);
});

test("a subword model is refused, in both languages", async (t) => {
  // The page goes by the header, and never reaches the weights.
  const model = altered(MODEL, "subwords", "shape", { standard: { subwords: 300 } });
  const messages = { en: "This is a subword model", es: "Es un modelo de subpalabras" };
  for (const [locale, message] of Object.entries(messages)) {
    const { page } = await visit(t, { locale });
    await open(page, model);
    await sees(page, message, ".failure");
  }
});

test("a dropped model is opened, remembered and forgotten", async (t) => {
  const { page } = await visit(t);
  await page.evaluate(
    (bytes) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([new Uint8Array(bytes)], "ours.byteglot"));
      dispatchEvent(new DragEvent("drop", { dataTransfer }));
    },
    [...readFileSync(withCard("ours", { scores: [] }))],
  );
  await sees(page, "Now using ours.byteglot.");
  await page.reload();
  await ready(page);
  await sees(page, "Quality not measured");
  await page.click("#open-settings");
  await sees(page, /^ours ·/);
  await page.click("#forget-model");
  await sees(page, /^toy ·/);
});
