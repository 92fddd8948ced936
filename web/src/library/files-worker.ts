// Reads and writes the user's files, and searches their corpus, off the page's own thread.

import init, { Document, maxDocumentBytes, readGlossary, readPairs, writePairs } from "#files";
import { expose } from "../engine/remote";
import type { Direction } from "../engine/types";
import { type Example, ExampleIndex, type Pair } from "./examples";

export interface DocumentOptions extends Direction {
  column?: string;
  encoding?: string;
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

  async openDocument(file: File, { from, to, column, encoding }: DocumentOptions) {
    this.closeDocument();
    this.document = new Document(file.name, await bytesOf(file), from, to, column, encoding);
    return { texts: this.document.texts(), passageCount: this.document.passageCount() };
  }

  writeDocument(translations: string[], model: string): Blob {
    if (!this.document) throw new Error("no document is open");
    const bytes = this.document.write(translations, model);
    this.closeDocument();
    return new Blob([bytes as BlobPart]);
  }

  private closeDocument(): void {
    this.document?.free();
    this.document = undefined;
  }

  /** The pairs, and an account of what was left out. */
  async read(file: File, { from, to }: Direction, isGlossary: boolean): Promise<[Pair[], string]> {
    const read = isGlossary ? readGlossary : readPairs;
    return JSON.parse(read(file.name, await bytesOf(file), from, to));
  }

  async readCorpus(file: File, direction: Direction) {
    const [pairs, report] = await this.read(file, direction, false);
    return { pairs: new Blob([JSON.stringify(pairs)]), count: pairs.length, report };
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
  const limit = maxDocumentBytes();
  if (file.size > limit) throw new Error(`${file.name}: the file is larger than ${limit >> 20} MB`);
  return new Uint8Array(await file.arrayBuffer());
}

expose(new Files());
