// Small helpers for the DOM. Text only ever goes in as text nodes, never as markup.

import { t } from "./strings/index.ts";

type Elements = HTMLElementTagNameMap;

/** An element of body.html. `tag` is checked, and gives the result its type. */
export function byId<T extends keyof Elements = "div">(id: string, tag?: T): Elements[T] {
  const node = document.getElementById(id);
  if (!node || (tag && node.localName !== tag)) throw new Error(`the page has no ${tag}#${id}`);
  return node as Elements[T];
}

export function create<T extends keyof Elements>(
  tag: T,
  properties: Partial<Elements[T]> = {},
  children: (Node | string)[] = [],
): Elements[T] {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children) node.append(child);
  return node;
}

export function iconButton(icon: string, label: string, onclick: () => void): HTMLButtonElement {
  const svg = (tag: string) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const [picture, use] = [svg("svg"), svg("use")];
  use.setAttribute("href", `#i-${icon}`);
  picture.append(use);
  const button = create("button", { className: "icon", title: label, onclick }, [picture]);
  button.setAttribute("aria-label", label);
  return button;
}

/** Replaces a select's options, and chooses `value` if it is among them, or else the first. */
export function setOptions(select: HTMLSelectElement, options: string[][], value: string): void {
  select.replaceChildren(...options.map(([code = "", text = code]) => new Option(text, code)));
  select.selectedIndex = Math.max(
    0,
    options.findIndex(([code]) => code === value),
  );
}

const ROWS_AT_ONCE = 100;

/** A table that makes its rows a hundred at a time, so that a book does not freeze the page. */
export function table<T>(
  headings: string[],
  items: T[],
  cells: (item: T) => (Node | string)[],
  firstRows = ROWS_AT_ONCE,
) {
  const body = create("tbody");
  const more = create("button", { onclick: () => addRows(ROWS_AT_ONCE) });
  function addRows(count: number) {
    for (const item of items.slice(body.rows.length, body.rows.length + count)) {
      body.append(
        create(
          "tr",
          {},
          cells(item).map((cell) => create("td", { dir: "auto" }, [cell])),
        ),
      );
    }
    more.textContent = t("showMore", { count: items.length - body.rows.length });
    more.hidden = body.rows.length === items.length;
  }
  addRows(firstRows);
  const head = create(
    "tr",
    {},
    headings.map((heading) => create("th", {}, [heading])),
  );
  const whole = create("table", {}, [create("thead", {}, [head]), body]);
  return create("div", { hidden: items.length === 0 }, [whole, more]);
}

export function pickFile(then: (file: File) => unknown): void {
  const input = create("input", { type: "file" });
  input.onchange = () => input.files?.[0] && then(input.files[0]);
  input.click();
}

export function saveFile(name: string, content: Blob): void {
  // Without a type, some browsers add .txt to the name.
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  create("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function fitHeight(box: HTMLTextAreaElement): void {
  // Measuring lays the text out twice, and a long one is taller than any screen.
  const isLong = box.textLength > 10_000;
  box.style.overflowY = isLong ? "scroll" : "";
  box.style.height = isLong ? "100vh" : "auto";
  if (isLong) return;
  box.style.height = `${box.scrollHeight + box.offsetHeight - box.clientHeight}px`;
}

/** Replaces a box's selection as typing would, so that Undo still works. */
export function insertText(box: HTMLTextAreaElement, text: string): void {
  box.focus();
  // Browsers take quadratic time over the lines of an insertion, so a long one forgoes Undo.
  if (text.length < 5000 && document.execCommand("insertText", false, text)) return;
  box.setRangeText(text, box.selectionStart, box.selectionEnd, "end");
  box.dispatchEvent(new Event("input"));
}
