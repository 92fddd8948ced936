"""What the benchmarks share: running a process under measurement, and printing a table.

This imports no peer, because a child's peak memory starts from its parent's.
"""

import argparse
import json
import os
import platform
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BENCHES = Path(__file__).resolve().parent


@dataclass
class Finished:
    output: str
    seconds: float
    peak_megabytes: float | None
    """Unknown on Windows."""


@dataclass
class Size:
    """Of a standard byte Transformer."""

    width: int
    heads: int
    feed_forward: int
    encoder_layers: int
    decoder_layers: int

    @staticmethod
    def standard(parameters: int) -> "Size":
        """Width 256 and two decoder layers, with the encoder that comes nearest to `parameters`."""
        sizes = (Size(256, 4, 1024, layers, 2) for layers in range(1, 49))
        return min(sizes, key=lambda size: abs(size.parameters() - parameters))

    def parameters(self) -> int:
        attention, feed_forward = 4 * self.width**2, 2 * self.width * self.feed_forward
        encoder = self.encoder_layers * (attention + feed_forward)
        return encoder + self.decoder_layers * (2 * attention + feed_forward) + 3 * 257 * self.width

    def __str__(self) -> str:
        layers = f"{self.encoder_layers}+{self.decoder_layers}"
        return f"{layers} layers of {self.width} ({self.parameters() / 1e6:.1f}M)"


def run(*command: object, keep_output: bool = True, given: Path = Path(os.devnull)) -> Finished:
    """Runs a command to its end, with `given` as its input. Its standard error passes through."""
    arguments = [str(part) for part in command]
    start, peak = time.perf_counter(), None
    sink = subprocess.PIPE if keep_output else subprocess.DEVNULL
    with (
        given.open("rb") as source,
        subprocess.Popen(arguments, stdin=source, stdout=sink, encoding="utf-8") as process,
    ):
        output = process.stdout.read() if process.stdout else ""
        if sys.platform != "win32":
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    if process.returncode != 0:
        sys.exit(f"error: {' '.join(arguments)} exited with {process.returncode}")
    return Finished(output, time.perf_counter() - start, peak)


def run_peer(module: str, folder: Path, /, **job: Any) -> tuple[Any, float | None]:
    """Gives `job` to a module of peers/ in a process of its own: its answer and peak memory."""
    job_file = folder / "job.json"
    job_file.write_text(json.dumps(job), encoding="utf-8")
    os.environ["PYTHONPATH"] = str(BENCHES)
    finished = run(sys.executable, "-B", "-m", f"peers.{module}", job_file)
    return json.loads(finished.output), finished.peak_megabytes


def bare_parser(description: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    built = BENCHES.parent / "target" / "release" / "byteglot"
    arguments.add_argument("--byteglot", type=Path, default=built, help="the command to measure")
    return arguments


def parser(description: str | None) -> argparse.ArgumentParser:
    """For a benchmark that translates a dev set."""
    arguments = bare_parser(description)
    arguments.add_argument("--from", dest="source", required=True, metavar="LANGUAGE")
    arguments.add_argument("--to", dest="target", required=True, metavar="LANGUAGE")
    arguments.add_argument("--dev", required=True, metavar="PREFIX", help="the text to translate")
    arguments.add_argument("--lines", type=int, default=500, help="how many lines of it")
    return arguments


def read_pairs(prefix: str, source: str, target: str) -> list[tuple[str, str]]:
    """The pairs of PREFIX.source and PREFIX.target that have both sides."""
    paths = [Path(f"{prefix}.{language}") for language in (source, target)]
    sides = [lines_of(path.read_bytes().decode("utf-8-sig")) for path in paths]
    return [(a.strip(), b.strip()) for a, b in zip(*sides, strict=True) if a.strip() and b.strip()]


def distinct_pairs(options: argparse.Namespace) -> dict[str, str]:
    """The dev set's references by source. A repeated sentence would be served from our cache."""
    pairs = dict(read_pairs(options.dev, options.source, options.target))
    return dict(list(pairs.items())[: options.lines])


def lines_of(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n")


def write_lines(path: Path, lines: Sequence[str]) -> Path:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def chrf(byteglot: Path, translations: Sequence[str], references: Path) -> float:
    hypotheses = write_lines(references.with_name("hypotheses.txt"), translations)
    scores = run(byteglot, "score", "--reference", references, hypotheses, "--json")
    return float(json.loads(scores.output)["chrf"])


def machine() -> str:
    details = Path("/proc/cpuinfo")
    lines = details.read_text().splitlines() if details.exists() else []
    names = [line.partition(": ")[2] for line in lines if line.startswith("model name")]
    return f"{names[0] if names else platform.processor()}, {os.cpu_count()} cores"


def figure(value: float | None, decimals: int = 0, unit: str = "") -> str:
    return "" if value is None else f"{value:,.{decimals}f}{unit}"


def latencies(seconds: Sequence[float]) -> list[str]:
    """The median and the 95th percentile, in milliseconds."""
    cuts = statistics.quantiles(seconds, n=20, method="inclusive")
    return [figure(1000 * cuts[9], 1), figure(1000 * cuts[18], 1)]


def print_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Markdown, with names in the first column and figures in the others."""
    rule = ["---"] + ["--:"] * (len(headings) - 1)
    print()
    for cells in [headings, rule, *rows]:
        print("| " + " | ".join(cells) + " |")
