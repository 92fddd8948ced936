// Typed text is stored only across a reload that the page itself asks for.

import { byId } from "./dom.ts";

const STORED_AS = "byteglot text";

export function reloadKeepingText(): void {
  try {
    sessionStorage.setItem(STORED_AS, byId("source", "textarea").value);
  } finally {
    location.reload();
  }
}

export function restoreText(): void {
  try {
    byId("source", "textarea").value ||= sessionStorage.getItem(STORED_AS) ?? "";
    sessionStorage.removeItem(STORED_AS);
  } catch {
    // Storage is blocked, so nothing was kept.
  }
}
