"""Trains `compact` and its PyTorch peers, one after another, and prints two tables.

    python benches/training.py --data corpora/multi30k/train --dev corpora/multi30k/dev \\
        --from de --to en --minutes 1 2 5

Speed: the identical model in both engines, with the same batches and optimiser.
    On a GPU, add `--device cuda --speed-batch 65536`.
Quality: a whole run for each budget, so that every point has had its full schedule.
"""

import argparse
import itertools
import json
import os
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import harness
from harness import figure

# Each peer's name, learning rate and target bytes in a step. The paper's own 4,000 steps of
# warm-up and batches of 12,000 would leave it untrained after a few minutes.
PEERS = {
    "compact": ("PyTorch, `compact`", 3e-3, 4096),
    "strided": ("PyTorch, strided with Muon", 3e-3, 2500),
    "paper": ("PyTorch, the paper's model", 1e-3, 2500),
}
OURS = "byteglot, `compact`"


@dataclass
class Result:
    parameters: int
    bytes_per_second: float
    peak_megabytes: float | None
    chrf: float | None
    flops_per_byte: float | None = None


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder
        dev = harness.read_pairs(options.dev, options.source, options.target)[: options.lines]
        self.sources = [source for source, _ in dev]
        self.source_file = harness.write_lines(folder / f"dev.{options.source}", self.sources)
        self.references = harness.write_lines(
            folder / f"dev.{options.target}", [target for _, target in dev]
        )
        self.shape: dict[str, int] = {}

    def peer(self, module: str, **job: Any) -> tuple[Any, float | None]:
        hardware = {"threads": self.options.threads, "device": self.options.device}
        return harness.run_peer(module, self.folder, **hardware, **job)

    def ours(self, minutes: float, precision: str, stage: str = "", score: bool = True) -> Result:
        """Its minutes are the whole command's, reading and saving included. A peer's are not."""
        options = self.options
        recipe = self.folder / "recipe.toml"
        bf16 = str(precision == "bf16").lower()
        recipe.write_text(f"[optimiser]\nbf16 = {bf16}\n[[stage]]\nevaluations = 0\n{stage}")
        direction = ["--from", options.source, "--to", options.target]
        device = "cpu" if options.device == "cpu" else "gpu"
        with tempfile.TemporaryDirectory() as run_folder:
            model = Path(run_folder) / "model.byteglot"
            trained = harness.run(
                *[options.byteglot, "train", "--data", options.data, *direction],
                *["--dev", self.folder / "dev", "--recipe", recipe, "--minutes", minutes],
                *["--device", device, "--threads", options.threads, "--out", model],
            )
            metrics = Path(f"{model}.run", "metrics.jsonl").read_text(encoding="utf-8")
            info = json.loads(harness.run(options.byteglot, "info", model, "--json").output)
            translate = ["translate", "--model", model, "--beam", 1, "--raw", *direction]
            chrf = None
            if score:
                translated = harness.run(options.byteglot, *translate, self.source_file)
                chrf = self.chrf(harness.lines_of(translated.output))
        events = map(json.loads, harness.lines_of(metrics))
        # The first report's steps include starting up, as the peer's untimed ones do.
        first, *_, last = [event for event in events if event["event"] == "train"]
        self.shape = info["shape"]
        speed = (last["target_bytes"] - first["target_bytes"]) / (
            last["seconds"] - first["seconds"]
        )
        return Result(info["parameters"], speed, trained.peak_megabytes, chrf)

    def pytorch(
        self, model: str, minutes: float, precision: str, *, score: bool = True, **settings: float
    ) -> Result:
        _, rate, batch_bytes = PEERS[model]
        print(f"PyTorch: {model}, {precision}, {minutes:g} minutes, {settings}", file=sys.stderr)
        result, peak = self.peer(
            "train",
            **{"dropout": 0.0, "rate": rate, "batch_bytes": batch_bytes, **settings},
            model=model,
            shape=self.shape,
            precision=precision,
            seconds=60 * minutes,
            data=self.options.data,
            languages=[self.options.source, self.options.target],
            sources=self.sources if score else [],
            compile=self.options.compile,
        )
        chrf = self.chrf(result["translations"]) if score else None
        speed, flops = result["bytes_per_second"], result["flops_per_byte"]
        return Result(result["parameters"], speed, peak, chrf, flops)

    def chrf(self, translations: list[str]) -> float:
        return harness.chrf(self.options.byteglot, translations, self.references)


