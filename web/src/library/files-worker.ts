// Reads and writes the user's files, and searches their corpus, off the page's own thread.

import init, { Document, maxDocumentBytes, readPairs, writePairs } from "#files";
import { errorOf, expose } from "../engine/remote.ts";
import type { Direction } from "../engine/types.ts";
import { type Example, ExampleIndex, type Pair } from "./examples.ts";

/** What the user has said of a file that does not say it itself. */
export interface Reading {
  /** The column or tier of the source, and for pairs that of the target. */
  columns?: string[];
  encoding?: string;
}

/** The formats crate's `ReadReport`. Its reasons and notes are in English. */
export interface ReadReport {
  skipped: Record<string, { count: number; first: { line: number } }>;
  notes: string[];
}

/** A corpus as it is stored: JSON pairs. `key` tells one from another. */
export interface CorpusFile {
  key: string;
  pairs: Blob;
  /** The pairs were loaded for the opposite direction. */
  reversed: boolean;
}

export class Files {
  private document?: Document;
  private corpus?: { key: string; index: ExampleIndex };

  async start(module: WebAssembly.Module): Promise<void> {
    await init({ module_or_path: module });
  }

  async openDocument(file: File, { from, to }: Direction, { columns, encoding }: Reading) {
    this.document?.free();
    this.document = undefined;
    this.document = new Document(file.name, await bytesOf(file), from, to, columns?.[0], encoding);
    return { texts: this.document.texts(), passageCount: this.document.passageCount() };
  }

  /** The document stays open, to be written again after corrections. */
  writeDocument(translations: string[], model: string): Blob {
    if (!this.document) throw new Error("no document is open");
    return new Blob([this.document.write(translations, model) as BlobPart]);
  }

  async read(
    file: File,
    { from, to }: Direction,
    { columns = [], encoding }: Reading,
    isGlossary: boolean,
  ): Promise<[Pair[], ReadReport]> {
    const bytes = await bytesOf(file);
    return JSON.parse(readPairs(file.name, bytes, from, to, columns, encoding, isGlossary));
  }

  async readCorpus(file: File, direction: Direction, reading: Reading) {
    const [pairs, report] = await this.read(file, direction, reading, false);
    return {
      pairs: new Blob([JSON.stringify(pairs)]),
      count: pairs.length,
      first: pairs[0],
      report,
    };
  }

  write(pairs: Pair[], { from, to }: Direction, format: "tmx" | "tsv"): Blob {
    return new Blob([writePairs(JSON.stringify(pairs), from, to, format === "tmx")]);
  }

  async exact(corpus: CorpusFile, sentences: string[]): Promise<(string | undefined)[]> {
    const index = await this.index(corpus);
    return sentences.map((sentence) => index.exact(sentence)?.target);
  }

  async closest(corpus: CorpusFile, sentence: string, count: number): Promise<Example[]> {
    return (await this.index(corpus)).closest(sentence, count);
  }

  private async index({ key, pairs, reversed }: CorpusFile): Promise<ExampleIndex> {
    if (this.corpus?.key !== key) {
      const stored: Pair[] = JSON.parse(await pairs.text());
      const turn = ({ source, target }: Pair) => ({ source: target, target: source });
      this.corpus = { key, index: new ExampleIndex(reversed ? stored.map(turn) : stored) };
    }
    return this.corpus.index;
  }
}

/** Checks the size first, so that a huge file is refused without being read. */
async function bytesOf(file: File): Promise<Uint8Array> {
  if (file.size > maxDocumentBytes()) {
    const [limit, message] = [maxDocumentBytes() >> 20, `it has ${file.size} bytes`];
    throw errorOf({ kind: "over-limit", file: file.name, limit, message });
  }
  return new Uint8Array(await file.arrayBuffer());
}

expose(new Files());
