// The glossary, the corrections and the user's own corpus: listing, importing and exporting them.

import type { Direction } from "../engine/types.ts";
import { bare } from "../library/examples.ts";
import {
  corpusKey,
  corrections,
  type Entry,
  forget,
  glossary,
  type PairList,
  recall,
  type StoredCorpus,
} from "../library/store.ts";
import { byId, create, iconButton, pickFile, saveFile, table } from "./dom.ts";
import { withFiles } from "./human.ts";
import { importFile } from "./imports.ts";
import { dismiss, notify, reporting } from "./notices.ts";
import { announce, direction, nameOf, onChange } from "./session.ts";
import { t } from "./strings/index.ts";

const UNSAVED_BEFORE_ASKING = 10;
/** Few, so that a long list does not push the next one out of reach. */
const FIRST_ROWS = 10;

/** An action on the data of the chosen direction, after which the page is brought up to date. */
const action = <A extends unknown[]>(run: (direction: Direction, ...args: A) => Promise<unknown>) =>
  reporting(async (...args: A) => {
    const actual = direction();
    if (!actual) return notify("failure", { text: t("chooseLanguage"), kind: "failure" });
    await run(actual, ...args).finally(() => announce("library"));
  });

async function exportList(list: PairList, { from, to }: Direction, format: "tmx" | "tsv") {
  const entries = await list.of({ from, to });
  const file = await withFiles((files) => files.write(entries, { from, to }, format));
  saveFile(`${list.name}.${from}-${to}.${format}`, file);
  await list.markBackedUp(entries);
}

async function remove(list: PairList, entry: Entry): Promise<void> {
  await list.remove(entry);
  const run = async () => {
    await list.merge([entry]);
    dismiss("library");
    announce("library");
  };
  const [text, actions] = [t("removed", { text: entry.source }), [{ label: t("undo"), run }]];
  notify("library", { text, actions, kind: "news", within: `${list.name}-notices` });
}

function entryActions(list: PairList, entry: Entry): HTMLElement {
  const values = { text: entry.source };
  const buttons = [
    iconButton(
      "close",
      t("removeEntry", values),
      action(() => remove(list, entry)),
    ),
  ];
  const edit = () => {
    byId("term", "input").value = entry.source;
    byId("term-translation", "input").value = entry.target;
    byId("term-translation", "input").focus();
  };
  if (list === glossary) buttons.unshift(iconButton("edit", t("edit", values), edit));
  return create("span", {}, buttons);
}

async function show(): Promise<void> {
  const actual = direction();
  for (const list of [glossary, corrections]) {
    const entries = actual ? (await list.of(actual)).reverse() : [];
    const headings = actual ? [nameOf(actual.from), nameOf(actual.to), t("actions")] : [];
    const cells = (entry: Entry) => [entry.source, entry.target, entryActions(list, entry)];
    const search = byId(`${list.name}-search`, "input");
    search.hidden = entries.length <= FIRST_ROWS && !search.value;
    const wanted = bare(search.value);
    const found = entries.filter(
      ({ source, target }) => !wanted || bare(`${source} ${target}`).includes(wanted),
    );
    byId(`${list.name}-list`).replaceChildren(table(headings, found, cells, FIRST_ROWS));
    for (const button of document.querySelectorAll(`[id^="export-${list.name}"]`)) {
      button.toggleAttribute("disabled", entries.length === 0);
    }
  }
  const corpus = actual && (await recall<StoredCorpus>(corpusKey(actual)));
  const status = corpus ? t("corpusLoaded", { name: corpus.name, count: corpus.count }) : "";
  byId("corpus-status", "p").textContent = status;
  byId("remove-corpus", "button").hidden = !corpus;
}

async function askForBackup(): Promise<void> {
  const unsaved = (await corrections.all()).filter((entry) => !entry.backedUp);
  if (unsaved.length < UNSAVED_BEFORE_ASKING) return dismiss("backup");
  const directions = new Map(unsaved.map((entry) => [`${entry.from} ${entry.to}`, entry]));
  const run = async () => {
    for (const each of directions.values()) await exportList(corrections, each, "tmx");
    announce("library");
  };
  const text = t("backupWanted", { count: unsaved.length });
  notify("backup", { text, actions: [{ label: t("backUp"), run }] });
}

export function setUpLibraryView(): void {
  const onClick = (id: string, onclick: () => unknown) =>
    Object.assign(byId(id, "button"), { onclick });
  const form = byId("add-term", "form");
  const addTerm = action(async (actual) => {
    const [source = "", target = ""] = ["term", "term-translation"].map((id) =>
      byId(id, "input").value.trim(),
    );
    if (source) await glossary.put([{ ...actual, source, target, backedUp: false }]);
    form.reset();
    byId("term", "input").focus();
  });
  form.onsubmit = (event) => {
    event.preventDefault();
    void addTerm();
  };
  for (const list of [glossary, corrections]) {
    const read = action((actual, file: File) => importFile(list, actual, file));
    byId(`${list.name}-search`, "input").oninput = show;
    onClick(`import-${list.name}`, () => pickFile(read));
    onClick(
      `export-${list.name}-tsv`,
      action((actual) => exportList(list, actual, "tsv")),
    );
  }
  onClick(
    "export-corrections-tmx",
    action((actual) => exportList(corrections, actual, "tmx")),
  );
  onClick("load-corpus", () =>
    pickFile(action((actual, file: File) => importFile("corpus", actual, file))),
  );
  onClick(
    "remove-corpus",
    action((actual) => forget(corpusKey(actual))),
  );
  onChange(["direction", "detected", "library"], show);
  onChange(["library"], askForBackup);
  void askForBackup();
}
