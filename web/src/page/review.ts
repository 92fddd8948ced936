// One sentence at a time: alternatives, similar human translations, and the user's correction.

import type { Passage, Sentence } from "../engine/passage.ts";
import type { Draft } from "../engine/types.ts";
import { corrections } from "../library/store.ts";
import { byId, create, fitHeight, insertText } from "./dom.ts";
import { examplesFor, isHuman } from "./human.ts";
import { showLetters } from "./letters.ts";
import { report, reporting } from "./notices.ts";
import { doubtsIn } from "./quality.ts";
import { announce, languageOf, session, settingsFor } from "./session.ts";
import { t } from "./strings/index.ts";

const ALTERNATIVES = 4;

/** The translation of the typed text. */
let typed: Passage | undefined;
/** That, or a document's passage while the dialog is open, and the element that shows it. */
let passage: Passage | undefined;
let drawn: HTMLElement | undefined;
/** Which sentence is under review, if any. */
let index: number | undefined;
/** What the panel was last filled for, so that a redraw does not wipe the user's edit. */
let shown = "";

const dialog = () => byId("review-dialog", "dialog");
const draftBox = () => byId("draft", "textarea");
const current = () => (index === undefined ? undefined : passage?.sentences[index]);

function offer(text: string, badge?: string): HTMLElement {
  const onclick = () => {
    draftBox().select();
    insertText(draftBox(), text);
  };
  const parts = [create("span", { lang: passage?.to, dir: "auto" }, [text])];
  if (badge) parts.push(create("span", { className: "badge" }, [badge]));
  return create("li", {}, [create("button", { onclick }, parts)]);
}

async function showHelp(sentence: Sentence, draft: Draft, { from, to }: Passage): Promise<void> {
  const key = shown;
  const list = byId("alternatives", "ul");
  const badge = t(draft.origin === "correction" ? "yours" : "human");
  list.replaceChildren(offer(draft.text, isHuman(draft) ? badge : undefined));
  byId("examples-part").hidden = true;

  const examples = await examplesFor(sentence.source, { from, to });
  if (key !== shown) return;
  const items = examples.map(({ source, target }) =>
    create("li", {}, [
      create("p", { lang: from, className: "small" }, [source]),
      create("p", { lang: to }, [target]),
    ]),
  );
  byId("examples", "ul").replaceChildren(...items);
  byId("examples-part").hidden = items.length === 0;

  const settings = await settingsFor({ from, to });
  const others = (await session.pool?.alternatives(sentence.source, ALTERNATIVES, settings)) ?? [];
  if (key === shown)
    list.append(...others.filter((text) => text !== draft.text).map((text) => offer(text)));
}

export function showReview(): void {
  const sentence = current();
  const draft = sentence?.draft;
  document.querySelector(".chosen")?.classList.remove("chosen");
  byId("review", "section").hidden = !draft;
  if (!passage || index === undefined || !sentence || !draft) {
    shown = "";
    return;
  }
  const count = passage.sentences.length;
  drawn?.querySelectorAll(".sentence")[index]?.classList.add("chosen");
  byId("review-title", "h2").textContent = t("reviewTitle", { number: index + 1, count });
  byId("previous-sentence", "button").disabled = index === 0;
  byId("next-sentence", "button").disabled = index === count - 1;

  const key = JSON.stringify([passage.from, passage.to, sentence.source, draft.text, draft.origin]);
  if (key === shown) return;
  shown = key;
  Object.assign(byId("review-source", "p"), { textContent: sentence.source, lang: passage.from });
  Object.assign(draftBox(), { value: draft.text, lang: passage.to });
  fitHeight(draftBox());
  showLetters(byId("draft-keys"), draftBox(), languageOf(passage.to)?.keys ?? []);
  // Said in words too, because a screen reader does not announce underlines.
  const doubts = doubtsIn(passage);
  const words = doubts.words(draft).map(({ start, end }) => draft.text.slice(start, end));
  const remarks = [
    doubts.isUnsure(draft) ? t("unsure") : "",
    words.length > 0 ? t("doubts", { words: words.join(" · ") }) : "",
  ];
  byId("review-doubts", "p").textContent = remarks.join(" ").trim();
  showHelp(sentence, draft, passage).catch((error) => key === shown && report(error));
}

function select(chosen: number | undefined): void {
  index = chosen;
  showReview();
  (index === undefined ? byId("open-review", "button") : draftBox()).focus();
}

/** Tells the panel what the translation box now shows. */
export function reviewTyped(latest: Passage | undefined): void {
  typed = latest;
  byId("open-review", "button").disabled = !typed?.sentences.length;
  if (dialog().open) return;
  [passage, drawn] = [typed, byId("translation")];
  if (!current()) index = undefined;
  showReview();
}

/** Lends the panel to a passage of a document. */
export function reviewInDialog(wanted: Passage, cell: HTMLElement, first: number): void {
  [passage, drawn] = [wanted, cell];
  dialog().append(byId("review", "section"));
  dialog().showModal();
  select(first);
}

/** Which sentence of `box` was clicked. A drag selects text to copy, and must not open anything. */
export function clickedSentence({ target }: MouseEvent, box: HTMLElement): number | undefined {
  const sentence = target instanceof Element && target.closest(".sentence");
  if (!sentence || !getSelection()?.isCollapsed) return undefined;
  return [...box.querySelectorAll(".sentence")].indexOf(sentence);
}

async function complete(): Promise<void> {
  const [sentence, box] = [current(), draftBox()];
  if (!passage || !sentence || !session.pool) return;
  const [key, before] = [shown, box.value];
  const start = before.slice(0, box.selectionStart);
  const text = await session.pool.complete(sentence.source, start, await settingsFor(passage));
  if (key !== shown || box.value !== before) return;
  box.select();
  insertText(box, text);
  box.setSelectionRange(start.length, text.length);
}

async function keep(): Promise<void> {
  const sentence = current();
  const target = draftBox()
    .value.replace(/\s*\n\s*/g, " ")
    .trim();
  if (!passage || !sentence || !target) return;
  const { from, to } = passage;
  await corrections.put([{ from, to, source: sentence.source, target, backedUp: false }]);
  announce("library");
}

export function setUpReview(): void {
  const output = byId("translation");
  output.onclick = (event) => {
    const clicked = clickedSentence(event, output);
    if (clicked !== undefined) select(clicked);
  };
  dialog().onclose = () => {
    byId("text-extras").append(byId("review", "section"));
    index = undefined;
    reviewTyped(typed);
  };
  draftBox().oninput = () => fitHeight(draftBox());
  byId("open-review", "button").onclick = () => select(index ?? 0);
  byId("previous-sentence", "button").onclick = () => select((index ?? 0) - 1);
  byId("next-sentence", "button").onclick = () => select((index ?? 0) + 1);
  byId("close-review", "button").onclick = () =>
    dialog().open ? dialog().close() : select(undefined);
  byId("complete", "button").onclick = reporting(complete);
  byId("keep", "button").onclick = reporting(keep);
}
