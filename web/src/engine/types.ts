// What crosses from the wasm crate. Positions count UTF-16 units, as JavaScript's strings do.

export interface Range {
  start: number;
  end: number;
}

/** A glossary's row. An empty target keeps the source as it is, as for a name. */
export interface Term {
  source: string;
  target: string;
}

export interface Direction {
  from: string;
  to: string;
}

export interface LanguageInfo {
  code: string;
  /** In English. */
  name: string;
  ownName: string | null;
  /** Letters that a Spanish keyboard lacks. */
  keys: string[];
  /** The spellings that it can be written in, if there is a choice. */
  spellings: string[];
}

/** From the model's card. */
export interface Quality {
  chrf: number;
  /** How far `chrf` is above the better of two controls that do not translate at all. */
  lead: number;
  sentences: number;
  /** Whether confidence predicted chrF on those sentences. */
  confidenceIsTelling: boolean;
}

export interface DirectionInfo extends Direction {
  /** The language that it goes through, if the model was not trained on it. */
  via: string | null;
  quality: Quality | null;
}

/** What a model says about itself. */
export interface Card {
  name: string;
  /** What it is and is not fit for. */
  fitness: string;
  /** The terms on which its weights may be used. */
  licence: string;
  sources: { name: string; credit: string; terms: string }[];
}

export interface ModelInfo extends Card {
  languages: LanguageInfo[];
  directions: DirectionInfo[];
  /** Byte positions in the file. Each member starts where the one before it ends. */
  firstMemberStart: number;
  memberEnds: number[];
}

/** core's `Options`. */
export interface SearchOptions extends Direction {
  beam?: number;
  n_best?: number;
  glossary?: Term[];
  spelling?: string;
}

export type Warning =
  { kind: "wrong-language"; likely: string } | { kind: "foreign-script" } | { kind: "unfinished" };

export interface Outline extends Direction {
  via: string | null;
  warnings: Warning[];
  looksWrapped: boolean;
  /** The sentences. What lies between them is copied. */
  ranges: Range[];
}

export interface Certainty {
  /** The members' mean probability, from 0 to 1. */
  confidence: number;
  /** The gap between the most and the least convinced member, from 0 to 1. */
  disagreement: number;
}

export interface Word extends Certainty {
  /** Where it is in its sentence's translation. */
  output: Range;
}

export type Device = "cpu" | "gpu";

/** One sentence's translation. */
export interface Draft extends Certainty {
  text: string;
  origin: Device | "correction" | "corpus";
  words: Word[];
  alternatives: string[];
  /** The model did not finish it within the length allowed. */
  unfinished: boolean;
}

/** What an `Error` from a model or a file carries beside its English message. */
export interface Failure {
  kind:
    | "not-a-model"
    | "model-is-web-page"
    | "model-too-new"
    | "model-cut-short"
    | "model-damaged"
    | "model-has-subwords"
    | "no-direction"
    | "no-detection"
    | "sentence-too-long"
    | "encoding"
    | "malformed"
    | "too-large"
    | "over-limit"
    | "unsupported"
    | "text-not-found"
    | "other";
  message: string;
  file?: string;
  line?: number;
  /** Of `over-limit`, in MB. */
  limit?: number;
  /** The columns, tiers or languages that the file does have, if naming one would help. */
  choices?: { name: string; sample: string }[];
}
