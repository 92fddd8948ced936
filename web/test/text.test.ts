import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT } from "../build/bundle.ts";
import {
  button,
  newPage,
  ready,
  result,
  sees,
  setting,
  translate,
  visit,
} from "./support/browser.ts";
import { serve, siteOf } from "./support/site.ts";
import { CARD, native, sentences, TOY, withCard } from "./support/toy.ts";

test("the page gives what the command gives, with each setting", async (t) => {
  const { page } = await visit(t);
  assert.equal(await translate(page, "Kuku xiki mixi."), "El perro mira al gato.");
  assert.equal(await page.getAttribute("#translation", "data-device"), "cpu");

  const text = `  ${sentences(3).join("  ")}\n\n👍🏽 Zupi wapu 174,50 kwak.\nKUKU TUZI MIXI\n<b>&amp;</b>\n— \n`;
  assert.equal(await translate(page, text), native(text));
  assert.equal(await page.locator("#translation b").count(), 0);
  await setting(page, "members", "1");
  await setting(page, "beam", "1");
  assert.equal(await result(page), native(text, ["--members", "1", "--beam", "1"]));
  await setting(page, "members", "");
  assert.equal(await result(page), native(text, ["--beam", "1"]));
});

test("the result is busy from the first keystroke, and newer input wins", async (t) => {
  const { page } = await visit(t);
  await page.fill("#source", sentences(400).join(" "));
  const busy = await page.evaluate(() => {
    const source = document.querySelector("textarea") as HTMLTextAreaElement;
    source.value = "Mixi wapu kuku.";
    source.dispatchEvent(new Event("input"));
    return document.querySelector("#translation")?.getAttribute("aria-busy");
  });
  assert.equal(busy, "true");
  assert.equal(await result(page), native("Mixi wapu kuku."));
});

test("workers share a long text, and an edit redoes one sentence", async (t) => {
  const { page } = await visit(t);
  await page.evaluate(() => Object.assign(window, { sent: [] }));
  const text = sentences(300).join(" ");
  assert.equal(await translate(page, text), native(text));
  const cores = await page.evaluate(() => navigator.hardwareConcurrency);
  assert.equal(page.workers().length > 1, cores > 1);

  await page.evaluate(() => {
    const post = Worker.prototype.postMessage;
    Worker.prototype.postMessage = function (call) {
      if (call.method === "translate") Reflect.get(window, "sent").push(...call.args[1]);
      post.call(this, call);
    };
  });
  await translate(page, `${text} Kuku kuku.`);
  assert.deepEqual(await page.evaluate("sent"), ["Kuku kuku."]);
});

test("a text that is drawn in blocks keeps its layout, and follows edits", async (t) => {
  const { page } = await visit(t);
  const paragraph = (count: number) =>
    `  ${sentences(count).join(" ")}${"\n".repeat(1 + (count % 3))}`;
  const text = Array.from({ length: 200 }, (_, index) => paragraph(1 + (index % 20))).join("");
  const selected = () =>
    page.locator("#translation").evaluate((box) => {
      getSelection()?.selectAllChildren(box);
      return `${getSelection()}`;
    });
  for (const each of [text, `Kuku kuku.\n${text}`, text.slice(0, 35_000)]) {
    const expected = native(each);
    assert.equal(await translate(page, each), expected);
    assert((await page.locator("#translation .block").count()) > 1);
    assert.equal((await page.innerText("#translation")).trimEnd(), expected.trimEnd());
    assert.equal((await selected()).trimEnd(), expected.trimEnd());
  }
  await sees(page, "35,000 / 500,000");
  assert.equal(await translate(page, "Kuku xiki mixi."), "El perro mira al gato.");
});

test("swap, copy, clear and the letter buttons", async (t) => {
  const { page } = await visit(t, { permissions: ["clipboard-read", "clipboard-write"] });
  await page.fill("#source", "Taw");
  await button(page, "ĩ").click();
  assert.equal(await page.inputValue("#source"), "Tawĩ");
  await button(page, "Aa").click();
  await button(page, "Ũ").click();
  await button(page, "ũ").click();
  assert.equal(await page.inputValue("#source"), "TawĩŨũ");

  const spanish = await translate(page, "Tawĩ xiki mixi.");
  await page.click("#copy");
  await sees(page, "Copied");
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), spanish);
  await page.click("#swap");
  assert.equal(await page.inputValue("#from"), "es");
  assert.equal(await page.inputValue("#source"), spanish);
  assert.equal(await result(page), "Tawĩ xiki mixi.");
  await page.click("#clear");
  assert.equal(await page.inputValue("#source"), "");
  assert.equal(await result(page), "");
});

