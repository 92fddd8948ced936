"""Times a standard byte Transformer with random weights in CTranslate2, and prints JSON.

Its outputs are forced to the lengths of ours. In a batch, all take the batch's mean length, which
spares the peer the cost of sentences that end at different steps.
"""

import json
import statistics
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from harness import Size

# The package imports PyTorch for its converters if it can, which is not the engine's memory.
sys.modules["torch"] = None  # type: ignore[assignment]
import ctranslate2

TOKENS = ["<unk>", "<s>", "</s>", *map(str, range(256))]


def build(size: Size, folder: str) -> None:
    random = np.random.default_rng(1)
    layers = (size.encoder_layers, size.decoder_layers)
    spec = ctranslate2.specs.TransformerSpec.from_config(layers, size.heads)
    width = size.width

    def matrix(outputs: int, inputs: int) -> np.ndarray:
        return random.standard_normal((outputs, inputs), dtype=np.float32) * inputs**-0.5

    def fill_norm(norm: Any) -> None:
        norm.gamma, norm.beta = np.ones(width, np.float32), np.zeros(width, np.float32)

    def fill_attention(attention: Any, multiples: Sequence[int]) -> None:
        fill_norm(attention.layer_norm)
        for projection, multiple in zip(attention.linear, multiples, strict=True):
            projection.weight = matrix(multiple * width, width)

    for stack in (spec.encoder, spec.decoder):
        fill_norm(stack.layer_norm)
        for layer in stack.layer:
            fill_attention(layer.self_attention, [3, 1])
            if stack is spec.decoder:
                fill_attention(layer.attention, [1, 2, 1])
            fill_norm(layer.ffn.layer_norm)
            layer.ffn.linear_0.weight = matrix(size.feed_forward, width)
            layer.ffn.linear_1.weight = matrix(width, size.feed_forward)
    for table in (spec.encoder.embeddings[0], spec.decoder.embeddings, spec.decoder.projection):
        table.weight = matrix(len(TOKENS), width)
    spec.register_source_vocabulary(TOKENS)
    spec.register_target_vocabulary(TOKENS)
    spec.validate()
    spec.optimize(quantization="int8")
    Path(folder).mkdir()
    spec.save(folder)


def time_batches(job: dict[str, Any]) -> list[float]:
    """The seconds that each batch takes, with sentences sorted by length."""
    translator = ctranslate2.Translator(
        job["model"], device=job["device"], compute_type="int8", intra_threads=job["threads"]
    )
    sources = [[*map(str, text.encode()), "</s>"] for text in job["sources"]]
    work = sorted(zip(sources, job["lengths"], strict=True), key=lambda item: len(item[0]))

    def seconds(batch: Sequence[tuple[list[str], int]]) -> float:
        length = max(1, round(statistics.mean(length for _, length in batch)))
        start = time.perf_counter()
        results = translator.translate_batch(
            [tokens for tokens, _ in batch],
            beam_size=job["beam"],
            min_decoding_length=length,
            max_decoding_length=length,
        )
        elapsed = time.perf_counter() - start
        assert all(len(result.hypotheses[0]) == length for result in results)
        return elapsed

    seconds(work[:1])
    return [seconds(work[n : n + job["batch"]]) for n in range(0, len(work), job["batch"])]


def main(job: dict[str, Any]) -> None:
    # Building has a process to itself, so that its floats do not count as the engine's memory.
    if "size" in job:
        build(Size(**job["size"]), job["model"])
        print("null")
    else:
        print(json.dumps(time_batches(job)))


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_text(encoding="utf-8")))
