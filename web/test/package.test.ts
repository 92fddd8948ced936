// The packed archive, installed into a new project as a user would install it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { after, type TestContext, test } from "node:test";
import * as vite from "vite";
import { buildPackage, npm } from "../build/package.ts";
import { newPage } from "./support/browser.ts";
import { serve } from "./support/site.ts";
import { MODEL, native, SCRATCH, TOY } from "./support/toy.ts";

const project = mkdtempSync(join(tmpdir(), "byteglot-user-"));
after(() => rmSync(project, { recursive: true }));
const write = (name: string, text: string) => writeFileSync(join(project, name), text);

write("package.json", '{ "type": "module" }');
npm(project, "install", "--offline", "--silent", await buildPackage(MODEL, SCRATCH));

const TEXT = "Kuku xiki mixi.\n\nZupi wapu 174,50 kwak.";
const PROGRAM = `import { Translator } from "byteglot";
const translator = await Translator.load();
const { text } = await translator.translate(${JSON.stringify(TEXT)}, { from: "${TOY}", to: "es" });
`;

function runInNode(program: string): string {
  write("program.js", program);
  return execFileSync(process.execPath, ["program.js"], { cwd: project, encoding: "utf8" });
}

test("the package translates in Node, with a model given in any way", () => {
  const output = runInNode(`${PROGRAM}
    import { readFileSync } from "node:fs";
    const path = ${JSON.stringify(MODEL)};
    const texts = [text];
    for (const model of [path, readFileSync(path), new Uint8Array(readFileSync(path)).buffer]) {
      const other = await Translator.load({ model });
      const both = ["Toy", undefined].map((from) => other.translate(${JSON.stringify(TEXT)}, { from, to: "spa" }));
      texts.push(...(await Promise.all(both)).map((translation) => translation.text));
      other.close();
    }
    console.log(JSON.stringify(texts));`);
  assert.deepEqual(JSON.parse(output), Array(7).fill(native(TEXT)));
});

test("the package names the cause of a failure, and stays usable", () => {
  const output = runInNode(`${PROGRAM}
    const tell = (error) => console.log(error.kind, error.message);
    await Translator.load({ model: new Uint8Array([1, 2, 3]) }).catch(tell);
    await translator.translate("Kuku", { from: "xx", to: "es" }).catch(tell);
    await translator.translate("Kuku", { to: "es", beam: 0 }).catch(tell);
    await translator.translate("Kuku", { from: "${TOY}", to: "es", signal: AbortSignal.abort() }).catch(tell);
    console.log((await translator.translate("Mixi xiki kuku.", { to: "es" })).text);`);
  assert.match(
    output,
    /^not-a-model .*not a byteglot model\nno-direction .*no language "xx".*\n.*beam must.*\n.*aborted.*\nEl gato mira/,
  );
});

test("in Node a long text is shared among threads, which let the program end", () => {
  const sentences = Array.from({ length: 300 }, (_, n) => `Zupi wapu ${n} kwak.`).join("\n");
  const program = `${PROGRAM}
    let threads = 1;
    process.on("worker", () => threads++);
    const long = await translator.translate(${JSON.stringify(sentences)}, { from: "${TOY}", to: "es" });
    process.on("exit", () => console.log(JSON.stringify([long.text, threads > 1, waiting])));
    const waiting = process.getActiveResourcesInfo().filter((kind) => /Timeout|Port/.test(kind));`;
  const options = { cwd: project, encoding: "utf8", input: program } as const;
  const output = execFileSync(process.execPath, ["--input-type=module"], options);
  assert.deepEqual(JSON.parse(output), [native(sentences), availableParallelism() > 1, []]);
});

test("the package's types check a program", () => {
  write("typed.ts", `${PROGRAM}text.trim();\n// @ts-expect-error\ntranslator.translate("", {});\n`);
  const options = { module: "nodenext", target: "es2022", strict: true, noEmit: true, types: [] };
  write("tsconfig.json", JSON.stringify({ compilerOptions: options, files: ["typed.ts"] }));
  assert.equal(npm(import.meta.dirname, "exec", "--", "tsc", "--project", project), "");
});

async function assertShowsTranslation(t: TestContext, url: string): Promise<void> {
  const page = await newPage(t);
  await page.goto(url);
  assert.equal(await page.textContent("pre:not(:empty)"), native(TEXT));
}

test("the package works in Vite, built and in development", async (t) => {
  write("main.js", `${PROGRAM}document.querySelector("pre").textContent = text;`);
  write("index.html", '<pre></pre><script type="module" src="./main.js"></script>');
  const config = { root: project, logLevel: "error", base: "./" } as const;
  await vite.build(config);
  await assertShowsTranslation(t, (await serve(t, join(project, "dist"))).url);

  const server = await vite.createServer({ ...config, server: { host: "127.0.0.1" } });
  t.after(() => server.close());
  await assertShowsTranslation(t, (await server.listen()).resolvedUrls?.local[0] ?? "");
});
