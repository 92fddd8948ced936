"""Runs the path from a teacher to a student at a small size, and prints what the teacher added.

    python benches/distillation.py --multi30k corpora/multi30k --out distillation

A subword model of mBART's kind, pretrained on French and Czech into English, stands in for a
downloaded one. German is the new language, with few pairs and more untranslated text. No picture's
caption is in two of those parts. The same command resumes.
"""

import argparse
import json
from pathlib import Path

import harness

PRETRAINED = """
corpus = [
    { path = "old", from = "fr", to = "en", both_ways = false },
    { path = "old", from = "cs", to = "en", both_ways = false },
]
dev_lines = 20
precision = "f32"

[model]
encoder_layers = 3
standard = { subwords = 5000, tags = "first", norm_first = true, activation = "gelu" }

[[stage]]
batch_bytes = 8192
dropout = 0.1
evaluations = 0
"""
# NICT-2's rates and dropout are for a model a hundred times the size.
FINE_TUNED = """
base = "nict"
optimiser.method = "muon"

[every_stage]
learning_rate = 0.002
warmup_steps = 20
dropout = 0.15
encoder_input_dropout = 0.1
decoder_input_dropout = 0.1
evaluations = 0
"""
PARTS = {
    "old": (slice(0, 15_000), ["fr", "cs", "en"]),
    "new": (slice(15_000, 17_000), ["de", "en"]),
    "untranslated": (slice(17_000, None), ["de"]),
}


def main() -> None:
    parser = harness.bare_parser(__doc__)
    parser.add_argument("--multi30k", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--out", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--steps", type=int, default=800, help="of each of the four runs")
    options: argparse.Namespace = parser.parse_args()
    out: Path = options.out
    out.mkdir(parents=True, exist_ok=True)
    for name, (lines, languages) in PARTS.items():
        for language in languages:
            text = (options.multi30k / f"train.{language}").read_text(encoding="utf-8")
            harness.write_lines(out / f"{name}.{language}", harness.lines_of(text)[lines])
    (out / "pretrained.toml").write_text(PRETRAINED, encoding="utf-8")
    (out / "teacher.toml").write_text(FINE_TUNED, encoding="utf-8")

    direction = ["--from", "de", "--to", "en"]
    german = [*direction, "--data", out / "new", "--dev", options.multi30k / "dev"]
    german += ["--monolingual", f"de={out / 'untranslated.de'}"]
    runs: dict[str, list[object]] = {
        "pretrained": [out / "pretrained.toml"],
        "teacher": [out / "teacher.toml", "--init", out / "pretrained.byteglot", *german],
        "student": ["distil", "--teacher", out / "teacher.byteglot", *german],
        "untaught": ["compact", *german],
    }
    rows = []
    for name, arguments in runs.items():
        model = out / f"{name}.byteglot"
        length = ["--steps", options.steps, "--members", 1]
        harness.run(options.byteglot, "train", "--recipe", *arguments, *length, "--out", model)
        if name != "pretrained":
            test = ["--model", model, "--dev", options.multi30k / "test", *direction, "--json"]
            scores = json.loads(harness.run(options.byteglot, "evaluate", *test).output)
            keys = ["chrf", "bleu", "copy_chrf", "wrong_lines_chrf"]
            rows.append([name, *(harness.figure(scores["scores"][0][key], 1) for key in keys)])
    harness.print_table(["Model", "chrF", "BLEU", "Copy", "Wrong lines"], rows)


if __name__ == "__main__":
    main()
