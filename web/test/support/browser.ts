// Drives the page in the system's Chromium.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, type TestContext } from "node:test";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { serve } from "./site.ts";
import { SCRATCH, TOY } from "./toy.ts";

export const IS_FULL = Boolean(process.env.BYTEGLOT_FULL);
export const QUERY = `?from=${TOY}&to=es`;

/** Generous, because nothing here is timed and CI machines are slow. */
export const PATIENCE_MS = 180_000;

const SOFTWARE_WEBGPU = [
  "--enable-unsafe-webgpu",
  "--use-webgpu-adapter=swiftshader",
  "--enable-features=Vulkan",
];

const browsers = new Map<boolean, Promise<Browser>>();
after(async () => {
  for (const browser of browsers.values()) await (await browser).close();
});

function launch(webgpu: boolean): Promise<Browser> {
  const executablePath = process.env.BYTEGLOT_CHROMIUM;
  assert(executablePath, "run this through `cargo xtask test browser`, or set BYTEGLOT_CHROMIUM");
  const args = ["--disable-quic", ...(webgpu ? SOFTWARE_WEBGPU : ["--disable-gpu"])];
  const browser = browsers.get(webgpu) ?? chromium.launch({ executablePath, args });
  browsers.set(webgpu, browser);
  return browser;
}

export type PageOptions = BrowserContextOptions & { webgpu?: boolean };

/** A blank page with storage of its own. An uncaught error in it fails the test. */
export async function newPage(test: TestContext, { webgpu = false, ...options }: PageOptions = {}) {
  const context = await (await launch(webgpu)).newContext({ locale: "en-US", ...options });
  context.setDefaultTimeout(Number(process.env.BYTEGLOT_PATIENCE_MS ?? PATIENCE_MS));
  const errors: Error[] = [];
  context.on("weberror", (failure) => errors.push(failure.error()));
  test.after(async () => {
    await context.close();
    assert.deepEqual(errors, []);
  });
  return context.newPage();
}

export const ready = (page: Page) => page.waitForSelector('body[data-offline="ready"]');

/** The toy site, served and loaded. */
export async function visit(test: TestContext, options: PageOptions = {}, query = QUERY) {
  const [host, page] = [await serve(test), await newPage(test, options)];
  await page.goto(host.url + query);
  await ready(page);
  return { host, page };
}

export async function result(page: Page): Promise<string> {
  const box = await page.waitForSelector('#translation[aria-busy="false"]', { state: "attached" });
  return (await box.textContent()) ?? "";
}

export async function translate(page: Page, text: string): Promise<string> {
  await page.fill("#source", text);
  return result(page);
}

export const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });

export const sees = (page: Page, text: string | RegExp, within = "body") =>
  page.locator(within).getByText(text).first().waitFor();

export async function upload(page: Page, opener: string, path: string): Promise<void> {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), page.click(opener)]);
  await chooser.setFiles(path);
}

let downloads = 0;

/** Clicks, and returns the path of the file that the page then saves. */
export async function download(page: Page, opener: string): Promise<string> {
  const [file] = await Promise.all([page.waitForEvent("download"), page.click(opener)]);
  const path = join(SCRATCH, `download-${downloads++}`, file.suggestedFilename());
  await file.saveAs(path);
  return path;
}

export async function setting(page: Page, id: string, value: string): Promise<void> {
  await page.click("#open-settings");
  await page.selectOption(`#${id}`, value);
  await page.keyboard.press("Escape");
}

/** Corrects the one sentence `source` through the review panel. */
export async function correct(page: Page, source: string, target: string): Promise<void> {
  await translate(page, source);
  await page.click("#open-review");
  await page.fill("#draft", target);
  await page.click("#keep");
  await sees(page, target, "#translation");
}
