// One process for all the tests, so that they share one toy model, one site and one browser.
// `npm test -- offline` runs only offline.test.ts.

import { readdirSync } from "node:fs";

const wanted = process.argv.slice(2);
for (const name of readdirSync(import.meta.dirname).sort()) {
  const topic = name.match(/^(.*)\.test\.ts$/)?.[1];
  if (topic && (wanted.length === 0 || wanted.includes(topic))) await import(`./${name}`);
}
