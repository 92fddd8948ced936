// Reads the user's files into their glossary, corrections and corpus, and says what was read.

import type { Direction } from "../engine/types.ts";
import type { Pair } from "../library/examples.ts";
import type { Reading, ReadReport } from "../library/files-worker.ts";
import {
  corpusKey,
  glossary,
  type PairList,
  remember,
  type StoredCorpus,
} from "../library/store.ts";
import { byId } from "./dom.ts";
import { withFiles } from "./human.ts";
import { dismiss, notify } from "./notices.ts";
import { reportWithRemedies } from "./remedies.ts";
import { announce, nameOf } from "./session.ts";
import { isKey, t } from "./strings/index.ts";

interface Outcome {
  count: number;
  first: Pair | undefined;
  report: ReadReport;
  remarks?: string[];
}

async function intoList(list: PairList, { from, to }: Direction, file: File, reading: Reading) {
  const [pairs, report] = await withFiles((files) =>
    files.read(file, { from, to }, reading, list === glossary),
  );
  const left = await list.merge(pairs.map((pair) => ({ ...pair, from, to, backedUp: true })));
  const remarks = (["keptYours", "keptFirst"] as const)
    .filter((key) => left[key] > 0)
    .map((key) => t(key, { count: left[key] }));
  return { count: pairs.length, first: pairs[0], report, remarks };
}

async function intoCorpus({ from, to }: Direction, file: File, reading: Reading) {
  const { name } = file;
  byId("corpus-status", "p").textContent = t("corpusReading", { name });
  const read = await withFiles((files) => files.readCorpus(file, { from, to }, reading));
  const { pairs, count } = read;
  const corpus: StoredCorpus = { from, to, name, count, pairs, loadedAt: Date.now() };
  if (count > 0) await remember(corpusKey(corpus), corpus);
  return read;
}

function describe(name: string, { from, to }: Direction, outcome: Outcome) {
  const { count, first, report, remarks = [] } = outcome;
  const skipped = Object.entries(report.skipped);
  const lines = [
    t(first ? "imported" : "noPairs", { name, count }),
    // A file without headings may have its columns the other way round, and this shows it.
    ...(first ? [t("firstPair", { ...first, from: nameOf(from), to: nameOf(to) })] : []),
    ...remarks,
    ...skipped.map(([reason, { count, first }]) => {
      const key = `skipped ${reason}`;
      return t("skipped", {
        count,
        line: first.line,
        reason: t(isKey(key) ? key : "skipped other"),
      });
    }),
  ];
  const unworded = skipped
    .map(([reason]) => reason)
    .filter((reason) => !isKey(`skipped ${reason}`));
  return { text: lines.join("\n"), details: [...unworded, ...report.notes].join("\n") };
}

export async function importFile(
  into: PairList | "corpus",
  direction: Direction,
  file: File,
  reading: Reading = {},
): Promise<void> {
  const within = `${into === "corpus" ? into : into.name}-notices`;
  dismiss("library");
  try {
    const outcome = await (into === "corpus"
      ? intoCorpus(direction, file, reading)
      : intoList(into, direction, file, reading));
    const kind = outcome.first ? "news" : "failure";
    notify("library", { ...describe(file.name, direction, outcome), kind, within });
  } catch (error) {
    const retry = (cured: Reading) => importFile(into, direction, file, cured);
    const languages = [direction.from, direction.to];
    reportWithRemedies(error, { tried: reading, languages, retry, within });
  } finally {
    announce("library");
  }
}
