// Messages for the user. Each has a name, and a new one replaces the old one of that name.

import { messageOf } from "../engine/remote";
import { DownloadError } from "../offline/assets";
import { byId, create, iconButton } from "./dom";
import { t } from "./strings";

export interface Notice {
  text: string;
  kind?: "warning" | "failure" | "news";
  action?: { label: string; run(): unknown };
}

export function noticeElement({ text, kind = "warning", action }: Notice): HTMLElement {
  const notice = create("div", { className: `notice ${kind}` }, [create("p", {}, [text])]);
  if (action) notice.append(create("button", { onclick: reporting(action.run) }, [action.label]));
  return notice;
}

export function notify(name: string, notice: Notice): void {
  dismiss(name);
  const element = Object.assign(noticeElement(notice), { id: `notice-${name}` });
  element.append(iconButton("close", t("close"), () => element.remove()));
  byId("notices").append(element);
  if (notice.kind !== "failure") return;
  byId("settings", "dialog").close();
  element.scrollIntoView({ block: "nearest" });
}

export const dismiss = (name: string) => document.getElementById(`notice-${name}`)?.remove();

export const isStoreFull = (error: unknown) =>
  error instanceof DOMException && error.name === "QuotaExceededError";

export function explain(error: unknown): string {
  if (error instanceof DownloadError) return t("downloadBroken");
  return isStoreFull(error) ? t("dataUnsaved") : t("failed", { cause: messageOf(error) });
}

export const report = (error: unknown) =>
  notify("failure", { text: explain(error), kind: "failure" });

/** Wraps what a user's action does, so that a failure is shown and not lost in the console. */
export function reporting<A extends unknown[]>(action: (...args: A) => unknown) {
  return async (...args: A): Promise<void> => {
    dismiss("failure");
    try {
      await action(...args);
    } catch (error) {
      report(error);
    }
  };
}
