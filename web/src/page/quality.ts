// Says how far a direction, a sentence or a word can be trusted.

import type { Direction, Draft, Quality, Range } from "../engine/types.ts";
import { byId } from "./dom.ts";
import { direction, nameOf, onChange, routeOf } from "./session.ts";
import { t } from "./strings/index.ts";
import thresholds from "./thresholds.json" with { type: "json" };

/** A direction must beat its controls by this much chrF to count as translating at all. */
const LEAST_LEAD = 2;
/** The chrF at which "rough", "fair" and "good" begin. */
const GRADES = [25, 40, 55];
const FAIR = 3;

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

export interface Doubts {
  isUnsure(draft: Draft): boolean;
  words(draft: Draft): Range[];
}

/**
 * What to mark: nothing, unless the model's card found that the direction translates at all and
 * that confidence predicts its quality. benches/marks.py measures the thresholds.
 */
export function doubtsIn(wanted: Direction): Doubts {
  const quality = routeOf(wanted)?.quality;
  const grade = quality?.confidenceIsTelling ? gradeOf(quality) : 0;
  if (grade === 0) return { isUnsure: () => false, words: () => [] };
  // A better direction is surer of everything, its mistakes too.
  const least = grade >= FAIR ? thresholds.sentenceInFairDirection : thresholds.sentence;
  return {
    isUnsure: ({ confidence }) => confidence < least,
    words: ({ words }) =>
      words.filter(({ confidence }) => confidence < thresholds.word).map(({ output }) => output),
  };
}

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
