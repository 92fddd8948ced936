// Says how far a direction, a sentence or a word can be trusted.

import type { Direction, Draft, Quality, Word } from "../engine/types";
import { byId } from "./dom";
import { direction, nameOf, onChange, routeOf } from "./session";
import { t } from "./strings";

/** A direction must beat its controls by this much chrF to count as translating at all. */
const LEAST_LEAD = 2;
/** The chrF at which "rough", "fair" and "good" begin. */
const GRADES = [25, 40, 55];

const UNSURE_SENTENCE = 0.55;
const DOUBTFUL_WORD = 0.05;
const DISAGREEMENT = 0.6;

const gradeOf = ({ chrf, lead }: Quality) =>
  (lead < LEAST_LEAD ? 0 : 1 + GRADES.filter((least) => chrf >= least).length) as 0 | 1 | 2 | 3 | 4;

/** The quality of each step of a direction, or nothing unless all were measured. */
function stepsOf({ from, to }: Direction): Quality[] {
  const via = routeOf({ from, to })?.via;
  const steps = via
    ? [
        { from, to: via },
        { from: via, to },
      ]
    : [{ from, to }];
  const measured = steps.flatMap((step) => routeOf(step)?.quality ?? []);
  return measured.length === steps.length ? measured : [];
}

/** Marks are shown only where the model's card found that confidence predicts quality. */
export const showsDoubt = (wanted: Direction) =>
  routeOf(wanted)?.quality?.confidenceIsTelling ?? false;

export const isUnsure = (draft: Draft) => draft.confidence < UNSURE_SENTENCE;

export const doubtfulWords = (draft: Draft): Word[] =>
  draft.words.filter((word) => word.confidence < DOUBTFUL_WORD || word.disagreement > DISAGREEMENT);

function show(): void {
  const actual = direction();
  byId("quality").hidden = !actual;
  if (!actual) return;
  const [weakest] = stepsOf(actual).sort((a, b) => gradeOf(a) - gradeOf(b));
  const grade = weakest && gradeOf(weakest);
  const via = routeOf(actual)?.via;
  const figures = weakest
    ? t("qualityFigures", { chrf: Math.round(weakest.chrf), count: weakest.sentences })
    : "";
  const words = t(grade === undefined ? "qualityUnknown" : `quality${grade}`);
  byId("quality-words", "strong").textContent = words;
  byId("quality-figures", "span").textContent = via
    ? t("qualityVia", { language: nameOf(via) })
    : figures;
  [...byId("quality-meter", "span").children].forEach((bar, index) => {
    bar.classList.toggle("lit", index < (grade ?? 0));
  });
}

export const setUpQuality = () => onChange(["direction", "detected"], show);
