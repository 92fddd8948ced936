"""Trains one PyTorch peer for a fixed time, translates greedily, and prints the result as JSON."""

import itertools
import json
import random
import statistics
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from harness import read_pairs

from .compact import Compact, Shape
from .layers import END, PADDING, Cache, Peer, padded
from .muon import Muon
from .standard import Paper, Strided

DTYPES = {"f32": torch.float32, "bf16": torch.bfloat16}
MAX_PAIR_BYTES = 800
WEIGHT_DECAY = 0.05
WARM_UP, DECAY = 0.05, 0.5
"""Shares of the run's time, at its start and its end."""

Pair = tuple[bytes, bytes]


@dataclass
class Job:
    model: str
    shape: dict[str, int]
    """That of `compact`."""
    precision: str
    dropout: float
    rate: float
    batch_bytes: int
    seconds: float
    data: str
    languages: list[str]
    sources: list[str]
    threads: int
    device: str
    compile: bool


@dataclass
class Batch:
    inputs: list[Tensor]
    answers: Tensor
    tokens: int


def synchronise(device: str) -> None:
    if device != "cpu":
        torch.accelerator.synchronize()


def of_like_length(pairs: Sequence[Pair], batch_bytes: int) -> Iterator[list[Pair]]:
    """Sorting keeps padding to a few percent on the target side and about a tenth on the other."""
    batch: list[Pair] = []
    for pair in sorted(pairs, key=lambda pair: (len(pair[1]) // 4, len(pair[0]))):
        batch.append(pair)
        if len(batch) * (len(pair[1]) + 1) >= batch_bytes:
            yield batch
            batch = []
    if batch:
        yield batch


def collate(model: Peer, pairs: Sequence[Pair]) -> Batch:
    sources, targets = zip(*pairs, strict=True)
    answers = padded([[*text, END] for text in targets]).long().to(model.device())
    inputs = [ids.to(model.device()) for ids in model.collate(sources, targets)]
    return Batch(inputs, answers, sum(len(text) + 1 for text in targets))


def epochs(batches: list[Batch]) -> Iterator[Batch]:
    for _ in itertools.count():
        random.shuffle(batches)
        yield from batches


def train(model: Peer, batches: list[Batch], job: Job) -> float:
    """Returns target bytes a second. The clock starts once the batches are made."""
    dtype = DTYPES[job.precision]
    # The paper's model keeps the paper's optimiser.
    for_muon = {
        name: weights
        for name, weights in model.named_parameters()
        if job.model != "paper" and not name.startswith("output")
    }
    rest = [weights for name, weights in model.named_parameters() if name not in for_muon]
    muon = Muon(for_muon.values(), WEIGHT_DECAY, dtype)
    adam = torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=WEIGHT_DECAY, fused=True)
    forward = torch.compile(model, dynamic=True) if job.compile else model

    def find_gradients(batch: Batch) -> None:
        model.zero_grad()
        with torch.autocast(job.device, dtype=torch.bfloat16, enabled=dtype == torch.bfloat16):
            logits = forward(*batch.inputs).flatten(0, 1)
        answers = batch.answers.flatten()
        functional.cross_entropy(logits.float(), answers, ignore_index=PADDING).backward()

    # Compiling, and choosing kernels, are not held against the peer.
    for batch in itertools.islice(epochs(batches), 3):
        find_gradients(batch)
    synchronise(job.device)
    start, tokens = time.perf_counter(), 0
    for batch in epochs(batches):
        progress = (time.perf_counter() - start) / job.seconds
        if progress >= 1:
            break
        rate = job.rate * min(progress / WARM_UP, 1, (1 - progress) / DECAY)
        find_gradients(batch)
        if not for_muon:
            torch.nn.utils.clip_grad_norm_(rest, 1.0)
        adam.param_groups[0]["lr"] = rate
        adam.step()
        muon.step(rate)
        tokens += batch.tokens
    synchronise(job.device)
    return tokens / (time.perf_counter() - start)


@torch.inference_mode()
def translate(model: Peer, sources: Sequence[bytes]) -> list[str]:
    source = model.eval().encode(sources)
    written, cache = [b""] * len(sources), Cache()
    finished: dict[int, bytes] = {}
    while len(finished) < len(sources):
        for index, token in enumerate(
            model.next_logits(source, written, cache).argmax(-1).tolist()
        ):
            if token == END or len(written[index]) > 2 * len(sources[index]) + 20:
                finished.setdefault(index, written[index])
            written[index] += bytes([token % END])
    texts = (finished[index].decode(errors="ignore") for index in range(len(sources)))
    return [" ".join(text.split()) for text in texts]


def main(job: Job) -> None:
    random.seed(1)
    torch.manual_seed(1)
    torch.set_num_threads(job.threads)
    torch.set_flush_denormal(True)
    distinct = dict.fromkeys(read_pairs(job.data, *job.languages))
    pairs = [(source.encode(), target.encode()) for source, target in distinct]
    pairs = [pair for pair in pairs if max(map(len, pair)) <= MAX_PAIR_BYTES]
    model: Peer
    if job.model == "compact":
        model = Compact(Shape(**job.shape), job.dropout)
    else:
        model = Paper(job.dropout) if job.model == "paper" else Strided(job.dropout)
    model.to(job.device)
    batches = [collate(model, batch) for batch in of_like_length(pairs, job.batch_bytes)]
    speed = train(model, batches, job)

    sources = sorted({text.encode() for text in job.sources}, key=len)
    translations: dict[bytes, str] = {}
    for first in range(0, len(sources), 32):
        some = sources[first : first + 32]
        translations.update(zip(some, translate(model, some), strict=True))
    flops_per_byte = None
    if isinstance(model, Compact):
        sample = random.sample(pairs, min(1000, len(pairs)))
        flops = statistics.mean(model.useful_flops(*pair) for pair in sample)
        flops_per_byte = flops / statistics.mean(len(target) + 1 for _, target in sample)
    result = {
        "parameters": sum(weights.numel() for weights in model.parameters()),
        "bytes_per_second": speed,
        "flops_per_byte": flops_per_byte,
        "translations": [translations[text.encode()] for text in job.sources],
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main(Job(**json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))))
