import assert from "node:assert/strict";
import { test } from "node:test";
import type { Page } from "playwright-core";
import { IS_FULL, QUERY, sees, translate, visit } from "./support/browser.ts";
import { native, sentences } from "./support/toy.ts";

const TEXT = "Kuku xiki mixi. Zupi wapu kwak zik.";
const needsGpuBuild = { skip: !IS_FULL && "the WebGPU build is compiled by --full" };

const deviceOf = (page: Page) => page.getAttribute("#translation", "data-device");
const gpuRequests = (requests: string[]) => requests.filter((request) => request.includes("/gpu-"));

test("with no adapter, the CPU does the job and says so", async (t) => {
  const { host, page } = await visit(t, {}, `${QUERY}&device=gpu`);
  assert.equal(await translate(page, TEXT), native(TEXT));
  assert.equal(await deviceOf(page), "cpu");
  await sees(page, "The GPU could not be used");
  assert.deepEqual(gpuRequests(host.requests), []);
});

test(
  "WebGPU agrees with native, and the CPU finishes when the device is lost",
  needsGpuBuild,
  async (t) => {
    const { page } = await visit(t, { webgpu: true }, `${QUERY}&device=gpu`);
    assert.equal(await translate(page, TEXT), native(TEXT));
    assert.equal(await deviceOf(page), "gpu");

    // The device goes in the middle of the next search.
    await page
      .workers()
      .at(-1)
      ?.evaluate(`{
    const create = GPUDevice.prototype.createCommandEncoder;
    let left = 3;
    GPUDevice.prototype.createCommandEncoder = function (...args) {
      if (--left === 0) this.destroy();
      return create.apply(this, args);
    };
  }`);
    const longer = sentences(6).join(" ");
    assert.equal(await translate(page, longer), native(longer));
    assert.equal(await deviceOf(page), "cpu");
    await sees(page, "The GPU could not be used");
  },
);

/** Makes every job look long to `auto`, by running the page's clock fast. */
const hurry = (page: Page) =>
  page.evaluate(() => {
    const now = performance.now.bind(performance);
    performance.now = () => now() * 10_000;
  });

test("auto never takes a software adapter, however long the job", needsGpuBuild, async (t) => {
  const { host, page } = await visit(t, { webgpu: true });
  await hurry(page);
  await page.evaluate(() => {
    const request = navigator.gpu.requestAdapter.bind(navigator.gpu);
    navigator.gpu.requestAdapter = (options) => {
      document.body.dataset.asked = "";
      return request(options);
    };
  });
  await translate(page, sentences(400).join(" "));
  await page.waitForSelector("body[data-asked]");
  assert.equal(await deviceOf(page), "cpu");
  assert.deepEqual(gpuRequests(host.requests), []);
});

test(
  "auto loads a real GPU only for a long job, and the CPU does not wait",
  needsGpuBuild,
  async (t) => {
    const { host, page } = await visit(t, { webgpu: true });
    await page.evaluate(() => {
      Object.defineProperty(GPUAdapter.prototype, "info", { value: { vendor: "real" } });
    });
    await translate(page, TEXT);
    assert.deepEqual(gpuRequests(host.requests), []);

    await hurry(page);
    const text = sentences(400).join(" ");
    const loaded = page.waitForResponse(/gpu-.*\.wasm/);
    assert.equal(await translate(page, text), native(text));
    await loaded;
  },
);
