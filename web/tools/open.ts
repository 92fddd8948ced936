import { chromium, type Page } from "playwright-core";

/** Runs `use` on the page at `address`, once that is ready, in the system's Chromium. */
export async function withPage(address: string, use: (page: Page) => Promise<void>): Promise<void> {
  const browser = await chromium.launch({ executablePath: process.env.BYTEGLOT_CHROMIUM });
  try {
    const page = await browser.newPage({
      viewport: { width: 1100, height: 500 },
      locale: "en-US",
      deviceScaleFactor: 1.5,
    });
    page.setDefaultTimeout(0);
    await page.goto(address);
    await page.waitForSelector('body[data-offline="ready"]', { timeout: 120_000 });
    await use(page);
  } finally {
    await browser.close();
  }
}
