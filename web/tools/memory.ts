// The memory of the tab's process, which holds the page and its workers. It is the figure of
// Chromium's task manager, and is read from /proc, so this needs Linux.

import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
// Playwright watches the network, which makes the tab keep a copy of each download.
import puppeteer, { type Page } from "puppeteer-core";

const HUNDRED_PAGES = 300_000;
const SAMPLE_MS = 50;

function megabytesOf(process: number): number {
  const status = readFileSync(`/proc/${process}/status`, "utf8");
  const sizes = [...status.matchAll(/^(?:RssAnon|VmSwap):\s*(\d+)/gm)];
  return sizes.reduce((sum, [, size]) => sum + (Number(size) * 1024) / 1e6, 0);
}

async function inTheBox(page: Page, text: string): Promise<void> {
  await page.evaluate((value) => {
    const source = document.querySelector("#source") as HTMLTextAreaElement;
    Object.assign(source, { value }).dispatchEvent(new Event("input"));
  }, text);
  await page.waitForSelector('#translation[aria-busy="false"]');
}

async function asDocument(page: Page, text: string): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "byteglot-"));
  writeFileSync(join(folder, "long.txt"), text);
  await page.click('[data-view="documents"]');
  const [chooser] = await Promise.all([page.waitForFileChooser(), page.click("#choose-document")]);
  await chooser.accept([join(folder, "long.txt")]);
  await page.waitForSelector("#side-by-side table");
  rmSync(folder, { recursive: true });
}

export async function measureMemory(address: string, lines: string[], way: string): Promise<void> {
  const translate = { text: inTheBox, document: asDocument }[way];
  if (!translate) throw new Error("--memory takes `text` or `document`");
  const text = [...new Set(lines)].join("\n").slice(0, HUNDRED_PAGES);
  const browser = await puppeteer.launch({
    executablePath: process.env.BYTEGLOT_CHROMIUM,
    // As Playwright does: the sandbox will not start under root.
    args: ["--no-sandbox"],
    defaultViewport: { width: 1100, height: 700 },
    networkEnabled: false,
    protocolTimeout: 0,
  });
  try {
    const [page, tools] = [await browser.newPage(), await browser.target().createCDPSession()];
    page.setDefaultTimeout(0);
    const busiestTab = async () => {
      const { processInfo } = await tools.send("SystemInfo.getProcessInfo");
      const tabs = processInfo.filter(({ type }) => type === "renderer");
      return tabs.sort((a, b) => b.cpuTime - a.cpuTime)[0]?.id ?? 0;
    };
    const tell = (name: string, size: number) => console.log(`${name}: ${size.toFixed(0)} MB`);
    tell("An empty tab", megabytesOf(await busiestTab()));
    await page.goto(address);
    await page.waitForSelector('body[data-offline="ready"]');
    const tab = await busiestTab();
    let peak = megabytesOf(tab);
    tell("The page, ready", peak);
    const sampling = setInterval(() => {
      peak = Math.max(peak, megabytesOf(tab));
    }, SAMPLE_MS);
    await translate(page, text).finally(() => clearInterval(sampling));
    tell(`The peak over ${text.length} characters, with ${page.workers().length} workers`, peak);
  } finally {
    await browser.close();
  }
}
