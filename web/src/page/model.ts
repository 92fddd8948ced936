// Loads the model: the user's own if they opened one, or else the page's, member by member.

import { Pool } from "../engine/pool.ts";
import { errorOf } from "../engine/remote.ts";
import { browserRuntime, compile, type Runtime } from "../engine/runtime.ts";
import { forget, recall, remember } from "../library/store.ts";
import { DownloadError, discard, isEmbedded } from "../offline/assets.ts";
import { byId } from "./dom.ts";
import { explain, failureOf } from "./failures.ts";
import { dismiss, notify } from "./notices.ts";
import { assets, prepareOffline, read, showOffline, wasReady } from "./offline.ts";
import { preferences } from "./preferences.ts";
import { announce, session } from "./session.ts";
import { t } from "./strings/index.ts";

const MAX_MODEL_MB = 500;
const PIECES_AT_ONCE = 3;

/** By folder or file, because browsers give all `file://` pages one store. */
const OWN_MODEL = `model ${location.pathname.replace(/index\.html$/, "")}`;

export const megabytes = (bytes: number) => Math.round(bytes / 1e5) / 10;

async function startRuntime(): Promise<Runtime> {
  const { cpu, gpu } = assets();
  const gpuFiles =
    gpu && (async () => ({ wasm: await read(gpu.wasm), script: await read(gpu.script) }));
  return browserRuntime(await compile(await read(cpu)), gpuFiles);
}

async function adopt(pool: Pool, signal: AbortSignal, ownModel?: string): Promise<void> {
  // The address may name a language as the command does: `grn` or `Guaraní` for `gn`.
  for (const side of ["from", "to"] as const)
    preferences[side] = await pool.codeOf(preferences[side]);
  if (signal.aborted) return pool.close();
  session.pool?.close();
  Object.assign(session, { pool, ownModel, detected: undefined });
  pool.onGpuFailure = (details) => notify("gpu", { text: t("gpuFailed"), details });
  announce("model");
}

function showProgress(done: number, total: number): void {
  const figures = { done: megabytes(done), total: megabytes(total) };
  const isLocal = wasReady || isEmbedded(assets().cpu);
  const progress = t(isLocal ? "loading" : "downloading", figures);
  const isUsable = !isLocal && session.pool?.members;
  byId("download-text", "label").textContent = isUsable ? t("loadingMore", { progress }) : progress;
  Object.assign(byId("download-progress", "progress"), { max: total, value: done });
  byId("download").hidden = false;
}

async function loadShipped(signal: AbortSignal): Promise<void> {
  const pieces = assets().model;
  const total = pieces.reduce((sum, piece) => sum + piece.size, 0);
  showProgress(0, total);
  const runtime = await startRuntime();
  const coming: Promise<Blob>[] = [];
  let file = new Blob();
  let pool: Pool | undefined;
  for (const index of pieces.keys()) {
    for (const piece of pieces.slice(coming.length, index + PIECES_AT_ONCE)) {
      const blob = read(piece);
      // Its failure is thrown when its turn comes.
      blob.catch(() => {});
      coming.push(blob);
    }
    file = new Blob([file, (await coming[index]) ?? ""]);
    const before = pool?.members ?? 0;
    if (pool) await pool.receive(file);
    else pool = await Pool.open(runtime, file, total);
    if (pool && pool !== session.pool) await adopt(pool, signal);
    if (signal.aborted) return;
    showProgress(file.size, total);
    if (pool && pool.members > before) announce("members");
  }
}

async function loadOwn(file: File, signal: AbortSignal): Promise<void> {
  const pool = await Pool.openWhole(await startRuntime(), file);
  await adopt(pool, signal, file.name);
}

let current = new AbortController();

/** Runs one way of loading, in place of any that is under way, and then gets ready for offline use. */
async function replaceLoading(load: (signal: AbortSignal) => Promise<void>): Promise<void> {
  current.abort();
  current = new AbortController();
  const { signal } = current;
  const finish = () => {
    if (signal.aborted) return;
    session.loading = false;
    byId("download").hidden = true;
    announce("members");
  };
  session.loading = true;
  window.ononline = null;
  dismiss("model");
  showOffline("preparing");
  try {
    await load(signal).finally(finish);
    if (!signal.aborted) await prepareOffline(loadModel);
  } catch (error) {
    if (signal.aborted) return;
    const notice = { ...explain(error), actions: [{ label: t("retry"), run: loadModel }] };
    if (error instanceof DownloadError && wasReady) notice.text = t("evicted");
    notify("model", notice);
    window.ononline = loadModel;
  }
}

export function loadModel(): Promise<void> {
  return replaceLoading(async (signal) => {
    const own = await recall<File>(OWN_MODEL);
    try {
      if (own) return await loadOwn(own, signal);
    } catch (error) {
      if (error instanceof DownloadError) throw error;
      notify("own-model", { text: t("ownModelLost") });
    }
    await loadShipped(signal).catch(async (error) => {
      // The pieces were right when they arrived, so the disk has spoiled one since.
      if (failureOf(error).kind === "model-damaged") await discard(assets().model);
      throw error;
    });
  });
}

/** A file that is refused changes nothing: the present model stays in use. */
export async function openOwnModel(chosen: File): Promise<void> {
  const { name } = chosen;
  if (chosen.size > MAX_MODEL_MB * 1e6) {
    const message = `it has ${chosen.size} bytes`;
    throw errorOf({ kind: "over-limit", file: name, limit: MAX_MODEL_MB, message });
  }
  // A copy, because the original may be on a USB stick that is about to be pulled out.
  const file = new File([await chosen.arrayBuffer()], name);
  const pool = await Pool.openWhole(await startRuntime(), file).catch((error) => {
    throw Object.assign(error, { file: name });
  });
  const unsaved = await remember(OWN_MODEL, file).then(
    () => "",
    () => t("dataUnsaved"),
  );
  const text = `${t("modelOpened", { name })} ${unsaved}`.trim();
  notify("own-model", { text, kind: unsaved ? "warning" : "news" });
  await replaceLoading((signal) => adopt(pool, signal, name));
}

export async function forgetOwnModel(): Promise<void> {
  await forget(OWN_MODEL);
  dismiss("own-model");
  await loadModel();
}
