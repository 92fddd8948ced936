// Translation as you type.

import type { Passage } from "../engine/passage.ts";
import type { Pool } from "../engine/pool.ts";
import { byId, fitHeight, insertText } from "./dom.ts";
import { explain } from "./failures.ts";
import { fillFromPeople } from "./human.ts";
import { choose, warningFor } from "./languages.ts";
import { drawPassage, legendFor } from "./marks.ts";
import { type Notice, noticeElement, reporting } from "./notices.ts";
import { reviewTyped } from "./review.ts";
import {
  AUTO,
  announce,
  chosen,
  direction,
  nameOf,
  onChange,
  session,
  settingsFor,
} from "./session.ts";
import { t } from "./strings/index.ts";

/** In characters: about 200 pages. */
const MAX_TEXT = 500_000;
/** A shorter text is nowhere near the limit, so its length is not shown. */
const COUNTED_FROM = 1000;
/** A job that takes longer shows its sentences as they come, this often. */
const REDRAW_MS = 500;

const source = () => byId("source", "textarea");
const output = () => byId("translation");

function replaceSource(text: string): void {
  source().select();
  insertText(source(), text);
}

function hintsFor(passage: Passage, pool: Pool): Notice[] {
  const hints = passage.warnings.map((warning) => warningFor(warning, passage));
  if (passage.from === passage.to && /\p{L}/u.test(passage.source)) {
    hints.push({ text: t("sameLanguage", { language: nameOf(passage.to) }) });
  }
  if (passage.looksWrapped) {
    const run = async () => replaceSource(await pool.joinLines(source().value));
    hints.push({ text: t("wrapped"), actions: [{ label: t("joinLines"), run }] });
  }
  if (passage.sentences.some(({ draft }) => draft?.unfinished))
    hints.push({ text: t("unfinished") });
  return hints;
}

let shownHints = "";

function show(passage: Passage | undefined, hints: Notice[]): void {
  if (passage) drawPassage(passage, output());
  else output().replaceChildren();
  output().lang = passage?.to ?? "";
  const origins = new Set(passage?.sentences.map(({ draft }) => draft?.origin));
  output().classList.toggle("partial", origins.has(undefined));
  // A job that the CPU had to finish counts as the CPU's.
  output().dataset.device = origins.has("gpu") && !origins.has("cpu") ? "gpu" : "cpu";
  byId("legend", "p").replaceChildren(...legendFor(output()));
  byId("copy", "button").disabled = !passage || origins.has(undefined);
  byId("copy-text", "span").textContent = t("copy");
  // Redrawing the same hints would have a screen reader repeat them at each keystroke.
  const key = JSON.stringify([hints, passage?.from, passage?.to]);
  if (key !== shownHints) byId("hints").replaceChildren(...hints.map(noticeElement));
  shownHints = key;
  reviewTyped(passage);
}

function setDetected(code: string | undefined): void {
  if (session.detected === code) return;
  session.detected = code;
  announce("detected");
}

async function translate(text: string, pool: Pool, signal: AbortSignal): Promise<void> {
  const [passage] = await pool.outline([text], chosen());
  if (!passage || signal.aborted) return;
  if (chosen().from === AUTO) setDetected(/\p{L}/u.test(text) ? passage.from : undefined);
  await fillFromPeople(passage.sentences, passage);
  let redrawAt = performance.now() + REDRAW_MS;
  const onProgress = (done: number) => {
    if (done === 1 || signal.aborted || performance.now() < redrawAt) return;
    show(passage, hintsFor(passage, pool));
    byId("progress", "p").textContent = t("translating", { percent: Math.floor(100 * done) });
    // Drawing a long text is slow, and must leave the processor to the workers.
    redrawAt = performance.now() + REDRAW_MS + text.length / 100;
  };
  await pool.fill(passage.sentences, await settingsFor(passage), { signal, onProgress });
  if (!signal.aborted) show(passage, hintsFor(passage, pool));
}

let latest = new AbortController();
let running = Promise.resolve();

/** Newer input supersedes older: at most one job runs, and it stops at its next batch. */
function refresh(): void {
  latest.abort();
  latest = new AbortController();
  const { signal } = latest;
  const text = source().value;
  const setBusy = (busy: boolean) => {
    output().setAttribute("aria-busy", `${busy}`);
    byId("progress", "p").textContent = "";
  };
  const lengths = { count: text.length, limit: MAX_TEXT };
  byId("count", "p").textContent = text.length >= COUNTED_FROM ? t("count", lengths) : "";
  byId("clear", "button").hidden = text === "";
  fitHeight(source());

  if (text === "" || text.length > MAX_TEXT) {
    setDetected(undefined);
    show(undefined, text ? [{ text: t("tooLong", lengths) }] : []);
    setBusy(false);
    return;
  }
  setBusy(true);
  running = running.then(async () => {
    const { pool } = session;
    if (signal.aborted) return;
    try {
      if (pool?.members) await translate(text, pool, signal);
    } catch (error) {
      const actions = [{ label: t("retry"), run: refresh }];
      if (!signal.aborted) show(undefined, [{ ...explain(error), actions }]);
    }
    if (!signal.aborted) setBusy(session.loading);
  });
}

function swap(): void {
  const actual = direction();
  if (!actual) return;
  // A translation that is not final would cost the user their text.
  const isFinal = output().getAttribute("aria-busy") === "false";
  const translation = isFinal && output().textContent;
  choose({ from: actual.to, to: actual.from });
  if (translation) replaceSource(translation);
}

async function copy(): Promise<void> {
  // A plain-HTTP site has no `navigator.clipboard`.
  if (navigator.clipboard) await navigator.clipboard.writeText(output().textContent ?? "");
  else {
    getSelection()?.selectAllChildren(output());
    document.execCommand("copy");
  }
  byId("copy-text", "span").textContent = t("copied");
}

export function setUpTextView(): void {
  source().oninput = refresh;
  byId("clear", "button").onclick = () => replaceSource("");
  byId("swap", "button").onclick = swap;
  byId("copy", "button").onclick = reporting(copy);
  onChange(["members", "direction", "settings", "library"], refresh);
  refresh();
}
