// One copy of the model, on one device. Each worker holds one.

import init, { Bytes, headerLength, joinWrappedLines, Translator } from "#engine";
import type { Device, Draft, ModelInfo, Outline, SearchOptions, Warning } from "./types.ts";

/** As much of the model file as has arrived, and how many of its members to use. */
export interface Ensemble {
  file: Blob;
  members: number;
}

interface Translation {
  text: string;
  warnings: Warning[];
  sentences: Pick<Draft, "confidence" | "disagreement" | "words" | "alternatives">[];
}

const CHUNK_BYTES = 1 << 18;

const read = async (part: Blob) => new Uint8Array(await part.arrayBuffer());

/**
 * Copies through one small buffer, where the browser can. A whole copy would stay until the next
 * garbage collection, which a worker that makes so little garbage puts off for minutes.
 */
async function intoWasm(part: Blob): Promise<Bytes> {
  const bytes = new Bytes(part.size);
  let reader: ReadableStreamBYOBReader;
  try {
    reader = part.stream().getReader({ mode: "byob" });
  } catch {
    bytes.append(await read(part));
    return bytes;
  }
  let chunk = await reader.read(new Uint8Array(CHUNK_BYTES));
  for (; !chunk.done; chunk = await reader.read(new Uint8Array(chunk.value.buffer))) {
    bytes.append(chunk.value);
  }
  return bytes;
}

export class Engine {
  private opened?: { translator: Translator; info: ModelInfo };
  private readonly device: Device;

  constructor(device: Device) {
    this.device = device;
  }

  /** Returns nothing if `start` ends before the header does, and more of the file is to come. */
  async open(
    module: WebAssembly.Module,
    start: Blob,
    fileBytes: number,
  ): Promise<ModelInfo | undefined> {
    await init({ module_or_path: module });
    let header = await read(start.slice(0, 1024));
    const needed = headerLength(header);
    if (needed > start.size && start.size < fileBytes) return undefined;
    header = await read(start.slice(0, needed));
    const translator = await Translator.open(header, fileBytes);
    this.opened = { translator, info: JSON.parse(translator.summary()) };
    return this.opened.info;
  }

  private get model() {
    if (!this.opened) throw new Error("no model is open");
    return this.opened;
  }

  /** Loads or drops members until there are as many as asked for. */
  async use({ file, members }: Ensemble): Promise<void> {
    const { translator, info } = this.model;
    while (translator.members > members) translator.dropLastMember();
    for (let next = translator.members; next < members; next++) {
      const start = info.memberEnds[next - 1] ?? info.firstMemberStart;
      translator.addMember(await intoWasm(file.slice(start, info.memberEnds[next])));
    }
  }

  async outline(texts: string[], options: SearchOptions): Promise<Outline[]> {
    return JSON.parse(await this.model.translator.outline(texts, JSON.stringify(options)));
  }

  /** `options` are `SearchOptions` as JSON, which reaches a worker far sooner than a glossary does. */
  async translate(ensemble: Ensemble, sentences: string[], options: string) {
    await this.use(ensemble);
    const found = await this.model.translator.translate(sentences, options);
    return (JSON.parse(found) as Translation[]).map(
      ({ text, warnings, sentences: parts }): Draft => ({
        text,
        origin: this.device,
        confidence: Math.min(1, ...parts.map((part) => part.confidence)),
        disagreement: Math.max(0, ...parts.map((part) => part.disagreement)),
        words: parts.flatMap((part) => part.words),
        alternatives: (parts.length === 1 && parts[0]?.alternatives) || [],
        unfinished: warnings.some((warning) => warning.kind === "unfinished"),
      }),
    );
  }

  async complete(ensemble: Ensemble, sentence: string, start: string, options: string) {
    await this.use(ensemble);
    return this.model.translator.complete(sentence, start, options);
  }

  codeOf(name: string): string | undefined {
    return this.model.translator.codeOf(name);
  }

  joinLines(text: string): string {
    return joinWrappedLines(text);
  }

  free(): void {
    this.opened?.translator.free();
    this.opened = undefined;
  }
}
