// `npm run measure -- ADDRESS FILE` times a page that is being served, on a file of sentences in
// the language that the address names. `--memory text` or `--memory document` measures its memory.

import { readFileSync } from "node:fs";
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import type { Page } from "playwright-core";
import { ExampleIndex } from "../src/library/examples.ts";
import { measureMemory } from "./memory.ts";
import { withPage } from "./open.ts";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { memory: { type: "string" } },
});
const [address, file] = positionals;
if (!address || !file) throw new Error("usage: npm run measure -- ADDRESS FILE");
const lines = readFileSync(file, "utf8").split(/\r?\n/).filter(Boolean);
const wordsIn = (text: string) => text.trim().split(/\s+/);

function report(name: string, times: number[]): void {
  const sorted = [...times].sort((a, b) => a - b);
  const at = (share: number) => sorted[Math.floor(share * (sorted.length - 1))]?.toFixed(0);
  console.log(`${name}: median ${at(0.5)} ms, 95th percentile ${at(0.95)} ms, of ${times.length}`);
}

/** Milliseconds from the keystroke until the translation is final. */
const time = (page: Page, text: string) =>
  page.evaluate(async (value) => {
    const output = document.querySelector("#translation") as HTMLElement;
    const start = performance.now();
    const source = document.querySelector("#source") as HTMLTextAreaElement;
    Object.assign(source, { value }).dispatchEvent(new Event("input"));
    await new Promise((done) => {
      new MutationObserver(() => output.ariaBusy === "false" && done(0)).observe(output, {
        attributes: true,
      });
    });
    return performance.now() - start;
  }, text);

console.log(`${cpus()[0]?.model}, ${cpus().length} cores`);
if (values.memory) {
  await measureMemory(address, lines, values.memory);
  process.exit();
}
await withPage(address, async (page) => {
  const starts = [];
  for (let round = 0; round < 5; round++) {
    await page.reload();
    await page.waitForSelector('body[data-offline="ready"]');
    starts.push(await page.evaluate(() => performance.now()));
  }
  report("Start from the cache", starts);

  const times = [];
  const typical = lines.filter((line) => Math.abs(wordsIn(line).length - 15) <= 2);
  for (const line of typical.slice(0, 40)) times.push(await time(page, line));
  report("A sentence of 13 to 17 words", times);

  const text = lines.slice(-200).join("\n");
  const speed = async () => (wordsIn(text).length / ((await time(page, text)) / 1000)).toFixed(0);
  console.log(`A long text: ${await speed()} words a second`);
  await page.click("#clear");
  await page.click("#open-settings");
  await page.selectOption("#members", {
    index: (await page.locator("#members option").count()) > 1 ? 1 : 0,
  });
  await page.selectOption("#beam", "1");
  console.log(`The same with one member and beam 1: ${await speed()} words a second`);
});

// A corpus of 100,000 pairs, made of the first and second halves of different lines.
const half = (index: number, first: boolean) => {
  const words = wordsIn(lines[index % lines.length] ?? "");
  return (first ? words.slice(0, words.length / 2) : words.slice(words.length / 2)).join(" ");
};
const pairs = Array.from({ length: 100_000 }, (_, index) => ({
  source: `${half(index, true)} ${half(index + Math.floor(index / lines.length), false)}`,
  target: "",
}));
const elapsed = (work: () => unknown, start = performance.now()) => {
  work();
  return performance.now() - start;
};
const index = new ExampleIndex(pairs);
report(
  "Closest examples among 100,000 pairs, in Node",
  lines.slice(0, 200).map((line) => elapsed(() => index.closest(line, 3))),
);
