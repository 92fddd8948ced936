// Starts the page.

import { setUpDocumentsView, translateDocument } from "./documents-view.ts";
import { byId } from "./dom.ts";
import { setUpLanguages } from "./languages.ts";
import { setUpLibraryView } from "./library-view.ts";
import { loadModel, openOwnModel } from "./model.ts";
import { report, reporting } from "./notices.ts";
import { adoptEmbeddedLibrary, keepBlankPage } from "./one-file.ts";
import { setUpQuality } from "./quality.ts";
import { setUpReview } from "./review.ts";
import { setUpSettings } from "./settings.ts";
import { translateMarkup } from "./strings/index.ts";
import { setUpTextView } from "./text-view.ts";
import { setUpTheme } from "./theme.ts";
import { restoreText } from "./typed-text.ts";

/** A wasm module with the two newest features that ours use: SIMD, and a table of references. */
const PROBE = "0061736d010000000105016000017b030201000404016f00000a080106004100fd0f0b";

function isSupported(): boolean {
  const probe = Uint8Array.from(PROBE.match(/../g) ?? [], (byte) => Number.parseInt(byte, 16));
  const needed = ["Worker", "DecompressionStream", "HTMLDialogElement"];
  try {
    // Compiling fails too where the policy's 'wasm-unsafe-eval' is unknown, and validating does not.
    const runsWasm = WebAssembly.validate(probe) && Boolean(new WebAssembly.Module(probe));
    return runsWasm && needed.every((name) => Reflect.get(window, name));
  } catch {
    return false;
  }
}

function showView(chosen: string): void {
  for (const button of document.querySelectorAll<HTMLElement>("[data-view]")) {
    const { view } = button.dataset;
    button.setAttribute("aria-current", `${view === chosen}`);
    byId(`${view}-view`).hidden = view !== chosen;
  }
  byId("text-extras").hidden = chosen !== "text";
}

/** A file may be dropped anywhere: a model is opened, and anything else is translated. */
function acceptDrops(): void {
  const hasFiles = (event: DragEvent) => event.dataTransfer?.types.includes("Files");
  addEventListener("dragover", (event) => hasFiles(event) && event.preventDefault());
  addEventListener("drop", (event) => {
    const file = event.dataTransfer?.files[0];
    if (!file) return;
    event.preventDefault();
    if (/\.byteglot$/i.test(file.name)) return reporting(openOwnModel)(file);
    showView("documents");
    return translateDocument(file);
  });
}

function start(): void {
  if (!isSupported()) return;
  keepBlankPage();
  translateMarkup();
  byId("unsupported").hidden = true;
  byId("app").hidden = false;
  for (const button of document.querySelectorAll<HTMLElement>("[data-view]")) {
    button.onclick = () => showView(button.dataset.view ?? "text");
  }
  restoreText();
  setUpLanguages();
  setUpQuality();
  setUpSettings();
  setUpReview();
  setUpTextView();
  setUpDocumentsView();
  setUpLibraryView();
  acceptDrops();
  void adoptEmbeddedLibrary().catch(report).then(loadModel);
}

setUpTheme();
// The list of assets comes after this script, and in a one-file page it is most of the file.
addEventListener("DOMContentLoaded", start);
