"""Holds an imported checkpoint to `transformers`: ids, logits, greedy output, time and memory.

    python benches/teacher.py facebook/bart-large-cnn
    python benches/teacher.py facebook/nllb-200-distilled-600M --tags eng_Latn spa_Latn

Training takes about 16 bytes of memory for each parameter, and as much of the temporary folder.
Logits are compared by a test, so this also runs `cargo test`.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness import BENCHES, figure, lines_of, machine, print_table, run, run_peer, write_lines

PAIRS = [
    (
        "The river rose overnight, and by morning the only bridge into the village was closed.",
        "A flood has closed the village's only bridge.",
    ),
    (
        "Teachers at the school have written a dictionary, which their pupils use every day.",
        "Pupils learn from a dictionary that their teachers wrote.",
    ),
    (
        "After a long dry summer, farmers in the valley expect a much smaller harvest of maize.",
        "Drought will shrink the harvest, farmers say.",
    ),
    (
        "The clinic opened a second room, so that patients no longer have to wait outside.",
        "Patients can now wait inside the clinic.",
    ),
]
RATE = 1e-5
RECIPE = f"""precision = "f32"
[optimiser]
method = "adam"
variance_momentum = 0.999
weight_decay = 0.0
bf16 = false
[[stage]]
batch_bytes = {sum(len(target) for _, target in PAIRS)}
learning_rate = {RATE}
warmup_steps = 1
final_learning_rate = {RATE}
dropout = 0.0
marked_words = 0.0
"""


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder
        self.model = folder / "imported.byteglot"
        self.source, self.target = options.tags or ["en", "en"]
        self.rows: list[list[str]] = []

    def measure(self, name: str, work: Callable[[], tuple[Any, float | None]]) -> Any:
        def spent() -> float:
            return os.times().children_user + os.times().children_system

        wall, cpu = time.perf_counter(), spent()
        answer, peak = work()
        wall, cpu = time.perf_counter() - wall, spent() - cpu
        self.rows.append([name, figure(wall, 1), figure(cpu, 1), figure(peak)])
        return answer

    def ours(self, task: str, *arguments: object) -> str:
        def work() -> tuple[str, float | None]:
            finished = run(self.options.byteglot, *arguments)
            return finished.output, finished.peak_megabytes

        return str(self.measure(f"{task}: byteglot", work))

    def peer(self, task: str) -> tuple[Any, float | None]:
        job = vars(self.options) | {"byteglot": None, "out": str(self.folder), "task": task}
        return run_peer("pretrained", self.folder, **job, pairs=PAIRS, rate=RATE)

    def convert(self) -> None:
        self.ours("Import", "import", self.options.checkpoint, "--out", self.model)

    def logits(self) -> None:
        self.peer("expect")
        settings = {"FOLDER": str(self.folder), "FROM": self.source, "TO": self.target}
        os.environ.update({f"IMPORTED_{name}": value for name, value in settings.items()})
        test = "test --no-default-features -p byteglot --test command a_published_checkpoint"
        manifest = ["--manifest-path", BENCHES.parent / "Cargo.toml"]
        print(run("cargo", *test.split(), *manifest, "--", "--ignored", "--nocapture").output)

    def translate(self) -> None:
        sources = write_lines(self.folder / "sources.txt", [source for source, _ in PAIRS])
        command = ["translate", sources, "--model", self.model, "--raw", "--beam", 1]
        direction = ["--from", self.source, "--to", self.target]
        ours = lines_of(self.ours("Translate", *command, *direction, *self.device()))
        theirs = self.measure("Translate: transformers", lambda: self.peer("translate"))
        if ours != theirs["lines"]:
            sys.exit(f"error: the greedy output differs:\n{ours}\n{theirs['lines']}")
        print("Greedy output is equal:", *ours, sep="\n  ")
        print(f"transformers took {theirs['seconds']:.1f} s of its time to search.")

    def train(self) -> None:
        # A corpus needs two languages, so BART gets a tag for its summaries.
        target = self.target if self.options.tags else "qaa"
        for side, name in enumerate([self.source, target]):
            write_lines(self.folder / f"pairs.{name}", [pair[side] for pair in PAIRS])
        recipe, out = self.folder / "recipe.toml", self.folder / "trained.byteglot"
        recipe.write_text(RECIPE, encoding="utf-8")
        data = ["--data", self.folder / "pairs", "--from", self.source, "--to", target]
        command = ["train", "--init", self.model, "--recipe", recipe, "--out", out, *data]
        self.ours("Train", *command, "--steps", self.options.steps, *self.device())
        metrics = Path(f"{out}.run", "metrics.jsonl").read_text(encoding="utf-8")
        points = [
            event for event in map(json.loads, lines_of(metrics)) if event["event"] == "train"
        ]
        print("byteglot's bits a byte, by step:", {p["step"]: round(p["loss"], 3) for p in points})
        print(f"byteglot's steps took {points[-1]['seconds']:.1f} s.")
        theirs = self.measure("Train: transformers", lambda: self.peer("train"))
        print("transformers' nats a token:", [round(loss, 3) for loss in theirs["losses"]])
        print(f"transformers' steps took {theirs['seconds']:.1f} s.")

    def device(self) -> list[object]:
        return ["--device", "cpu", "--threads", self.options.threads]


def main() -> None:
    arguments = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    built, tasks = (
        BENCHES.parent / "target" / "release" / "byteglot",
        ["logits", "translate", "train"],
    )
    arguments.add_argument("checkpoint", help="a folder, or a name on the hub")
    arguments.add_argument(
        "--tags", nargs=2, metavar=("FROM", "TO"), help="as transformers has them"
    )
    arguments.add_argument("--byteglot", type=Path, default=built, help="the command to measure")
    arguments.add_argument("--tasks", nargs="*", choices=tasks, default=tasks)
    arguments.add_argument("--steps", type=int, default=5, help="of training")
    arguments.add_argument("--threads", type=int, default=os.cpu_count())
    options = arguments.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options, Path(folder))
        bench.convert()
        for task in options.tasks:
            getattr(bench, task)()
    print(f"\n{options.checkpoint} on {machine()}, with {options.threads} threads")
    print_table(["Whole process", "Wall, s", "CPU, s", "Peak, MB"], bench.rows)


if __name__ == "__main__":
    main()
