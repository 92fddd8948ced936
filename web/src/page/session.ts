// What the parts of the page share, and how they tell each other that it has changed.

import type { Pool, Settings } from "../engine/pool.ts";
import type { Direction, LanguageInfo } from "../engine/types.ts";
import { glossary } from "../library/store.ts";
import { byId } from "./dom.ts";
import { preferences } from "./preferences.ts";
import { localName } from "./strings/index.ts";

export const AUTO = "auto";

export const session: {
  pool?: Pool;
  /** The name of the file, if the user opened a model of their own. */
  ownModel?: string;
  /** More members are on their way, so no translation is final yet. */
  loading: boolean;
  /** The language that the typed text seems to be in, while `from` is "auto". */
  detected?: string;
} = { loading: true };

/** `model`: another model. `members`: more of it, or the end of loading. */
type Change = "model" | "members" | "direction" | "detected" | "settings" | "library" | "theme";

const listeners: { changes: Change[]; react(): unknown }[] = [];

export const onChange = (changes: Change[], react: () => unknown) =>
  void listeners.push({ changes, react });

export function announce(change: Change): void {
  for (const { changes, react } of listeners) if (changes.includes(change)) react();
}

/** The pool, once every member that can be loaded has been. */
export function wholePool(): Promise<Pool> {
  return new Promise((resolve) => {
    const check = () => !session.loading && session.pool?.members && resolve(session.pool);
    if (session.loading || !session.pool?.members) onChange(["members"], check);
    check();
  });
}

/** As the selects stand. `from` may be "auto". */
export const chosen = (): Direction => ({
  from: byId("from", "select").value,
  to: byId("to", "select").value,
});

/** With the detected language for "auto", or nothing while there is none. */
export function direction(): Direction | undefined {
  const { from, to } = chosen();
  const actual = from === AUTO ? session.detected : from;
  return actual && actual !== to ? { from: actual, to } : undefined;
}

export const routeOf = ({ from, to }: Direction) =>
  session.pool?.info.directions.find((known) => known.from === from && known.to === to);

export const languageOf = (code: string | undefined): LanguageInfo | undefined =>
  session.pool?.info.languages.find((language) => language.code === code);

export function nameOf(code: string): string {
  const language = languageOf(code);
  return language ? localName(language) : code;
}

export const modelName = () => session.pool?.info.name || session.ownModel || "byteglot";

export async function settingsFor({ from, to }: Direction): Promise<Settings> {
  const { device, members, beam, spelling } = preferences;
  return {
    from,
    to,
    device: device === "cpu" || device === "gpu" ? device : "auto",
    members: Number(members) || undefined,
    beam: Number(beam) || undefined,
    spelling: languageOf(to)?.spellings.find((known) => known === spelling),
    glossary: (await glossary.of({ from, to })).map(({ source, target }) => ({ source, target })),
  };
}
