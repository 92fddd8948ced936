// The settings dialog.

import { byId, create, pickFile, setOptions } from "./dom.ts";
import { forgetOwnModel, megabytes, openOwnModel } from "./model.ts";
import { reporting } from "./notices.ts";
import { saveAsOneFile } from "./one-file.ts";
import { prefer, preferences } from "./preferences.ts";
import { announce, chosen, languageOf, modelName, onChange, session } from "./session.ts";
import { t } from "./strings/index.ts";
import { reloadKeepingText } from "./typed-text.ts";

function showModel(): void {
  const { pool } = session;
  if (!pool) return;
  const { memberEnds, fitness, licence, sources } = pool.info;
  const all = ["", t("allMembers", { count: memberEnds.length })];
  const fewer = memberEnds.slice(1).map((_, index) => [`${index + 1}`]);
  setOptions(byId("members", "select"), [all, ...fewer], preferences.members);
  const size = megabytes(memberEnds.at(-1) ?? 0);
  byId("model-name", "p").textContent = t("modelSummary", { name: modelName(), size });
  const credits = sources.map(({ name, credit, terms }) =>
    [name, credit, terms].filter(Boolean).join(" · "),
  );
  const about = [fitness, licence, ...credits].filter(Boolean);
  byId("model-about").replaceChildren(...about.map((text) => create("p", {}, [text])));
  byId("model-card", "details").hidden = about.length === 0;
  byId("forget-model", "button").hidden = !session.ownModel;
  // Hashing needs `crypto.subtle`, which a plain-HTTP site lacks.
  byId("save-page", "button").disabled = pool.members < memberEnds.length || !isSecureContext;
}

function showSpellings(): void {
  const spellings = languageOf(chosen().to)?.spellings ?? [];
  const options = [["", t("automatic")], ...spellings.map((name) => [name])];
  setOptions(byId("spelling", "select"), options, preferences.spelling);
  byId("spelling-field", "label").hidden = spellings.length < 2;
}

export function setUpSettings(): void {
  const dialog = byId("settings", "dialog");
  byId("open-settings", "button").onclick = () => dialog.showModal();
  for (const name of ["interface", "theme", "device", "members", "beam", "spelling"] as const) {
    const select = byId(name, "select");
    select.value = preferences[name];
    select.onchange = () => {
      prefer({ [name]: select.value });
      if (name === "interface") reloadKeepingText();
      else announce(name === "theme" ? "theme" : "settings");
    };
  }
  const open = reporting((file: File) => {
    dialog.close();
    return openOwnModel(file);
  });
  byId("choose-model", "button").onclick = () => pickFile(open);
  byId("forget-model", "button").onclick = reporting(forgetOwnModel);
  byId("save-page", "button").onclick = reporting(() =>
    saveAsOneFile(byId("include-library", "input").checked),
  );
  onChange(["model", "members"], showModel);
  onChange(["direction"], showSpellings);
}
