"""Times reading, checking and scoring a corpus, at two sizes that are ten times apart.

    python benches/corpora.py --dev corpora/en-es/train --from en --to es --lines 100000

The larger corpus repeats the pairs, each copy with a word of its own. Readers are set beside
Python's own parsers, and `score` beside sacreBLEU, on a tenth as many lines spelt backwards.
"""

import argparse
import csv
import itertools
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from xml.sax.saxutils import escape

import harness
from harness import figure

Pair = tuple[str, str]

PYTHON_READERS = {
    "csv": "import csv; rows = list(csv.reader(file))",
    "jsonl": "import json; rows = [json.loads(line) for line in file]",
    "tmx": "from xml.etree.ElementTree import parse; rows = parse(file).findall('.//seg')",
}


def repeated(pairs: list[Pair], count: int) -> Iterator[Pair]:
    words = ("", *(f" {letter}o" for letter in "bcdfgjklm"))
    copies = ((a + word, b + word) for word in itertools.cycle(words) for a, b in pairs)
    return itertools.islice(copies, count)


def write(path: Path, pairs: Iterator[Pair], languages: list[str]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            csv.writer(file).writerows(itertools.chain([languages], pairs))
        elif path.suffix == ".jsonl":
            records = (dict(zip(languages, pair, strict=True)) for pair in pairs)
            file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
        else:
            file.write('<tmx version="1.4"><body>\n')
            for pair in pairs:
                sides = zip(languages, map(escape, pair), strict=True)
                units = (f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>' for code, text in sides)
                file.write(f"<tu>{''.join(units)}</tu>\n")
            file.write("</body></tmx>\n")


def cells(*command: object) -> list[str]:
    finished = harness.run(*command, keep_output=False)
    return [figure(finished.seconds, 2), figure(finished.peak_megabytes)]


def measure(options: argparse.Namespace, count: int, folder: Path) -> Iterator[list[str]]:
    pairs = harness.read_pairs(options.dev, options.source, options.target)[-options.lines :]
    direction = ["--from", options.source, "--to", options.target]
    for ending, program in PYTHON_READERS.items():
        path = folder / f"pairs.{ending}"
        write(path, repeated(pairs, count), [options.source, options.target])
        ours = cells(options.byteglot, "data", "export", path, *direction)
        opening = "import sys; file = open(sys.argv[1], encoding='utf-8', newline='')"
        theirs = cells(sys.executable, "-c", f"{opening}; {program}", path)
        yield [f"data export, {ending}", figure(count), *ours, *theirs]
    ours = cells(options.byteglot, "data", "check", folder / "pairs.csv", *direction)
    yield ["data check", figure(count), *ours, "", ""]

    targets = [target for _, target in repeated(pairs, count // 10)]
    references = harness.write_lines(folder / "references.txt", targets)
    drafts = harness.write_lines(folder / "drafts.txt", [text[::-1] for text in targets])
    ours = cells(options.byteglot, "score", "--reference", references, drafts, "--json")
    theirs = cells(
        sys.executable, "-m", "sacrebleu", references, "-i", drafts, "-m", "bleu", "chrf"
    )
    yield ["score", figure(len(targets)), *ours, *theirs]


def main() -> None:
    options = harness.parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        sizes = [options.lines, 10 * options.lines]
        rows = [row for count in sizes for row in measure(options, count, Path(folder))]
    print(harness.machine())
    headings = ["Command", "Pairs", "Seconds", "Peak MB", "Peer: seconds", "Peak MB"]
    harness.print_table(headings, sorted(rows, key=lambda row: row[0]))


if __name__ == "__main__":
    main()
