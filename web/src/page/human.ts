// Human translations: the user's corrections, and their own corpus.

import type { Sentence } from "../engine/passage.ts";
import { type Connection, connect, type Remote } from "../engine/remote.ts";
import { compile } from "../engine/runtime.ts";
import type { Direction, Draft } from "../engine/types.ts";
import { type Example, sentenceKey } from "../library/examples.ts";
import type { CorpusFile, Files } from "../library/files-worker.ts";
import { corpusKey, corrections, recall, type StoredCorpus } from "../library/store.ts";
import { assets, read } from "./offline.ts";

/** The files worker's source, filled in by the build. */
declare const FILES_WORKER: string;

async function startFiles(): Promise<Connection<Files>> {
  const module = await compile(await read(assets().files));
  const connection = connect<Files>(FILES_WORKER);
  await connection.remote.start(module);
  return connection;
}

let worker: Promise<Connection<Files>> | undefined;

/** Runs a job on the worker for files, which starts when it is first needed. */
export async function withFiles<T>(job: (files: Remote<Files>) => Promise<T>): Promise<T> {
  worker = worker?.then((own) => (own.closed ? startFiles() : own), startFiles) ?? startFiles();
  return job((await worker).remote);
}

async function corpusFor(direction: Direction): Promise<CorpusFile | undefined> {
  const stored = await recall<StoredCorpus>(corpusKey(direction));
  if (!stored) return undefined;
  const key = `${direction.from} ${direction.to} ${stored.loadedAt}`;
  return { key, pairs: stored.pairs, reversed: stored.from !== direction.from };
}

const humanDraft = (text: string, origin: Draft["origin"]): Draft => ({
  text,
  origin,
  confidence: 1,
  disagreement: 0,
  words: [],
  alternatives: [],
  unfinished: false,
});

export const isHuman = (draft: Draft) => draft.origin === "correction" || draft.origin === "corpus";

/** Gives each sentence the translation that a person has already made of it, if there is one. */
export async function fillFromPeople(sentences: Sentence[], direction: Direction): Promise<void> {
  const entries = await corrections.of(direction);
  const corrected = new Map(entries.map(({ source, target }) => [sentenceKey(source), target]));
  const corpus = await corpusFor(direction);
  const sources = sentences.map(({ source }) => source);
  const matches = corpus ? await withFiles((files) => files.exact(corpus, sources)) : [];
  sentences.forEach((sentence, index) => {
    const [correction, match] = [corrected.get(sentenceKey(sentence.source)), matches[index]];
    if (correction) sentence.draft = humanDraft(correction, "correction");
    else if (match) sentence.draft = humanDraft(match, "corpus");
  });
}

export async function examplesFor(sentence: string, direction: Direction): Promise<Example[]> {
  const corpus = await corpusFor(direction);
  return corpus ? withFiles((files) => files.closest(corpus, sentence, 3)) : [];
}
