// An invented language, a tiny model that the built command trains on it, and that command.

import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { ROOT, WEB } from "../../build/bundle.ts";

const COMMAND = process.env.BYTEGLOT_COMMAND ?? join(ROOT, "target/debug/byteglot");

export const byteglot = (args: string[], input = "") =>
  execFileSync(COMMAND, args, {
    input,
    encoding: "utf8",
    stdio: "pipe",
    timeout: 600_000,
    killSignal: "SIGKILL",
  });

/** Emptied at the start of each run, and left afterwards for a look at what failed. */
export const SCRATCH = join(WEB, "generated/tests/scratch");
rmSync(SCRATCH, { recursive: true, force: true });
mkdirSync(SCRATCH, { recursive: true });

export function scratchFile(name: string, content: string | Uint8Array): string {
  writeFileSync(join(SCRATCH, name), content);
  return join(SCRATCH, name);
}

/** `qaa` is reserved for private use, so no real language is misspelt here. */
export const TOY = "qaa";

const NOUNS = {
  perro: "kuku",
  gato: "mixi",
  niño: "tawĩ",
  toro: "wuwu",
  pato: "kwak",
  mono: "zupi",
};
const VERBS = { mira: "xiki", busca: "wapu", sigue: "tuzi", llama: "kiwa" };
const PLACES = { "": "", " hoy": " zik", " allí": " pũx", " siempre": " wiwi" };

/** Toy and Spanish, such as "Kuku xiki mixi." and "El perro mira al gato." */
export const PAIRS = Object.entries(NOUNS).flatMap(([subject, toySubject]) =>
  Object.entries(VERBS).flatMap(([verb, toyVerb]) =>
    Object.entries(NOUNS).flatMap(([object, toyObject]) =>
      Object.entries(PLACES).map(([place, toyPlace]) => ({
        toy: `${toySubject} ${toyVerb} ${toyObject}${toyPlace}.`.replace(/^./, (c) =>
          c.toUpperCase(),
        ),
        spanish: `El ${subject} ${verb} al ${object}${place}.`,
      })),
    ),
  ),
);

/** `count` different toy sentences. */
export const sentences = (count: number) =>
  Array.from({ length: count }, (_, index) => PAIRS[(index * 37) % PAIRS.length]?.toy ?? "");

const RECIPE = `
[[corpus]]
path = "toy"
from = "${TOY}"
to = "es"

[languages.${TOY}]
name = "Toy"
keys = ["ĩ", "ũ"]
`;

/** Trains on the toy corpus, with `settings` as the start of the recipe. Returns the model's path. */
export function train(name: string, settings: string, options: string): string {
  // Kept until the command is built again.
  const model = join(SCRATCH, `../${name}-${statSync(COMMAND).mtimeMs}.byteglot`);
  if (!existsSync(model)) {
    scratchFile(`toy.${TOY}`, PAIRS.map(({ toy }) => `${toy}\n`).join(""));
    scratchFile("toy.es", PAIRS.map(({ spanish }) => `${spanish}\n`).join(""));
    const recipe = scratchFile(`${name}.toml`, settings + RECIPE);
    const usual = `${options} --seed 1 --device cpu --threads 1 --force`.split(" ");
    byteglot(["train", "--recipe", recipe, "--out", model, ...usual]);
  }
  return model;
}

/** A copy of a model, with `changes` made to one table of its header. */
export function altered(model: string, name: string, table: "card" | "shape", changes: object) {
  const file = readFileSync(model);
  const headerEnd = 20 + file.readUInt32LE(12);
  const header = JSON.parse(file.subarray(20, headerEnd).toString());
  Object.assign(header.model[table], changes);
  const json = Buffer.from(JSON.stringify(header));
  file.writeUInt32LE(json.length, 12);
  file.writeUInt32LE(crc32(json), 16);
  const parts = [file.subarray(0, 20), json, file.subarray(headerEnd)];
  return scratchFile(`${name}.byteglot`, Buffer.concat(parts));
}

/** The toy model with another card, so that a test can choose what the page has to show. */
export function withCard(name: string, card: object, steps = 250): string {
  const tiny = readFileSync(join(ROOT, "trainer/recipes/tiny.toml"), "utf8");
  const model = train(`toy-${steps}`, tiny, `--steps ${steps} --members 2`);
  return altered(model, name, "card", { name, ...card });
}

const scores = { sentences: 500, chrf: 47, copy_chrf: 10, wrong_lines_chrf: 15 };

export const CARD = {
  scores: [
    { ...scores, from: TOY, to: "es", confidence_correlation: 0.6 },
    { ...scores, from: "es", to: TOY, chrf: 16, confidence_correlation: 0.05 },
  ],
};

export const MODEL = withCard("toy", CARD);

/** What the command makes of a text. */
export const native = (
  text: string,
  options: string[] = [],
  model = MODEL,
  from = TOY,
  to = "es",
) =>
  byteglot(
    ["translate", "--model", model, "--from", from, "--to", to, "--device", "cpu", ...options],
    text,
  );
