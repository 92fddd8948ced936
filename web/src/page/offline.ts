// Gets the page's files, keeps them for use with no network, and says how that stands.

import {
  type Asset,
  type Assets,
  isEmbedded,
  load,
  openCache,
  required,
} from "../offline/assets.ts";
import { byId } from "./dom.ts";
import { isStoreFull } from "./failures.ts";
import { dismiss, notify } from "./notices.ts";
import { type Key, t } from "./strings/index.ts";
import { reloadKeepingText } from "./typed-text.ts";

export const assets = (): Assets => {
  parsed ??= JSON.parse(byId("assets", "script").text) as Assets;
  return parsed;
};
let parsed: Assets | undefined;

const workers: ServiceWorkerContainer | undefined = navigator.serviceWorker;
/** The service worker takes over only when everything is stored, so it was all there once. */
export const wasReady = Boolean(workers?.controller);

let storeIsFull = false;

export const read = (asset: Asset) =>
  load(asset, (error) => {
    storeIsFull ||= isStoreFull(error);
  });

export function showOffline(state: "preparing" | "ready" | "impossible"): void {
  const keys: Record<typeof state, Key> = {
    preparing: "offlinePreparing",
    ready: "offlineReady",
    impossible: "offlineImpossible",
  };
  document.body.dataset.offline = state;
  byId("offline", "p").textContent = t(keys[state]);
  if (state === "impossible") byId("persistence", "p").textContent = t("offlineImpossibleWhy");
}

/** Stores what is still missing, and starts the service worker. Call it once the model is in. */
export async function prepareOffline(retry: () => unknown): Promise<void> {
  if (isEmbedded(assets().cpu)) {
    byId("persistence", "p").textContent = t("notPersistent");
    return showOffline("ready");
  }
  const cache = workers && (await openCache().catch(() => undefined));
  if (!workers || !cache) return showOffline("impossible");
  dismiss("full");
  for (const asset of required(assets())) {
    if (await cache.match(asset.url)) continue;
    storeIsFull = false;
    await read(asset);
    if (await cache.match(asset.url)) continue;
    if (storeIsFull)
      notify("full", { text: t("storeFull"), actions: [{ label: t("retry"), run: retry }] });
    return showOffline("impossible");
  }

  const known = await workers.getRegistration();
  const isOurs = known?.scope === new URL(".", location.href).href;
  const registration = isOurs ? known : await workers.register("sw.js").catch(() => undefined);
  if (!registration) return showOffline("impossible");
  if (!(await isActive(registration))) throw new Error("the page could not be stored");
  showOffline("ready");
  watchForUpdates(workers, registration);
  void askToPersist();
}

function isActive(registration: ServiceWorkerRegistration): Promise<boolean> {
  const worker = registration.active ?? registration.waiting ?? registration.installing;
  return new Promise((resolve) => {
    const check = () => {
      if (!worker || worker.state === "redundant") resolve(false);
      else if (worker.state === "activated") resolve(true);
    };
    worker?.addEventListener("statechange", check);
    check();
  });
}

async function askToPersist(): Promise<void> {
  const status = byId("persistence", "p");
  // Firefox answers only when the user does.
  status.textContent = t("notPersistent");
  if (await navigator.storage?.persist?.()) status.textContent = t("persistent");
}

function watchForUpdates(
  container: ServiceWorkerContainer,
  registration: ServiceWorkerRegistration,
) {
  const running = registration.active;
  let askedHere = false;
  const offer = (text: string, run: () => void) =>
    notify("update", { text, kind: "news", actions: [{ label: t("reload"), run }] });
  const offerIfWaiting = () => {
    if (!registration.waiting) return;
    offer(t("updateReady"), () => {
      askedHere = true;
      registration.waiting?.postMessage("take over");
    });
  };
  registration.onupdatefound = () => {
    registration.installing?.addEventListener("statechange", offerIfWaiting);
  };
  registration.installing?.addEventListener("statechange", offerIfWaiting);
  offerIfWaiting();
  container.oncontrollerchange = () => {
    if (askedHere) reloadKeepingText();
    else if (container.controller !== running) offer(t("updatedElsewhere"), reloadKeepingText);
  };
  // Fails with no network, which is the usual case.
  registration.update().catch(() => {});
}
