// `npm run build -- site single package [--model FILE]`. `cargo xtask` compiles the wasm first.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { messageOf } from "../src/engine/remote.ts";
import { ROOT } from "./bundle.ts";
import { buildPackage } from "./package.ts";
import { buildOneFile, buildSite } from "./page.ts";

try {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { model: { type: "string" } },
  });
  const model = values.model ?? join(ROOT, "models", "default.byteglot");
  if (!existsSync(model)) throw new Error(`there is no model at ${model}`);
  const dist = join(ROOT, "dist");
  if (positionals.includes("site")) await buildSite(model, join(dist, "web"));
  if (positionals.includes("single")) await buildOneFile(model, join(dist, "byteglot.html"));
  if (positionals.includes("package")) await buildPackage(model, dist);
} catch (error) {
  console.error(`error: ${messageOf(error)}`);
  process.exitCode = 1;
}
