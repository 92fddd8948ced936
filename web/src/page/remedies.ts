// A file that was refused for want of an encoding or a column gets buttons that supply one.

import type { Reading } from "../library/files-worker.ts";
import { explain, failureOf } from "./failures.ts";
import { notify } from "./notices.ts";
import { AUTO, nameOf } from "./session.ts";
import { t } from "./strings/index.ts";

const OLD_ENCODINGS = { "windows-1252": "Windows-1252", macintosh: "Mac OS Roman" };
const MOST_CHOICES = 40;

interface Attempt {
  tried: Reading;
  /** The languages that each need a column, in order. */
  languages: string[];
  retry(reading: Reading): unknown;
  within: string;
}

export function reportWithRemedies(error: unknown, attempt: Attempt): void {
  const { tried, languages, retry, within } = attempt;
  const notice = { ...explain(error), within };
  const { kind, file, choices = [] } = failureOf(error);

  function askForColumn(columns: string[]): unknown {
    const language = languages[columns.length];
    if (language === undefined) return retry({ ...tried, columns });
    const free = choices.filter(({ name }) => !columns.includes(name)).slice(0, MOST_CHOICES);
    const actions = free.map(({ name, sample }) => ({
      label: sample ? `${name}: ${sample}` : name,
      run: () => askForColumn([...columns, name]),
    }));
    const question = language === AUTO ? "whichColumnToTranslate" : "whichColumn";
    const text = `${file}: ${t(question, { language: nameOf(language) })}`;
    return notify("failure", { text, actions, within });
  }

  if (choices.length >= languages.length) askForColumn([]);
  else if (kind === "encoding") {
    const actions = Object.entries(OLD_ENCODINGS).map(([encoding, name]) => ({
      label: t("readAs", { name }),
      run: () => retry({ ...tried, encoding }),
    }));
    notify("failure", { ...notice, actions });
  } else notify("failure", notice);
}
