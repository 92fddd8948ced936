"""Times one member of a model beside CTranslate2 int8, and prints a table.

    python benches/inference.py --dev corpora/americasnlp2021/gn-es/dev --from gn --to es

The peer is a standard byte Transformer of width 256, with two decoder layers and about as many
parameters as ours; or, if --model is itself a standard model such as `bmnmt`, the same one. Its
weights are random, and its outputs are forced to the lengths of ours.
Loading the model is not counted on either side.
"""

import argparse
import json
import subprocess
import tempfile
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import harness
from harness import Size, figure, latencies


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder
        dev = harness.distinct_pairs(options)
        self.sources = list(dev)
        self.source_file = harness.write_lines(folder / "sources.txt", self.sources)
        self.references = harness.write_lines(folder / "references.txt", list(dev.values()))
        self.words = sum(len(source.split()) for source in self.sources)

    def command(self, beam: int, members: int, threads: int) -> list[object]:
        options = self.options
        return [
            *[options.byteglot, "translate", "--model", options.model],
            *["--from", options.source, "--to", options.target, "--device", options.device],
            *["--beam", beam, "--members", members, "--threads", threads],
        ]

    def whole_file(self, command: list[object]) -> harness.Finished:
        """The fastest of a few runs, less the time that an empty file takes."""

        def fastest(file: Path) -> harness.Finished:
            runs = (harness.run(*command, file) for _ in range(self.options.repeats))
            return min(runs, key=lambda run: run.seconds)

        finished = fastest(self.source_file)
        finished.seconds -= fastest(harness.write_lines(self.folder / "empty.txt", [])).seconds
        return finished

    def one_by_one(self, command: list[object]) -> list[float]:
        """Each sentence's time from going into the pipe to its translation coming out."""
        arguments, pipe, seconds = [str(part) for part in command], subprocess.PIPE, []
        with subprocess.Popen(arguments, stdin=pipe, stdout=pipe, encoding="utf-8") as process:
            assert process.stdin is not None and process.stdout is not None
            for source in ["Start", *self.sources]:
                start = time.perf_counter()
                print(source, file=process.stdin, flush=True)
                process.stdout.readline()
                seconds.append(time.perf_counter() - start)
        return seconds[1:]

    def peer(self, **job: Any) -> tuple[Any, float | None]:
        device = "cpu" if self.options.device == "cpu" else "cuda"
        job = {"model": str(self.folder / "peer"), "device": device, "threads": 1, **job}
        return harness.run_peer("ctranslate", self.folder, sources=self.sources, **job)

    def compare(self, beam: int, size: Size, members: int) -> list[list[str]]:
        rows: list[tuple[str, list[float], float, float | None, str]] = []
        lengths = []
        ours_file = ours_single = 0.0
        for count, threads in [(1, 1), (members, 1), (members, 2)][: 3 if members > 1 else 1]:
            command = self.command(beam, count, threads)
            finished, singles = self.whole_file(command), self.one_by_one(command)
            translations = harness.lines_of(finished.output)
            if not rows:
                lengths = [len(text.encode()) + 1 for text in translations]
                ours_file, ours_single = finished.seconds, sum(singles)
            chrf = harness.chrf(self.options.byteglot, translations, self.references)
            name = f"byteglot, members: {count}, threads: {threads}"
            rows.append((name, singles, finished.seconds, finished.peak_megabytes, figure(chrf, 1)))
        timed = {}
        for batch in {1, *self.options.batches}:
            runs = [
                self.peer(beam=beam, batch=batch, lengths=lengths)
                for _ in range(self.options.repeats if batch > 1 else 1)
            ]
            timed[batch] = min(runs, key=lambda run: sum(run[0]))
        best = min(timed, key=lambda batch: sum(timed[batch][0]))
        name = f"CTranslate2, {size}, batches of {best}"
        rows.append((name, timed[1][0], sum(timed[best][0]), timed[best][1], ""))
        return [
            [
                *[name, str(beam), *latencies(singles), figure(sum(singles) / ours_single, 2, "×")],
                *[figure(self.words / seconds), figure(seconds / ours_file, 2, "×")],
                *[figure(peak), chrf_text],
            ]
            for name, singles, seconds, peak, chrf_text in rows
        ]


def main() -> None:
    parser = harness.parser(__doc__)
    add = parser.add_argument
    add("--model", default="default", help="a .byteglot file")
    add("--beams", type=int, nargs="+", default=[1, 4])
    add("--batches", type=int, nargs="+", default=[8, 32, 128], help="the peer gets its best")
    add("--repeats", type=int, default=2, help="a file's time is the fastest of this many")
    add("--device", choices=["cpu", "gpu"], default="cpu")
    options = parser.parse_args()

    info = json.loads(harness.run(options.byteglot, "info", options.model, "--json").output)
    size = Size.standard(info["parameters"])
    if "standard" in info["shape"]:
        size = Size(**{key: info["shape"][key] for key in asdict(size)})
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options, Path(folder))
        bench.peer(size=asdict(size))
        rows = [row for beam in options.beams for row in bench.compare(beam, size, info["members"])]
    print(f"{harness.machine()}; {len(bench.sources)} sentences, {bench.words} words.")
    print(f"A member has {info['parameters'] / 1e6:.1f}M parameters. Peers have one thread.")
    single = ["Sentence: median ms", "95th percentile", "Time against one member"]
    whole = ["File: words/s", "Time against one member"]
    harness.print_table(["Engine", "Beam", *single, *whole, "Peak MB", "chrF"], rows)


if __name__ == "__main__":
    main()
