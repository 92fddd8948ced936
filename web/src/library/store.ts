// The user's own data, in IndexedDB. Updates of the page never touch it.

import { createStore, del, get, set, update } from "idb-keyval";
import type { Direction } from "../engine/types.ts";
import { type Pair, sentenceKey } from "./examples.ts";

const database = () => createStore("byteglot", "data");
let opened: ReturnType<typeof database> | undefined;
const store = () => {
  opened ??= database();
  return opened;
};

/** A browser that refuses storage altogether still translates: it just has nothing to read. */
export async function recall<T>(key: string): Promise<T | undefined> {
  try {
    return await get<T>(key, store());
  } catch {
    return undefined;
  }
}

export const remember = async (key: string, value: unknown) => set(key, value, store());
export const forget = async (key: string) => del(key, store());

export interface Entry extends Pair, Direction {
  /** A copy of it exists outside the browser. */
  backedUp: boolean;
}

const keyOf = (entry: Direction & Pair) => `${entry.from} ${entry.to} ${sentenceKey(entry.source)}`;

/** Pairs in every direction, with one entry for each source. */
export class PairList {
  readonly name: "glossary" | "corrections";

  constructor(name: PairList["name"]) {
    this.name = name;
  }

  async all(): Promise<Entry[]> {
    return (await recall<Entry[]>(this.name)) ?? [];
  }

  async of({ from, to }: Direction): Promise<Entry[]> {
    return (await this.all()).filter((entry) => entry.from === from && entry.to === to);
  }

  /** Adds entries, in place of those with the same source. */
  put(entries: Entry[]): Promise<void> {
    return this.change((list) => {
      for (const entry of entries) {
        list.delete(keyOf(entry));
        list.set(keyOf(entry), entry);
      }
    });
  }

  /**
   * Adds entries whose source is new. Returns how many others gave way to a different translation:
   * the user's own, or an earlier one among `entries`.
   */
  async merge(entries: Entry[]): Promise<{ keptYours: number; keptFirst: number }> {
    const left = { keptYours: 0, keptFirst: 0 };
    const incoming = new Set(entries);
    await this.change((list) => {
      for (const entry of entries) {
        const kept = list.get(keyOf(entry));
        if (!kept) list.set(keyOf(entry), entry);
        else if (kept.target !== entry.target)
          left[incoming.has(kept) ? "keptFirst" : "keptYours"]++;
      }
    });
    return left;
  }

  remove(entry: Entry): Promise<void> {
    return this.change((list) => list.delete(keyOf(entry)));
  }

  markBackedUp(entries: Entry[]): Promise<void> {
    return this.change((list) => {
      for (const entry of entries) {
        const own = list.get(keyOf(entry));
        if (own?.target === entry.target) own.backedUp = true;
      }
    });
  }

  /** Reads and writes in one transaction, so that two tabs cannot undo each other's work. */
  private async change(edit: (list: Map<string, Entry>) => void): Promise<void> {
    const apply = (entries: Entry[] = []) => {
      const list = new Map(entries.map((entry) => [keyOf(entry), entry]));
      edit(list);
      return [...list.values()];
    };
    await update(this.name, apply, store());
  }
}

export const glossary = new PairList("glossary");
export const corrections = new PairList("corrections");

export interface StoredCorpus extends Direction {
  name: string;
  count: number;
  loadedAt: number;
  /** JSON, as a blob, so that only the worker ever holds it in memory. */
  pairs: Blob;
}

/** One corpus serves both directions between its languages. */
export const corpusKey = ({ from, to }: Direction) => `corpus ${[from, to].sort().join(" ")}`;
