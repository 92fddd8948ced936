"""How well the page's marks predict errors, on the dev sets that a model's card names.

    python benches/marks.py --corpora corpora

A word counts as missing if the reference lacks it, whatever its case, accents and punctuation.
That includes right words that the reference happens not to use.
"""

import argparse
import json
import statistics
import tempfile
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import BENCHES, figure, lines_of, print_table, read_pairs, run, write_lines

THRESHOLDS = json.loads((BENCHES.parent / "web/src/page/thresholds.json").read_text())
FAIR_CHRF = 40


@dataclass
class Word:
    confidence: float
    disagreement: float
    letters: int
    is_missing: bool


@dataclass
class Line:
    words: list[Word]
    confidence: float
    chrf: float


def bare(word: str) -> str:
    """Wixarika writes a vowel as `+`."""
    return "".join(c for c in unicodedata.normalize("NFD", word.lower()) if c.isalnum() or c == "+")


def judge(translation: Any, reference: str, chrf: float) -> Line:
    text, expected = translation["text"].encode(), {bare(word) for word in reference.split()}
    words = []
    for word in (word for sentence in translation["sentences"] for word in sentence["words"]):
        if letters := bare(text[word["output"]["start"] : word["output"]["end"]].decode()):
            is_missing = letters not in expected
            words.append(Word(word["confidence"], word["disagreement"], len(letters), is_missing))
    confidences = [sentence["confidence"] for sentence in translation["sentences"]]
    return Line(words, min(confidences, default=1), chrf)


def translate(options: argparse.Namespace, direction: Any, folder: Path) -> list[Line]:
    source, target = direction["from"], direction["to"]
    pairs = read_pairs(str(options.corpora / direction["dev"]), source, target)
    sources, references = zip(*pairs[options.first :: options.every], strict=True)
    arguments = ["--model", options.model, "--from", source, "--to", target, "--json"]
    output = run(options.byteglot, "translate", *arguments, write_lines(folder / "in.txt", sources))
    translations = [json.loads(line) for line in lines_of(output.output)]
    files = [
        write_lines(folder / "references.txt", references),
        write_lines(folder / "out.txt", [translation["text"] for translation in translations]),
    ]
    scores = run(options.byteglot, "score", "--sentences", "--json", "--reference", *files)
    chrfs = [sentence["chrf"] for sentence in json.loads(scores.output)["sentences"]]
    lines = [judge(*each) for each in zip(translations, references, chrfs, strict=True)]
    return [line for line in lines if line.words]


def ranks(values: Sequence[float]) -> list[float]:
    """From 0 to 1. Equal values share a rank."""
    order = sorted(values)
    return [(bisect_left(order, v) + bisect_right(order, v)) / (2 * len(order)) for v in values]


def area_under_curve(doubts: Sequence[float], words: Sequence[Word]) -> float:
    """The chance that a missing word is doubted more than a word that the reference has."""
    ranked = list(zip(ranks(doubts), words, strict=True))
    missing = statistics.mean(rank for rank, word in ranked if word.is_missing)
    return 0.5 + missing - statistics.mean(rank for rank, word in ranked if not word.is_missing)


def split(values: Sequence[float], marks: Sequence[bool], decimals: int) -> list[str]:
    """The percentage that is marked, and the mean value of the marked and of the others."""
    sides = [[v for v, mark in zip(values, marks, strict=True) if mark == side] for side in (1, 0)]
    means = [figure(statistics.mean(side) if side else None, decimals) for side in sides]
    return [figure(100 * statistics.mean(marks)), *means]


def row(direction: Any, lines: Sequence[Line]) -> list[str]:
    words = [word for line in lines for word in line.words]
    is_marked = [word.confidence < THRESHOLDS["word"] for word in words]
    predictors: list[list[float]] = [
        [-word.confidence for word in words],
        [word.disagreement for word in words],
        [word.letters for word in words],
    ]
    chrfs = [line.chrf for line in lines]
    marked_shares = [
        statistics.mean(word.confidence < THRESHOLDS["word"] for word in line.words)
        for line in lines
    ]
    least = THRESHOLDS["sentenceInFairDirection" if direction["chrf"] >= FAIR_CHRF else "sentence"]
    return [
        f"{direction['from']} → {direction['to']}",
        *split([100 * word.is_missing for word in words], is_marked, 0),
        *(figure(area_under_curve(doubts, words), 2) for doubts in predictors),
        figure(statistics.correlation(ranks(marked_shares), ranks(chrfs)), 2),
        *split(chrfs, [line.confidence < least for line in lines], 1),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--byteglot", type=Path, default=BENCHES.parent / "target/release/byteglot")
    parser.add_argument("--model", type=Path, default=BENCHES.parent / "models/default.byteglot")
    parser.add_argument("--corpora", type=Path, required=True, help="the folder of the dev sets")
    parser.add_argument("--every", type=int, default=2, help="take one line in this many")
    parser.add_argument("--first", type=int, default=0, help="starting here, counted from 0")
    options = parser.parse_args()
    card = json.loads(run(options.byteglot, "info", options.model, "--json").output)["card"]
    directions = {(each["from"], each["to"], each["dev"]): each for each in card["scores"]}
    with tempfile.TemporaryDirectory() as folder:
        rows = [row(each, translate(options, each, Path(folder))) for each in directions.values()]
    words = ["Words marked, %", "Missing, % of marked", "% of others"]
    areas = ["AUC of probability", "of disagreement", "of length"]
    sentences = ["Marked share against chrF", "Lines marked, %", "chrF of marked", "of others"]
    print_table(["Direction", *words, *areas, *sentences], rows)


if __name__ == "__main__":
    main()
