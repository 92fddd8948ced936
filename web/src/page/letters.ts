// Buttons for the letters that a Spanish keyboard lacks.

import { create, insertText } from "./dom.ts";
import { t } from "./strings/index.ts";

export function showLetters(group: HTMLElement, box: HTMLTextAreaElement, letters: string[]): void {
  // Keeps the focus in the box, so that a phone's keyboard stays open.
  const onmousedown = (event: Event) => event.preventDefault();
  let isCapital = false;
  const buttons = letters.map((letter) => {
    const onclick = ({ shiftKey }: MouseEvent) => {
      insertText(box, shiftKey || isCapital ? letter.toUpperCase() : letter);
      setCapital(false);
    };
    return create("button", { onmousedown, onclick });
  });
  // A phone has no Shift key to hold.
  const shift = create("button", { onmousedown, onclick: () => setCapital(!isCapital) }, ["Aa"]);
  shift.title = t("capital");
  function setCapital(value: boolean) {
    isCapital = value;
    shift.setAttribute("aria-pressed", `${value}`);
    for (const [index, letter] of letters.entries()) {
      // A combining mark, which stacks on the letter before the cursor, is shown on a dotted circle.
      const label = (value ? letter.toUpperCase() : letter).replace(/^\p{M}/u, "\u25cc$&");
      buttons[index]?.replaceChildren(label);
    }
  }
  setCapital(false);
  const hasCapitals = letters.some((letter) => letter !== letter.toUpperCase());
  group.replaceChildren(...(hasCapitals ? [shift] : []), ...buttons);
}
