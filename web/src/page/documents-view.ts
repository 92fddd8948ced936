// Translates a file into the same kind of file.

import { type Passage, translationOf } from "../engine/passage";
import type { Pool } from "../engine/pool";
import type { Direction } from "../engine/types";
import { byId, create, pickFile, saveFile, table } from "./dom";
import { fillFromPeople, withFiles } from "./human";
import { choose } from "./languages";
import { drawPassage, legendFor } from "./marks";
import { dismiss, notify, reporting } from "./notices";
import { AUTO, chosen, modelName, nameOf, settingsFor, wholePool } from "./session";
import { t } from "./strings";

/** Texts outlined in one call, so that typing and Cancel are not kept waiting. */
const OUTLINED_AT_ONCE = 200;
const SAMPLE_CHARACTERS = 4000;

let job = new AbortController();
let lastFile: File | undefined;

function showState(status: string, state: "working" | "done" | "stopped"): void {
  byId("document-job").hidden = status === "";
  byId("document-status", "p").textContent = status;
  byId("document-progress", "progress").hidden = state !== "working";
  byId("cancel-document", "button").hidden = state !== "working";
  byId("save-document", "button").hidden = state !== "done";
}

function showSideBySide(passages: Passage[], { from, to }: Direction): void {
  const rows = table([t("original"), t("translation")], passages, (passage) => [
    create("span", { lang: from }, [passage.source]),
    create("span", { lang: to }, [drawPassage(passage)]),
  ]);
  const legend = create("p", { className: "legend small" }, legendFor(rows));
  byId("side-by-side").replaceChildren(legend, rows);
}

async function open(file: File, pool: Pool, wanted: Direction) {
  const column = byId("column", "input").value.trim() || undefined;
  const encoding = byId("encoding", "select").value || undefined;
  const opened = await withFiles((files) =>
    files.openDocument(file, { ...wanted, column, encoding }),
  );
  const sample = opened.texts.slice(0, OUTLINED_AT_ONCE).join("\n").slice(0, SAMPLE_CHARACTERS);
  const [whole] = await pool.outline([sample], wanted);
  return { ...opened, from: whole?.from ?? wanted.from, warnings: whole?.warnings ?? [] };
}

async function translate(file: File, signal: AbortSignal): Promise<void> {
  const { name } = file;
  const progress = byId("document-progress", "progress");
  progress.removeAttribute("value");
  byId("side-by-side").replaceChildren();
  showState(t("documentWorking", { name }), "working");
  const pool = await wholePool();
  const { to } = chosen();
  let opened = await open(file, pool, chosen());
  signal.throwIfAborted();
  if (opened.texts.length === 0) return showState(t("documentEmpty", { name }), "stopped");
  if (opened.from === to) return showState(t("wrongLanguage", { language: nameOf(to) }), "stopped");
  const direction = { from: opened.from, to };
  if (chosen().from === AUTO) {
    choose(direction);
    opened = await open(file, pool, direction);
  }
  for (const warning of opened.warnings) {
    const isOther = warning.kind === "wrong-language";
    const text = isOther
      ? t("wrongLanguage", { language: nameOf(warning.likely) })
      : t("foreignScript");
    notify("document", { text: `${name}: ${text}` });
  }

  const passages: Passage[] = [];
  while (passages.length < opened.texts.length) {
    signal.throwIfAborted();
    const texts = opened.texts.slice(passages.length, passages.length + OUTLINED_AT_ONCE);
    passages.push(...(await pool.outline(texts, direction)));
  }
  const sentences = passages.flatMap((passage) => passage.sentences);
  await fillFromPeople(sentences, direction);
  const onProgress = (done: number) => signal.aborted || Object.assign(progress, { value: done });
  await pool.fill(sentences, await settingsFor(direction), { signal, onProgress });
  signal.throwIfAborted();

  const translations = passages.map(translationOf);
  const result = await withFiles((files) => files.writeDocument(translations, modelName()));
  signal.throwIfAborted();
  const outputName = name.replace(/(\.[^.]*)?$/, (ending) => `.${to}${ending}`);
  byId("save-document", "button").onclick = () => saveFile(outputName, result);
  const caveat = sentences.some(({ draft }) => draft?.unfinished) ? ` ${t("unfinished")}` : "";
  showState(t("documentDone", { name }) + caveat, "done");
  showSideBySide(passages.slice(0, opened.passageCount), direction);
}

export const translateDocument = reporting(async (file: File) => {
  job.abort();
  job = new AbortController();
  const { signal } = job;
  lastFile = file;
  dismiss("document");
  byId("retry-document", "button").disabled = false;
  await translate(file, signal).catch((error) => {
    if (signal.aborted) return;
    showState("", "stopped");
    // Naming a column or an encoding is the usual cure.
    byId("document-options", "details").open = true;
    throw error;
  });
});

export function setUpDocumentsView(): void {
  byId("choose-document", "button").onclick = () => pickFile(translateDocument);
  byId("retry-document", "button").onclick = () => lastFile && translateDocument(lastFile);
  byId("cancel-document", "button").onclick = () => {
    job.abort();
    showState(t("documentCancelled"), "stopped");
  };
}
