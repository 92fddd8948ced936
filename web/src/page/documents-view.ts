// Translates a file into the same kind of file.

import { type Passage, translationOf } from "../engine/passage.ts";
import type { Pool, Watch } from "../engine/pool.ts";
import type { Direction } from "../engine/types.ts";
import type { Reading } from "../library/files-worker.ts";
import { byId, create, iconButton, pickFile, saveFile, table } from "./dom.ts";
import { fillFromPeople, isHuman, withFiles } from "./human.ts";
import { choose, warningFor } from "./languages.ts";
import { drawPassage, legendFor } from "./marks.ts";
import { dismiss, notify, report, reporting } from "./notices.ts";
import { reportWithRemedies } from "./remedies.ts";
import { clickedSentence, reviewInDialog, showReview } from "./review.ts";
import { AUTO, chosen, modelName, nameOf, onChange, settingsFor, wholePool } from "./session.ts";
import { t } from "./strings/index.ts";

/** Texts outlined in one call, so that typing and Cancel are not kept waiting. */
const OUTLINED_AT_ONCE = 200;
const SAMPLE_CHARACTERS = 4000;
const NOTICES = "document-notices";

let job = new AbortController();
/** Brings the finished document up to date with the user's corrections. */
let takeCorrections: (() => void) | undefined;

function showState(status: string, state: "working" | "done" | "stopped"): void {
  byId("document-job").hidden = false;
  byId("document-status", "p").textContent = status;
  byId("document-progress", "progress").hidden = state !== "working";
  byId("cancel-document", "button").hidden = state !== "working";
  byId("retry-document", "button").hidden = state === "working";
  byId("save-document", "button").hidden = state !== "done";
}

/** Returns a function that draws the translations again. */
function showSideBySide(passages: Passage[], { from, to }: Direction): () => void {
  const cells = new Map<Passage, HTMLElement>();
  const rows = table([t("original"), t("translation"), t("review")], passages, (passage) => {
    const cell = create("span", { lang: to });
    cell.onclick = (event) => {
      const index = clickedSentence(event, cell);
      if (index !== undefined) reviewInDialog(passage, cell, index);
    };
    drawPassage(passage, cell);
    cells.set(passage, cell);
    const review = iconButton("edit", t("review"), () => reviewInDialog(passage, cell, 0));
    review.hidden = passage.sentences.length === 0;
    return [create("span", { lang: from }, [passage.source]), cell, review];
  });
  const legend = create("p", { className: "legend small" }, legendFor(rows));
  byId("side-by-side").replaceChildren(legend, rows);
  return () => {
    for (const [passage, cell] of cells) drawPassage(passage, cell);
    legend.replaceChildren(...legendFor(rows));
    showReview();
  };
}

async function open(file: File, pool: Pool, wanted: Direction, reading: Reading) {
  const opened = await withFiles((files) => files.openDocument(file, wanted, reading));
  const sample = opened.texts.slice(0, OUTLINED_AT_ONCE).join("\n").slice(0, SAMPLE_CHARACTERS);
  const [whole] = await pool.outline([sample], wanted);
  return { ...opened, from: whole?.from ?? wanted.from, warnings: whole?.warnings ?? [] };
}

/** People's translations come first, and the model makes those that are still missing. */
async function fill(passages: Passage[], direction: Direction, watch: Watch): Promise<void> {
  const sentences = passages.flatMap((passage) => passage.sentences);
  // On copies, so that no sentence is ever seen without a translation.
  const copies = sentences.map(({ draft, ...sentence }) => ({
    ...sentence,
    draft: draft && !isHuman(draft) ? draft : undefined,
  }));
  await fillFromPeople(copies, direction);
  await (await wholePool()).fill(copies, await settingsFor(direction), watch);
  watch.signal?.throwIfAborted();
  for (const [index, sentence] of sentences.entries()) sentence.draft = copies[index]?.draft;
}

async function translate(file: File, reading: Reading, signal: AbortSignal): Promise<void> {
  const { name } = file;
  const progress = byId("document-progress", "progress");
  progress.removeAttribute("value");
  byId("side-by-side").replaceChildren();
  showState(t("documentWorking", { name }), "working");
  const [pool, model] = [await wholePool(), modelName()];
  const { to } = chosen();
  let opened = await open(file, pool, chosen(), reading);
  signal.throwIfAborted();
  if (opened.texts.length === 0) return showState(t("documentEmpty", { name }), "stopped");
  if (opened.from === to) return showState(t("wrongLanguage", { language: nameOf(to) }), "stopped");
  const direction = { from: opened.from, to };
  if (chosen().from === AUTO) {
    choose(direction);
    opened = await open(file, pool, direction, reading);
  }
  for (const warning of opened.warnings) {
    const notice = warningFor(warning, direction, () => translateDocument(file, reading));
    notify("document", { ...notice, text: `${name}: ${notice.text}`, within: NOTICES });
  }

  const passages: Passage[] = [];
  while (passages.length < opened.texts.length) {
    signal.throwIfAborted();
    const texts = opened.texts.slice(passages.length, passages.length + OUTLINED_AT_ONCE);
    passages.push(...(await pool.outline(texts, direction)));
  }
  const onProgress = (done: number) => signal.aborted || Object.assign(progress, { value: done });
  await fill(passages, direction, { signal, onProgress });

  const redraw = showSideBySide(passages.slice(0, opened.passageCount), direction);
  let corrected = Promise.resolve();
  takeCorrections = () => {
    corrected = corrected
      .then(() => fill(passages, direction, { signal }).then(redraw))
      .catch((error) => void (signal.aborted || report(error)));
  };
  byId("save-document", "button").onclick = reporting(async () => {
    await corrected;
    signal.throwIfAborted();
    const result = await withFiles((files) =>
      files.writeDocument(passages.map(translationOf), model),
    );
    saveFile(
      name.replace(/(\.[^.]*)?$/, (ending) => `.${to}${ending}`),
      result,
    );
  });
  const isUnfinished = passages.some(({ sentences }) => sentences.some((s) => s.draft?.unfinished));
  showState(t("documentDone", { name }) + (isUnfinished ? ` ${t("unfinished")}` : ""), "done");
}

/** The options on the page. What they leave open is as in `otherwise`. */
function readingWanted(otherwise: Reading): Reading {
  const column = byId("column", "input").value.trim();
  const encoding = byId("encoding", "select").value || otherwise.encoding;
  return { encoding, columns: column ? [column] : otherwise.columns };
}

export async function translateDocument(file: File, reading = readingWanted({})): Promise<void> {
  job.abort();
  job = new AbortController();
  const { signal } = job;
  takeCorrections = undefined;
  dismiss("document");
  dismiss("failure");
  byId("retry-document", "button").onclick = () => translateDocument(file, readingWanted(reading));
  await translate(file, reading, signal).catch((error) => {
    if (signal.aborted) return;
    showState("", "stopped");
    const retry = (cured: Reading) => translateDocument(file, cured);
    const { from } = chosen();
    reportWithRemedies(error, { tried: reading, languages: [from], retry, within: NOTICES });
  });
}

export function setUpDocumentsView(): void {
  byId("choose-document", "button").onclick = () => pickFile(translateDocument);
  byId("cancel-document", "button").onclick = () => {
    job.abort();
    showState(t("documentCancelled"), "stopped");
  };
  onChange(["library"], () => takeCorrections?.());
}
