// "Save as one file": this page again, with the present model inside.

import { corrections, type Entry, glossary, recall, remember } from "../library/store.ts";
import type { Assets } from "../offline/assets.ts";
import { embed, type PageParts, pageHtml, pieces } from "../offline/html.ts";
import { byId, saveFile } from "./dom.ts";
import { assets, read } from "./offline.ts";
import { announce, wholePool } from "./session.ts";

type Library = Record<"glossary" | "corrections", Entry[]>;

let parts: PageParts;

/** Call it before anything is drawn, so that nothing of the user's can be in the copy. */
export function keepBlankPage(): void {
  parts = {
    style: byId("style", "style").textContent ?? "",
    script: byId("script", "script").text,
    body: byId("page").outerHTML,
    icon: byId("icon", "link").href,
    licences: byId("licences", "template").innerHTML,
  };
}

export async function saveAsOneFile(withLibrary: boolean): Promise<void> {
  const { file } = await wholePool();
  const embedded: Assets = {
    cpu: await embed(await read(assets().cpu)),
    files: await embed(await read(assets().files)),
    model: await Promise.all(pieces(file).map(embed)),
  };
  if (withLibrary) {
    const library: Library = {
      glossary: await glossary.all(),
      corrections: await corrections.all(),
    };
    embedded.library = await embed(new Blob([JSON.stringify(library)]));
  }
  saveFile("byteglot.html", new Blob([await pageHtml(parts, embedded)]));
}

/** Takes in what the file's maker passed on. Only once, so that what the user removes stays so. */
export async function adoptEmbeddedLibrary(): Promise<void> {
  const { library } = assets();
  if (!library || (await recall(library.integrity))) return;
  const lists: Library = JSON.parse(await (await read(library)).text());
  for (const list of [glossary, corrections]) {
    await list.merge(lists[list.name].map((entry) => ({ ...entry, backedUp: true })));
  }
  await remember(library.integrity, true);
  announce("library");
}
