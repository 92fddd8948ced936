// Translation as you type.

import type { Passage } from "../engine/passage";
import type { Pool } from "../engine/pool";
import { byId, fitHeight, insertText } from "./dom";
import { fillFromPeople } from "./human";
import { choose } from "./languages";
import { drawPassage, legendFor } from "./marks";
import { explain, type Notice, noticeElement, reporting } from "./notices";
import { reviewPassage } from "./review";
import {
  AUTO,
  announce,
  chosen,
  direction,
  nameOf,
  onChange,
  routeOf,
  session,
  settingsFor,
} from "./session";
import { t } from "./strings";

/** In characters: about 200 pages. */
const MAX_TEXT = 500_000;
/** A job that takes longer shows its sentences as they come, this often. */
const REDRAW_MS = 500;

const source = () => byId("source", "textarea");
const output = () => byId("translation");

function replaceSource(text: string): void {
  source().select();
  insertText(source(), text);
}

function hintsFor(passage: Passage, pool: Pool): Notice[] {
  const hints = passage.warnings.map((warning): Notice => {
    if (warning.kind !== "wrong-language") return { text: t("foreignScript") };
    const values = { language: nameOf(warning.likely) };
    // Text that is already in the target language most likely wants the other direction.
    const wanted = {
      from: warning.likely,
      to: warning.likely === passage.to ? passage.from : passage.to,
    };
    const action = routeOf(wanted) && {
      label: t("useLanguage", values),
      run: () => choose(wanted),
    };
    return { text: t("wrongLanguage", values), action };
  });
  if (passage.from === passage.to && /\p{L}/u.test(passage.source)) {
    hints.push({ text: t("sameLanguage", { language: nameOf(passage.to) }) });
  }
  if (passage.looksWrapped) {
    const run = async () => replaceSource(await pool.joinLines(source().value));
    hints.push({ text: t("wrapped"), action: { label: t("joinLines"), run } });
  }
  if (passage.sentences.some(({ draft }) => draft?.unfinished))
    hints.push({ text: t("unfinished") });
  return hints;
}

let shownHints = "";

function show(passage: Passage | undefined, hints: Notice[]): void {
  output().replaceChildren(...(passage ? [drawPassage(passage)] : []));
  output().lang = passage?.to ?? "";
  const origins = new Set(passage?.sentences.map(({ draft }) => draft?.origin));
  // A job that the CPU had to finish counts as the CPU's.
  output().dataset.device = origins.has("gpu") && !origins.has("cpu") ? "gpu" : "cpu";
  byId("legend", "p").replaceChildren(...legendFor(output()));
  byId("copy", "button").disabled = !passage;
  byId("copy-text", "span").textContent = t("copy");
  // Redrawing the same hints would have a screen reader repeat them at each keystroke.
  const key = JSON.stringify([hints, passage?.from, passage?.to]);
  if (key !== shownHints) byId("hints").replaceChildren(...hints.map(noticeElement));
  shownHints = key;
  reviewPassage(passage);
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
  const setBusy = (busy: boolean) => output().setAttribute("aria-busy", `${busy}`);
  byId("clear", "button").hidden = text === "";
  fitHeight(source());

  if (text === "" || text.length > MAX_TEXT) {
    setDetected(undefined);
    show(undefined, text ? [{ text: t("tooLong", { count: text.length, limit: MAX_TEXT }) }] : []);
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
      const action = { label: t("retry"), run: refresh };
      if (!signal.aborted) show(undefined, [{ text: explain(error), kind: "failure", action }]);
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
