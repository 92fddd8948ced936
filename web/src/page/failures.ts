// Says what went wrong in the interface's language, whatever language the error came in.

import { messageOf } from "../engine/remote.ts";
import type { Failure } from "../engine/types.ts";
import { DownloadError } from "../offline/assets.ts";
import type { Notice } from "./notices.ts";
import { t } from "./strings/index.ts";

export const isStoreFull = (error: unknown) =>
  error instanceof DOMException && error.name === "QuotaExceededError";

export const failureOf = (error: unknown): Partial<Failure> =>
  error instanceof Error ? error : {};

export function explain(error: unknown): Notice {
  if (error instanceof DownloadError) return { kind: "failure", text: t("downloadBroken") };
  if (isStoreFull(error)) return { kind: "failure", text: t("dataUnsaved") };
  const { kind = "other", file, line, limit = 0 } = failureOf(error);
  const cause = t(`failure ${kind}`, { limit });
  const place = file && line ? t("place", { file, line }) : file;
  return { kind: "failure", text: place ? `${place}: ${cause}` : cause, details: messageOf(error) };
}
