// A text as sentences and the gaps between them, so that its layout survives translation.

import type { Draft, Outline, Range } from "./types.ts";

export interface Sentence extends Range {
  source: string;
  draft?: Draft;
}

export interface Passage extends Omit<Outline, "ranges"> {
  source: string;
  sentences: Sentence[];
}

export function passageOf(source: string, { ranges, ...outline }: Outline): Passage {
  const sentence = (range: Range) => ({ ...range, source: source.slice(range.start, range.end) });
  return { ...outline, source, sentences: ranges.map(sentence) };
}

/** Gaps and sentences in turn, starting and ending with a gap, which may be empty. */
export function partsOf({ source, sentences }: Passage): (string | Sentence)[] {
  const parts = sentences.flatMap((sentence, index) => [
    source.slice(sentences[index - 1]?.end ?? 0, sentence.start),
    sentence,
  ]);
  return [...parts, source.slice(sentences.at(-1)?.end ?? 0)];
}

/** What stands for a sentence that is still being translated. */
export const PENDING = "…";

export const translationOf = (passage: Passage) =>
  partsOf(passage)
    .map((part) => (typeof part === "string" ? part : (part.draft?.text ?? PENDING)))
    .join("");
