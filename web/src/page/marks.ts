// Draws a translation, with its doubtful and its human parts marked.

import { type Passage, PENDING, partsOf, type Sentence } from "../engine/passage";
import { create } from "./dom";
import { isHuman } from "./human";
import { doubtfulWords, isUnsure, showsDoubt } from "./quality";
import { t } from "./strings";

function drawSentence({ draft }: Sentence, withDoubts: boolean): HTMLElement {
  const span = create("span", { className: "sentence" }, [draft?.text ?? PENDING]);
  if (!draft) return span;
  if (isHuman(draft)) span.classList.add("human");
  else if (withDoubts) {
    span.classList.toggle("unsure", isUnsure(draft));
    span.replaceChildren();
    let position = 0;
    for (const { output } of doubtfulWords(draft)) {
      const word = draft.text.slice(output.start, output.end);
      span.append(draft.text.slice(position, output.start));
      span.append(create("span", { className: "doubtful" }, [word]));
      position = output.end;
    }
    span.append(draft.text.slice(position));
  }
  return span;
}

/** Each sentence becomes one child element, and the gaps become text between them. */
export function drawPassage(passage: Passage): DocumentFragment {
  const withDoubts = showsDoubt(passage);
  const fragment = new DocumentFragment();
  for (const part of partsOf(passage)) {
    fragment.append(typeof part === "string" ? part : drawSentence(part, withDoubts));
  }
  return fragment;
}

/** A sample of each mark that `drawn` holds. */
export function legendFor(drawn: HTMLElement): HTMLElement[] {
  const marks = {
    doubtful: "legendDoubtful",
    unsure: "legendUnsure",
    human: "legendHuman",
  } as const;
  return Object.entries(marks)
    .filter(([className]) => drawn.querySelector(`.${className}`))
    .map(([className, key]) => create("span", { className }, [t(key)]));
}
