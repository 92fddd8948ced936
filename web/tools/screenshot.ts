// `npm run screenshot -- ADDRESS TEXT` takes the README's picture of a page that is being served.

import { join } from "node:path";
import { ROOT } from "../build/bundle.ts";
import { withPage } from "./open.ts";

const [address, text] = process.argv.slice(2);
if (!address || !text) throw new Error("usage: npm run screenshot -- ADDRESS TEXT");

await withPage(address, async (page) => {
  await page.fill("#source", text);
  await page.waitForSelector('#translation[aria-busy="false"]');
  await page.locator("#source").blur();
  await page.screenshot({ path: join(ROOT, "docs/page.png"), fullPage: true });
});
