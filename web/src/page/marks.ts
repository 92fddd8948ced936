// Draws a translation, with its doubtful and its human parts marked.

import { type Passage, PENDING, partsOf, type Sentence } from "../engine/passage.ts";
import type { Draft } from "../engine/types.ts";
import { create } from "./dom.ts";
import { isHuman } from "./human.ts";
import { type Doubts, doubtsIn } from "./quality.ts";
import { t } from "./strings/index.ts";

/** A longer text is drawn in blocks of whole lines, so that a change lays out only its own. */
const LONG_TEXT = 30_000;
const BLOCK_CHARACTERS = 3000;

/** A gap, or a sentence's draft, which is missing while it is on its way. */
type Part = string | Draft | undefined;

function drawPart(part: Part, doubts: Doubts): Node | string {
  if (typeof part === "string") return part;
  const span = create("span", { className: "sentence" });
  const text = part?.text ?? PENDING;
  let position = 0;
  if (part && isHuman(part)) span.classList.add("human");
  else if (part) {
    span.classList.toggle("unsure", doubts.isUnsure(part));
    for (const { start, end } of doubts.words(part)) {
      span.append(text.slice(position, start));
      span.append(create("span", { className: "doubtful" }, [text.slice(start, end)]));
      position = end;
    }
  }
  span.append(text.slice(position));
  return span;
}

function drawParts(parts: Part[], doubts: Doubts): DocumentFragment {
  const fragment = new DocumentFragment();
  for (const part of parts) fragment.append(drawPart(part, doubts));
  return fragment;
}

const toDraw = (part: string | Sentence): Part => (typeof part === "string" ? part : part.draft);

/** A newline lies between each block and the next, and is in neither. */
function blocksOf(passage: Passage): Part[][] {
  let block: Part[] = [];
  const blocks = [block];
  let length = 0;
  for (const part of partsOf(passage)) {
    if (typeof part === "string" && length > BLOCK_CHARACTERS && part.includes("\n")) {
      const newline = part.indexOf("\n");
      block.push(part.slice(0, newline));
      block = [part.slice(newline + 1)];
      blocks.push(block);
      length = 0;
    } else {
      block.push(toDraw(part));
      length += typeof part === "string" ? part.length : part.source.length;
    }
  }
  return blocks;
}

const drawnFrom = new WeakMap<Element, Part[]>();

/** Each sentence becomes a `.sentence`. Blocks that `box` already shows are left as they are. */
export function drawPassage(passage: Passage, box: HTMLElement): void {
  const doubts = doubtsIn(passage);
  if (passage.source.length < LONG_TEXT) {
    box.replaceChildren(drawParts(partsOf(passage).map(toDraw), doubts));
    return;
  }
  const old = [...box.querySelectorAll(".block")];
  if (old.length === 0) box.replaceChildren();
  const blocks = blocksOf(passage);
  for (const [index, parts] of blocks.entries()) {
    const block = old[index] ?? box.appendChild(create("div", { className: "block" }));
    const before = drawnFrom.get(block);
    if (before?.length === parts.length && before.every((part, n) => part === parts[n])) continue;
    // The block's edge shows as the line break, but the box's text must hold it too.
    const newline = create("span", { hidden: true }, [index > 0 ? "\n" : ""]);
    block.replaceChildren(newline, drawParts(parts, doubts));
    drawnFrom.set(block, parts);
  }
  for (const block of old.slice(blocks.length)) block.remove();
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
