// What the npm package does the same in Node and in a browser. api.d.ts describes it.

import { translationOf } from "../engine/passage.ts";
import { Pool } from "../engine/pool.ts";
import type { Runtime } from "../engine/runtime.ts";
import type { Card, Device, DirectionInfo, LanguageInfo } from "../engine/types.ts";
import type { LoadOptions, TranslateOptions, Translation, Translator } from "./api";

export type ModelReader = (address: string | URL) => Promise<Blob>;

export async function fetchFile(address: string | URL): Promise<Blob> {
  const response = await fetch(address);
  if (!response.ok) throw new Error(`cannot download ${address}: status ${response.status}`);
  return response.blob();
}

export async function openModel(runtime: Runtime, read: ModelReader, model: LoadOptions["model"]) {
  const source = model ?? new URL("./default.byteglot", import.meta.url);
  const isAddress = typeof source === "string" || source instanceof URL;
  return Pool.openWhole(runtime, isAddress ? await read(source) : new Blob([source as BlobPart]));
}

export class LoadedTranslator implements Translator {
  private readonly pool: Pool;
  private readonly device: Device | "auto";

  protected constructor(pool: Pool, device: Device | "auto" = "auto") {
    this.pool = pool;
    this.device = device;
  }

  get card(): Card {
    const { name, fitness, licence, sources } = this.pool.info;
    return { name, fitness, licence, sources };
  }

  get languages(): LanguageInfo[] {
    return this.pool.info.languages;
  }

  get directions(): DirectionInfo[] {
    return this.pool.info.directions;
  }

  async translate(text: string, options: TranslateOptions): Promise<Translation> {
    const { beam, members, nBest, glossary, spelling } = options;
    if (typeof text !== "string") throw new TypeError("the text must be a string");
    if (typeof options.to !== "string") throw new TypeError("`to` must name a language");
    for (const [name, value = 1] of Object.entries({ beam, members, nBest })) {
      if (!Number.isInteger(value) || value < 1) throw new RangeError(`${name} must be 1 or more`);
    }
    const [passage] = await this.pool.outline([text], { ...options, from: options.from ?? "auto" });
    if (!passage) throw new Error("the text has no outline");
    const { from, to, via, warnings } = passage;
    const search = { from, to, beam, n_best: nBest, glossary, spelling };
    await this.pool.fill(passage.sentences, { ...search, members, device: this.device }, options);
    const sentences = passage.sentences.flatMap(({ source, draft }) =>
      draft ? { source, ...structuredClone(draft) } : [],
    );
    if (sentences.some((sentence) => sentence.unfinished)) warnings.push({ kind: "unfinished" });
    return { text: translationOf(passage), from, to, via, warnings, sentences };
  }

  close(): void {
    this.pool.close();
  }
}
