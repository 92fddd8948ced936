// The interface's language: the user's choice, or else the browser's.

import type { LanguageInfo } from "../../engine/types.ts";
import { preferences } from "../preferences.ts";
import { en, type Key } from "./en.ts";
import { es } from "./es.ts";

export type { Key };

const wanted = [preferences.interface, ...navigator.languages].map((tag) => tag.slice(0, 2));
export const locale = wanted.find((code) => code === "es" || code === "en") ?? "en";

export const isKey = (name: string): name is Key => name in en;

export function t(key: Key, values: Record<string, string | number> = {}): string {
  const template = (locale === "es" ? es : en)[key];
  return template.replace(/\{(\w+)\}/g, (_, name) => {
    const value = values[name] ?? "";
    return typeof value === "number" ? value.toLocaleString(locale) : value;
  });
}

/** Fills in the markup's `data-text`, `data-label` and `data-placeholder`. */
export function translateMarkup(): void {
  document.documentElement.lang = locale;
  for (const node of document.querySelectorAll<HTMLElement>("#app *")) {
    const { text, label, placeholder } = node.dataset as Record<string, Key | undefined>;
    if (text) node.textContent = t(text);
    if (label) node.setAttribute("aria-label", t(label));
    if (label && node.matches("button")) node.title = t(label);
    const placeholderAttribute = node.matches("textarea, input")
      ? "placeholder"
      : "data-placeholder";
    if (placeholder) node.setAttribute(placeholderAttribute, t(placeholder));
  }
}

/** A language's name in the interface's language, if the browser knows one. */
export function localName({ code, name }: LanguageInfo): string {
  if (locale === "en" && name !== code) return name;
  try {
    return new Intl.DisplayNames(locale, { type: "language", fallback: "none" }).of(code) ?? name;
  } catch {
    // A model may use a code that is not well formed.
    return name;
  }
}
