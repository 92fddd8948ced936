// Finds the human-translated sentences closest to a given one. It compares runs of letters, not
// words, because in these languages two forms of a word seldom match whole.

export interface Pair {
  source: string;
  target: string;
}

export interface Example extends Pair {
  /** Dice's coefficient over runs of letters, from 0 to 1. */
  similarity: number;
}

const RUN_LENGTH = 4;
const BUCKETS = 1 << 20;
/** A search reads this many index entries, rarest runs first, whatever the corpus's size. */
const ENTRIES_READ = 150_000;
const CANDIDATES = 100;
const LEAST_SIMILARITY = 0.2;

/** Two sentences with the same key are the same sentence, typed on different keyboards. */
export const sentenceKey = (text: string) =>
  text.normalize("NFC").replace(/[’ʼꞌ]/g, "'").replace(/\s+/g, " ").trim();

/** A text without its case, accents and punctuation. */
export const bare = (text: string) =>
  text
    .normalize("NFD")
    .replace(/[\p{M}'’ʼꞌ]/gu, "")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}+]+/gu, " ")
    .trim();

/** The hashes of the distinct runs of a sentence's bare letters. */
function runsOf(text: string): Set<number> {
  const letters = ` ${bare(text)} `.padEnd(RUN_LENGTH);
  const runs = new Set<number>();
  for (let start = 0; start + RUN_LENGTH <= letters.length; start++) {
    let hash = 0;
    for (let offset = 0; offset < RUN_LENGTH; offset++) {
      hash = Math.imul(hash ^ letters.charCodeAt(start + offset), 0x9e3779b1);
    }
    runs.add(hash >>> 12);
  }
  return runs;
}

export class ExampleIndex {
  /** The pairs that have run `r` are `entries[starts[r]..starts[r + 1]]`. */
  private readonly starts = new Uint32Array(BUCKETS + 1);
  private readonly entries: Uint32Array;
  private readonly runCounts: Uint32Array;
  private readonly byKey = new Map<string, Pair>();
  private readonly pairs: Pair[];

  constructor(pairs: Pair[]) {
    this.pairs = pairs;
    const { starts } = this;
    const runs = pairs.map((pair) => Uint32Array.from(runsOf(pair.source)));
    this.runCounts = Uint32Array.from(runs, (own) => own.length);
    for (const own of runs) for (const run of own) starts[run] = (starts[run] ?? 0) + 1;
    let total = 0;
    starts.forEach((count, run) => {
      total += count;
      starts[run] = total;
    });
    // Each run's end moves back to its start as its entries are filled in.
    this.entries = new Uint32Array(total);
    runs.forEach((own, index) => {
      for (const run of own) {
        const position = (starts[run] ?? 0) - 1;
        starts[run] = position;
        this.entries[position] = index;
      }
    });
    for (const pair of pairs) {
      const key = sentenceKey(pair.source);
      if (!this.byKey.has(key)) this.byKey.set(key, pair);
    }
  }

  exact(sentence: string): Pair | undefined {
    return this.byKey.get(sentenceKey(sentence));
  }

  /** The closest pairs, best first. */
  closest(sentence: string, count: number): Example[] {
    const runs = runsOf(sentence);
    const examples = new Map<string, Example>();
    for (const pair of this.candidates(runs)) {
      const theirs = runsOf(pair.source);
      const shared = [...theirs].filter((run) => runs.has(run)).length;
      const similarity = (2 * shared) / (runs.size + theirs.size);
      if (similarity < LEAST_SIMILARITY) continue;
      examples.set(`${pair.source}\t${pair.target}`, { ...pair, similarity });
    }
    return [...examples.values()].sort((a, b) => b.similarity - a.similarity).slice(0, count);
  }

  private candidates(runs: Set<number>): Pair[] {
    const lists = [...runs].map((run) =>
      this.entries.subarray(this.starts[run], this.starts[run + 1]),
    );
    const shared = new Uint32Array(this.pairs.length);
    let read = 0;
    for (const list of lists.sort((a, b) => a.length - b.length)) {
      if (read > ENTRIES_READ) break;
      read += list.length;
      for (const index of list) shared[index] = (shared[index] ?? 0) + 1;
    }
    let best: { index: number; score: number }[] = [];
    let threshold = 0;
    shared.forEach((count, index) => {
      const score = count / (runs.size + (this.runCounts[index] ?? 0));
      if (score <= threshold || best.push({ index, score }) < 2 * CANDIDATES) return;
      best = best.sort((a, b) => b.score - a.score).slice(0, CANDIDATES);
      threshold = best.at(-1)?.score ?? 0;
    });
    return best.flatMap(({ index }) => this.pairs[index] ?? []);
  }
}
