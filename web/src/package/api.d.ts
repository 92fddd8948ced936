// The npm package's interface. It is published as it is, beside engine/types.ts.

import type {
  Card,
  Device,
  DirectionInfo,
  Draft,
  LanguageInfo,
  Term,
  Warning,
} from "../engine/types.js";

export interface LoadOptions {
  /** A `.byteglot` file: its address, its bytes, or in Node its path. By default, the shipped one. */
  model?: string | URL | Blob | ArrayBuffer | Uint8Array;
  /** `auto` takes a real GPU for long jobs, if it proves faster. Node has only the CPU. */
  device?: Device | "auto";
}

export interface TranslateOptions {
  /** A code or a name, such as `gn` or `Guaraní`. By default the language is detected. */
  from?: string;
  to: string;
  /** Hypotheses kept at each step, from 1 (fastest) to 64. By default 4. */
  beam?: number;
  /** Use only the model's first members: faster, and a little worse. */
  members?: number;
  /** Translations wanted for each sentence. Those after the best are its `alternatives`. */
  nBest?: number;
  glossary?: Term[];
  /** One of the target language's `spellings`. */
  spelling?: string;
  signal?: AbortSignal;
  /** Called with the share of the text that is done, from 0 to 1. */
  onProgress?: (done: number) => void;
}

export interface Translation {
  text: string;
  from: string;
  to: string;
  /** The language that it went through, because the model lacks the direction itself. */
  via: string | null;
  warnings: Warning[];
  sentences: (Draft & { source: string })[];
}

export declare class Translator {
  private constructor();
  static load(options?: LoadOptions): Promise<Translator>;
  readonly card: Card;
  readonly languages: LanguageInfo[];
  /** Every pair that it can translate, with the quality that the model's card gives. */
  readonly directions: DirectionInfo[];
  /** Translates a text of any number of lines, keeping its layout. */
  translate(text: string, options: TranslateOptions): Promise<Translation>;
  /** Frees the model's memory and stops the workers. */
  close(): void;
}
