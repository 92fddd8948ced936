// Messages for the user. Each has a name, and a new one replaces the old one of that name.

import { byId, create, iconButton } from "./dom.ts";
import { explain } from "./failures.ts";
import { t } from "./strings/index.ts";

export interface Action {
  label: string;
  run(): unknown;
}

export interface Notice {
  text: string;
  kind?: "warning" | "failure" | "news";
  actions?: Action[];
  /** The cause in technical English, folded away. */
  details?: string;
  /** The id of the element that it goes into, if not the top of the page. */
  within?: string;
}

export function noticeElement({ text, kind = "warning", actions = [], details }: Notice) {
  const button = ({ label, run }: Action) => create("button", { onclick: reporting(run) }, [label]);
  const content = create("div", {}, [create("p", {}, [text]), ...actions.map(button)]);
  if (details) {
    const summary = create("summary", {}, [t("details")]);
    content.append(create("details", {}, [summary, create("p", { lang: "en" }, [details])]));
  }
  return create("div", { className: `notice ${kind}` }, [content]);
}

export function notify(name: string, notice: Notice): void {
  dismiss(name);
  const element = Object.assign(noticeElement(notice), { id: `notice-${name}` });
  element.append(iconButton("close", t("close"), () => element.remove()));
  byId(notice.within ?? "notices").append(element);
  if (notice.kind === "failure") document.querySelector<HTMLDialogElement>("dialog[open]")?.close();
  if (notice.kind === "failure" || notice.within) element.scrollIntoView({ block: "nearest" });
}

export const dismiss = (name: string) => document.getElementById(`notice-${name}`)?.remove();

export const report = (error: unknown) => notify("failure", explain(error));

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