def compare_speed(bench: Bench, peaks: dict[str, float]) -> None:
    minutes, rows = bench.options.speed_seconds / 60, []
    for precision, peak in peaks.items():
        for dropout in (0.0, 0.1):
            stage = f"dropout = {dropout}\ndropout_after_epochs = 0\nmarked_words = 0.0\n"
            stage += f"batch_bytes = {bench.options.speed_batch}\n"
            ours = bench.ours(minutes, precision, stage, score=False)
            settings = {"dropout": dropout, "batch_bytes": bench.options.speed_batch}
            peer = bench.pytorch("compact", minutes, precision, score=False, **settings)
            if peer.parameters != ours.parameters or peer.flops_per_byte is None:
                sys.exit("error: peers/compact.py no longer matches the model in core")
            for name, result in (("byteglot", ours), ("PyTorch", peer)):
                useful = result.bytes_per_second * peer.flops_per_byte / 1e9
                rows.append(
                    [
                        f"{name}, {precision}, dropout {dropout:g}",
                        figure(result.bytes_per_second),
                        figure(result.bytes_per_second / peer.bytes_per_second, 2, "×"),
                        figure(useful),
                        figure(100 * useful / peak, 0, "%"),
                        figure(result.peak_megabytes),
                    ]
                )
    headings = ["Target bytes/s", "Of PyTorch", "Useful GFLOP/s", "Of matmul peak", "Peak MB"]
    harness.print_table(["The identical model", *headings], rows)


def minutes_to(goal: float, curve: dict[float, float]) -> str:
    """Interpolates between budgets on a logarithmic scale, and never extrapolates."""
    points = sorted(curve.items())
    if points[0][1] >= goal:
        return f"≤ {points[0][0]:g}"
    for (earlier, below), (later, above) in itertools.pairwise(points):
        if above >= goal:
            return f"{earlier * (later / earlier) ** ((goal - below) / (above - below)):.2f}"
    return f"> {points[-1][0]:g}"


def compare_quality(bench: Bench, precision: str) -> None:
    options = bench.options
    budgets = sorted(options.minutes)
    peer_budgets = sorted(options.peer_minutes or budgets)
    runs = {OURS: [bench.ours(minutes, precision) for minutes in budgets]}
    for model in options.peers:
        name, rate, _ = PEERS[model]
        grid = [
            {"rate": rate * factor, "dropout": dropout}
            for factor in options.rates
            for dropout in options.dropouts
        ]
        runs[name] = [
            max(
                (bench.pytorch(model, minutes, precision, score=True, **tried) for tried in grid),
                key=lambda result: result.chrf or 0.0,
            )
            for minutes in peer_budgets
        ]
    ours = runs[OURS]
    ours_curve = {minutes: run.chrf or 0.0 for minutes, run in zip(budgets, ours, strict=True)}
    rows = []
    for name, results in runs.items():
        last = results[-1]
        sizes = [figure(last.parameters / 1e6, 1, "M"), figure(last.bytes_per_second)]
        curve = zip(budgets if results is ours else peer_budgets, results, strict=True)
        scores = ", ".join(f"{figure(run.chrf, 1)} ({minutes:g})" for minutes, run in curve)
        matched = "" if results is ours else minutes_to(last.chrf or 0.0, ours_curve)
        rows.append([name, *sizes, figure(last.peak_megabytes), scores, matched])
    headings = [f"Greedy, {precision}", "Parameters", "Target bytes/s", "Peak MB"]
    harness.print_table([*headings, "chrF (minutes)", "Our minutes to its last chrF"], rows)


def main() -> None:
    parser = harness.parser(__doc__)
    add = parser.add_argument
    add("--data", required=True, metavar="PREFIX", help="the text to train on")
    add("--minutes", type=float, nargs="*", default=[1, 2, 5], help="budgets; none skips quality")
    add("--peer-minutes", type=float, nargs="+", help="other budgets for the peers")
    add("--speed-seconds", type=float, default=30, help="for each row of speed; 0 skips them")
    add("--speed-batch", type=int, default=4096, help="target bytes in a step, for those rows")
    add("--precisions", nargs="+", choices=["f32", "bf16"], default=["f32", "bf16"])
    add("--peers", nargs="*", choices=PEERS, default=["strided", "paper"])
    add("--rates", type=float, nargs="+", default=[1], help="multiples of a peer's rate to try")
    add("--dropouts", type=float, nargs="+", default=[0.0], help="dropout rates for peers to try")
    add("--compile", action="store_true", help="use torch.compile, without counting its time")
    add("--threads", type=int, default=os.cpu_count())
    add("--device", default="cpu", help="PyTorch's name for it: cpu, cuda or mps")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options, Path(folder))
        peaks, _ = bench.peer("matmul", precisions=options.precisions)
        rates = ", ".join(f"{peak:,.0f} in {precision}" for precision, peak in peaks.items())
        print(f"{harness.machine()}; {options.device}, {options.threads} threads.")
        print(f"Matmul peak in PyTorch, GFLOP/s: {rates}.")
        # Without instructions for it, bf16 is emulated and no one would use it.
        if len(peaks) == 2 and peaks["bf16"] < peaks["f32"]:
            del peaks["bf16"]
        if options.speed_seconds > 0:
            compare_speed(bench, peaks)
        if options.minutes:
            compare_quality(bench, list(peaks)[-1])


if __name__ == "__main__":
    main()
