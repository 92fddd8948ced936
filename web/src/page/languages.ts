// The language pickers.

import type { Direction, LanguageInfo, Warning } from "../engine/types.ts";
import { byId, setOptions } from "./dom.ts";
import { showLetters } from "./letters.ts";
import { type Notice, notify } from "./notices.ts";
import { prefer, preferences } from "./preferences.ts";
import {
  AUTO,
  announce,
  chosen,
  direction,
  languageOf,
  nameOf,
  onChange,
  routeOf,
  session,
} from "./session.ts";
import { locale, localName, t } from "./strings/index.ts";

function label(language: LanguageInfo): string {
  const [own, local] = [language.ownName, localName(language)];
  const isSame = !own || own.localeCompare(local, locale, { sensitivity: "base" }) === 0;
  return isSame ? (own ?? local) : `${own} (${local})`;
}

/** The direction nearest to the one wanted that the model has, holding on to one side of it. */
function nearest(wanted: Direction, keep: keyof Direction): Direction | undefined {
  const all = session.pool?.info.directions ?? [];
  if (wanted.from === AUTO && all.some(({ to }) => to === wanted.to)) return wanted;
  const trained = all.filter(({ via }) => !via);
  const isKept = (known: Direction) => known[keep] === wanted[keep];
  const intoWanted = trained.filter(({ to }) => to === (wanted.to || "es"));
  return (
    routeOf(wanted) ??
    trained.find(isKept) ??
    intoWanted.find(({ from }) => from === "gn") ??
    intoWanted[0] ??
    trained[0]
  );
}

function show({ from, to }: Direction): void {
  const { languages = [], directions = [] } = session.pool?.info ?? {};
  const options = (side: keyof Direction) =>
    languages
      .filter(({ code }) => directions.some((known) => known[side] === code))
      .map((language) => [language.code, label(language)] as [string, string])
      .sort((a, b) => a[1].localeCompare(b[1], locale));
  setOptions(byId("from", "select"), [[AUTO, t("detect")], ...options("from")], from);
  setOptions(byId("to", "select"), options("to"), to);
  session.detected = undefined;
  announce("direction");
}

export function choose(wanted: Direction, keep: keyof Direction = "from"): void {
  const { from, to } = nearest(wanted, keep) ?? wanted;
  prefer({ from, to });
  show({ from, to });
}

/** Words a warning about a text's language. `then` runs if the user takes the language offered. */
export function warningFor(
  warning: Warning,
  { from, to }: Direction,
  then?: () => unknown,
): Notice {
  if (warning.kind !== "wrong-language") return { text: t("foreignScript") };
  const values = { language: nameOf(warning.likely) };
  // Text that is already in the target language most likely wants the other direction.
  const wanted = { from: warning.likely, to: warning.likely === to ? from : to };
  const run = () => {
    choose(wanted);
    return then?.();
  };
  const actions = routeOf(wanted) ? [{ label: t("useLanguage", values), run }] : [];
  return { text: t("wrongLanguage", values), actions };
}

function showDirection(): void {
  const actual = direction();
  const auto = byId("from", "select").options[0];
  const { detected } = session;
  if (auto) auto.text = detected ? t("detected", { language: nameOf(detected) }) : t("detect");
  byId("swap", "button").disabled = !actual || !routeOf({ from: actual.to, to: actual.from });
  byId("source", "textarea").lang = actual?.from ?? "";
  showLetters(
    byId("source-keys"),
    byId("source", "textarea"),
    languageOf(actual?.from)?.keys ?? [],
  );
}

export function setUpLanguages(): void {
  onChange(["model"], () => {
    const wanted = { from: preferences.from, to: preferences.to };
    const found = nearest(wanted, "from");
    if (!found) return;
    show(found);
    // A link that names other languages must not pass for one that worked.
    const link = new URLSearchParams(location.search);
    const isOther = (side: keyof Direction) => link.has(side) && wanted[side] !== found[side];
    if (!session.ownModel && (isOther("from") || isOther("to"))) {
      notify("direction", { text: t("unknownDirection", wanted) });
    }
  });
  onChange(["direction", "detected"], showDirection);
  byId("from", "select").onchange = () => choose(chosen(), "from");
  byId("to", "select").onchange = () => choose(chosen(), "to");
}