test("it detects the language, and warns of the wrong one", async (t) => {
  const { page } = await visit(t);
  await translate(page, "El perro mira al gato siempre. El mono busca al pato.");
  await sees(page, "This looks like Spanish.");
  await button(page, "Translate from Spanish").click();
  assert.deepEqual([await page.inputValue("#from"), await page.inputValue("#to")], ["es", TOY]);

  await page.selectOption("#to", "es");
  await page.selectOption("#from", "auto");
  assert.equal(await translate(page, "Kuku xiki mixi."), "El perro mira al gato.");
  assert.equal(await page.textContent("#from option:checked"), "Detected: Toy");
});

test("it offers to join wrapped lines, and states its limit", async (t) => {
  const { page } = await visit(t);
  const wrapped = "Kuku xiki mixi zik. Zupi wapu\nkwak wiwi.";
  assert.equal((await translate(page, wrapped)).split("\n").length, 2);
  await button(page, "Join the lines").click();
  await page.waitForSelector("#hints:empty", { state: "attached" });
  assert.equal(await result(page), native(wrapped, ["--wrapped"]));

  assert.equal(await translate(page, "kuku ".repeat(100_001)), "");
  await sees(page, "the limit is 500,000");
});

test("quality is told from the card, and doubts are marked only where they predict it", async (t) => {
  const { page } = await visit(t);
  await sees(page, /^Fair\./);
  await sees(page, "chrF 47 out of 100, on 500");
  await translate(page, "Kuku xiki mixi.");
  assert.equal(await page.locator(".doubtful, .unsure").count(), 0);

  // What a trained model doubts varies with the processor that trained it. This one doubts it all.
  const host = await serve(t, await siteOf(withCard("untrained", CARD, 3), "untrained"));
  await page.goto(`${host.url}?from=${TOY}&to=es`);
  await ready(page);
  await translate(page, "Kuku xiki mixi.");
  await sees(page, "doubtful word", "#legend");

  await page.selectOption("#from", "es");
  await sees(page, /^Not usable\./);
  await translate(page, "El perro mira al gato.");
  assert.equal(await page.locator(".doubtful, .unsure").count(), 0);
});

test("a link may name languages as the command does, and an unknown one is reported", async (t) => {
  const { host, page } = await visit(t, {}, "?from=xx&to=es");
  await sees(page, "This model cannot translate xx → es.");
  await page.goto(`${host.url}?from=spa&to=Toy`);
  await ready(page);
  assert.deepEqual([await page.inputValue("#from"), await page.inputValue("#to")], ["es", TOY]);
  assert.equal(await page.locator(".notice").count(), 0);
});

const SHIPPED = join(ROOT, "models/default.byteglot");

test("the shipped model translates Guarani offline, as the command does", async (t) => {
  assert(existsSync(SHIPPED), `${SHIPPED} is missing`);
  const [host, page] = [await serve(t, await siteOf(SHIPPED, "shipped")), await newPage(t)];
  await page.goto(host.url);
  await ready(page);
  host.stop();
  await page.reload();
  const text = "Mba'éichapa";
  const translation = await translate(page, text);
  assert.deepEqual([await page.inputValue("#from"), await page.inputValue("#to")], ["gn", "es"]);
  assert.equal(translation, native(text, [], SHIPPED, "gn", "es"));
  assert.notEqual(translation, text);
});

test("dot products are used where the browser has them, and change no translation", async (t) => {
  const host = await serve(t, await siteOf(SHIPPED, "shipped"));
  const text = "My aunt planted maize beside the river.\nWhere is the school?";
  for (const isOld of [false, true]) {
    const page = await newPage(t);
    await page.addInitScript((refuses) => {
      const { compile } = WebAssembly;
      const compiled: string[] = [];
      Object.assign(globalThis, { compiled });
      WebAssembly.compile = async (bytes) => {
        const hasDots = new Uint8Array(bytes as ArrayBuffer).join().includes(",253,147,2,");
        if (hasDots && refuses) throw new WebAssembly.CompileError("an unknown instruction");
        const module = await compile(bytes);
        compiled.push(hasDots ? "dots" : "plain");
        return module;
      };
    }, isOld);
    await page.goto(`${host.url}?from=en&to=es`);
    await ready(page);
    assert.equal(await translate(page, text), native(text, [], SHIPPED, "en", "es"));
    assert.deepEqual(await page.evaluate("compiled"), isOld ? ["plain"] : ["plain", "dots"]);
  }
});
