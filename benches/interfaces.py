"""Times whole programs that translate the same text: the command, the crate and the npm package.

    cargo xtask dist && cargo build --release -p byteglot-core --example translate
    python benches/interfaces.py --dev corpora/americasnlp2021/aym-es/dev --from aym --to es

Each translates one line, a tenth of `--lines`, and all of them, with default settings. Start-up is
included. The glossary has invented words, so it changes no translation.
"""

import itertools
import json
import tarfile
import tempfile
from pathlib import Path

import harness
from harness import BENCHES, figure

ROOT = BENCHES.parent
GLOSSARY_TERMS = 50_000

NODE_PROGRAM = """
import { readFileSync } from "node:fs";
import { Translator } from "./package/node.js";
const [from, to, terms] = process.argv.slice(2);
const glossary = terms && JSON.parse(readFileSync(terms, "utf8"));
const translator = await Translator.load();
console.log((await translator.translate(readFileSync(0, "utf8"), { from, to, glossary })).text);
"""


def write_glossaries(folder: Path, languages: list[str]) -> tuple[Path, Path]:
    spellings = itertools.product("bdfgjxz", repeat=6)
    words = ["".join(letters) for letters in itertools.islice(spellings, GLOSSARY_TERMS)]
    rows = ["\t".join(languages), *(f"{word}\t{word[::-1]}" for word in words)]
    terms = json.dumps([{"source": word, "target": word[::-1]} for word in words])
    table = harness.write_lines(folder / "terms.tsv", rows)
    return table, harness.write_lines(folder / "terms.json", [terms])


def main() -> None:
    parser = harness.parser(__doc__)
    add = parser.add_argument
    add("--example", type=Path, default=ROOT / "target/release/examples/translate")
    add("--package", type=Path, default=max(ROOT.glob("dist/*.tgz"), default=None))
    options = parser.parse_args()
    lines = list(harness.distinct_pairs(options))
    sizes = [1, len(lines) // 10, len(lines)]
    languages = [options.source, options.target]

    with tempfile.TemporaryDirectory() as name, tarfile.open(options.package) as archive:
        folder = Path(name)
        archive.extractall(folder, filter="data")
        script = harness.write_lines(folder / "main.mjs", [NODE_PROGRAM])
        table, terms = write_glossaries(folder, languages)
        command = [options.byteglot, "translate", "--from", options.source, "--to", options.target]
        node = f"Node {harness.run('node', '--version').output.strip()}"
        programs = {
            "The command": command,
            "The command, with a glossary": [*command, "--glossary", table],
            "The crate": [options.example, ROOT / "models/default.byteglot", *languages],
            node: ["node", script, *languages],
            f"{node}, with a glossary": ["node", script, *languages, terms],
        }
        texts = [harness.write_lines(folder / f"{size}.txt", lines[:size]) for size in sizes]
        # The first run only brings the program's files into memory.
        runs = {
            title: [harness.run(*program, given=text) for text in [texts[0], *texts]][1:]
            for title, program in programs.items()
        }

    rows = []
    for title, own in runs.items():
        ratio = figure(own[-1].seconds / runs["The command"][-1].seconds, 1, "×")
        seconds = [figure(run.seconds, 2) for run in own]
        rows.append([title, *seconds, ratio, figure(own[-1].peak_megabytes)])
    print(f"{harness.machine()}; {sum(len(line.split()) for line in lines)} words.")
    headings = [f"Lines: {size}" for size in sizes]
    harness.print_table(["Seconds", *headings, "Time", "Peak MB"], rows)


if __name__ == "__main__":
    main()
