"""Times `translate` on each kind of document, beside the same paragraphs as plain text.

    python benches/documents.py --dev corpora/en-es/dev-news --from en --to es --lines 200

The smallest size has each line once, and so times the model. The larger ones repeat the lines,
which the cache then serves, and so time reading and writing the format. Where a format has styles,
every tenth paragraph has a bold word.
"""

import csv
import io
import itertools
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from xml.sax.saxutils import escape

import harness
from harness import figure

Writer = Callable[[list[str], str], str]
"""From paragraphs and their language to a file's text, or the main part of an archive."""

ARCHIVE_PARTS = {"docx": "word/document.xml", "odt": "content.xml"}


def styled(lines: list[str], bold: str, plain: str = "{}") -> Iterator[str]:
    for index, line in enumerate(map(escape, lines)):
        first, _, rest = line.partition(" ")
        yield plain.format(line) if index % 10 else bold.format(first) + plain.format(f" {rest}")


def each(template: str, texts: Iterator[str]) -> str:
    return "".join(template.format(text, n=n) for n, text in enumerate(texts, 1))


def docx(lines: list[str], _: str) -> str:
    text = '<w:t xml:space="preserve">{}</w:t></w:r>'
    runs = styled(lines, f"<w:r><w:rPr><w:b/></w:rPr>{text}", f"<w:r>{text}")
    return f"<w:document><w:body>{each('<w:p>{}</w:p>', runs)}</w:body></w:document>"


def odt(lines: list[str], _: str) -> str:
    runs = styled(lines, '<text:span text:style-name="T1">{}</text:span>')
    body = f"<office:body><office:text>{each('<text:p>{}</text:p>', runs)}</office:text>"
    return f"<office:document-content>{body}</office:body></office:document-content>"


def table(lines: list[str], language: str) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([("number", language), *enumerate(lines)])
    return text.getvalue()


def flex(lines: list[str], language: str) -> str:
    phrase = f'<phrase><item type="txt" lang="{language}">{{}}</item></phrase>'
    body = each(f"<paragraph><phrases>{phrase}</phrases></paragraph>\n", map(escape, lines))
    text = f"<interlinear-text><paragraphs>{body}</paragraphs></interlinear-text>"
    return f"<document>{text}</document>"


def elan(lines: list[str], language: str) -> str:
    slots = each('<TIME_SLOT TIME_SLOT_ID="t{n}" TIME_VALUE="{n}"/>\n', iter(lines))
    place = 'ANNOTATION_ID="a{n}" TIME_SLOT_REF1="t{n}" TIME_SLOT_REF2="t{n}"'
    value = "<ANNOTATION_VALUE>{}</ANNOTATION_VALUE>"
    one = f"<ANNOTATION><ALIGNABLE_ANNOTATION {place}>{value}</ALIGNABLE_ANNOTATION></ANNOTATION>\n"
    tier = f'<TIER TIER_ID="{language}">{each(one, map(escape, lines))}</TIER>'
    return f"<ANNOTATION_DOCUMENT><TIME_ORDER>{slots}</TIME_ORDER>{tier}</ANNOTATION_DOCUMENT>"


WRITERS: dict[str, Writer] = {
    "txt": lambda lines, _: each("{}\n", iter(lines)),
    "docx": docx,
    "odt": odt,
    "html": lambda lines, _: each("<p>{}</p>\n", styled(lines, "<b>{}</b>")),
    "md": lambda lines, _: each("{}\n\n", styled(lines, "**{}**")),
    "srt": lambda lines, _: each(
        "{n}\n00:00:01,000 --> 00:00:02,000\n{}\n\n", styled(lines, "<b>{}</b>")
    ),
    "csv": table,
    "usfm": lambda lines, _: "\\id RUT\n" + each("\\p\n\\v {n} {}\n", styled(lines, r"\bd {}\bd*")),
    "flextext": flex,
    "eaf": elan,
}


def save(path: Path, text: str) -> None:
    if part := ARCHIVE_PARTS.get(path.suffix[1:]):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(part, text)
    else:
        path.write_text(text, encoding="utf-8", newline="")


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    options = parser.parse_args()
    lines = list(harness.distinct_pairs(options))
    sizes = [len(lines), *options.sizes]
    direction = ["--from", options.source, "--to", options.target]
    rows = []
    plain: dict[int, float] = {}
    with tempfile.TemporaryDirectory() as folder:
        for ending, writer in WRITERS.items():
            row = [ending]
            for size in sizes:
                path = Path(folder, f"in.{ending}")
                paragraphs = list(itertools.islice(itertools.cycle(lines), size))
                save(path, writer(paragraphs, options.source))
                out = path.with_stem("out")
                run = harness.run(options.byteglot, "translate", path, *direction, "--out", out)
                plain.setdefault(size, run.seconds)
                row += [figure(run.seconds, 1), figure(run.seconds / plain[size], 1, "×")]
            rows.append([*row, figure(run.peak_megabytes)])
    print(harness.machine())
    headings = [name for size in sizes for name in (f"{size:,} paragraphs: seconds", "Time")]
    harness.print_table(["Format", *headings, "Peak MB"], rows)


if __name__ == "__main__":
    main()
