"""Our `compact` model in PyTorch: the matrices and inputs of core/src/model."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from .layers import (
    END,
    PADDING,
    VOCABULARY,
    Cache,
    Layer,
    Peer,
    byte_codes,
    linear,
    padded,
    sinusoids,
    through,
)

POSITIONS = 512
CONTEXT = 2
FIRST_POSITION = PADDING + 1
FROM, TO = FIRST_POSITION + POSITIONS, FIRST_POSITION + POSITIONS + 1


@dataclass
class Shape:
    """As in a model file."""

    patch: int
    code_width: int
    width: int
    heads: int
    feed_forward: int
    encoder_layers: int
    decoder_layers: int
    byte_window: int
    byte_width: int
    byte_feed_forward: int
    byte_layers: int
    byte_attention_layers: int


def last_bytes(text: bytes, count: int) -> list[int]:
    return [*text[: -count - 1 : -1], *[END] * count][:count]


class Compact(Peer):
    codes: Tensor

    def __init__(self, shape: Shape, dropout: float) -> None:
        super().__init__()
        if shape.byte_width != shape.width:
            raise ValueError("this peer needs byte_width to equal width")
        self.shape, self.slots = shape, 2 + CONTEXT + shape.patch
        # A patch is complete at a space, or when it is full.
        self.complete = re.compile(rb"[^ ]{0,%d} |[^ ]{%d}" % (shape.patch - 1, shape.patch))
        width, code_width = shape.width, shape.code_width
        places = 2**0.5 * sinusoids(POSITIONS, code_width, period=1000.0)
        tags = torch.randn(2, code_width).sign()
        self.register_buffer("codes", torch.cat([byte_codes(code_width), places, tags]))

        def stack(count: int, hidden: int, own: bool, reading: int) -> nn.ModuleList:
            sizes = (width, hidden, shape.heads, dropout)
            layers = (Layer(*sizes, own=own, source=count - n <= reading) for n in range(count))
            return nn.ModuleList(layers)

        self.source_input = linear(self.slots * code_width, width)
        self.encoder = stack(shape.encoder_layers, shape.feed_forward, True, 0)
        self.patch_input = linear(self.slots * code_width, width)
        self.decoder = stack(shape.decoder_layers, shape.feed_forward, True, shape.decoder_layers)
        self.spread = linear(width, shape.patch * width)
        self.byte_input = linear((1 + shape.byte_window) * code_width, width)
        self.speller = stack(
            shape.byte_layers, shape.byte_feed_forward, False, shape.byte_attention_layers
        )
        self.output = linear(width, VOCABULARY, gain=0.1)

    def patch_bounds(self, text: bytes) -> list[int]:
        """0, and where each complete patch ends."""
        return [0, *(found.end() for found in self.complete.finditer(text))]

    def row(self, language: int, position: int, rest: Sequence[int]) -> list[int]:
        ids = [language, FIRST_POSITION + min(position, POSITIONS - 1), *rest]
        return ids + [PADDING] * (self.slots - len(ids))

    def patch_rows(self, language: int, text: bytes, bounds: Sequence[int]) -> list[list[int]]:
        return [
            self.row(language, position, last_bytes(text[:start], CONTEXT) + list(text[start:end]))
            for position, (start, end) in enumerate(itertools.pairwise(bounds))
        ]

    def source_ids(self, text: bytes) -> list[list[int]]:
        rows = self.patch_rows(FROM, text, sorted({*self.patch_bounds(text), len(text)}))
        return [*rows, self.row(FROM, len(rows), [TO, PADDING, END])]

    def patch_ids(self, text: bytes) -> list[list[int]]:
        return self.patch_rows(TO, text, [0, *self.patch_bounds(text)])

    def places(self, text: bytes) -> list[int]:
        """For each token to predict: its decoder row times `patch`, plus its place in the patch."""
        bounds = [*self.patch_bounds(text), len(text) + 1]
        sizes = (end - start for start, end in itertools.pairwise(bounds))
        return [row * self.shape.patch + n for row, size in enumerate(sizes) for n in range(size)]

    def byte_ids(self, written: bytes) -> list[int]:
        return [TO, *last_bytes(written, self.shape.byte_window)]

    def collate(self, sources: Sequence[bytes], targets: Sequence[bytes]) -> list[Tensor]:
        return [
            padded([self.source_ids(text) for text in sources]),
            padded([self.patch_ids(text) for text in targets]),
            padded([[self.byte_ids(text[:n]) for n in range(len(text) + 1)] for text in targets]),
            padded([self.places(text) for text in targets], 0),
        ]

    def lookup(self, ids: Tensor) -> Tensor:
        return functional.embedding(ids, self.codes).flatten(2)

    def encode_ids(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        mask = ids[:, None, None, :, 0] != PADDING
        return through(self.encoder, self.source_input(self.lookup(ids)), None, mask), mask

    def decode(
        self, source: tuple[Tensor, Tensor], patches: Tensor, windows: Tensor, places: Tensor
    ) -> Tensor:
        decoded = through(self.decoder, self.patch_input(self.lookup(patches)), *source)
        plans = self.spread(decoded).view(-1, self.shape.width)  # [batch * rows * patch, width]
        firsts = torch.arange(0, len(plans), len(plans) // len(places), device=places.device)
        planned = plans.index_select(0, (firsts[:, None] + places).flatten())
        stream = planned.unflatten(0, places.shape) + self.byte_input(self.lookup(windows))
        return self.output(through(self.speller, stream, *source))

    def forward(self, source: Tensor, patches: Tensor, windows: Tensor, places: Tensor) -> Tensor:
        return self.decode(self.encode_ids(source), patches, windows, places)

    def encode(self, sources: Sequence[bytes]) -> tuple[Tensor, Tensor]:
        ids = padded([self.source_ids(text) for text in sources])
        return self.encode_ids(ids.to(self.device()))

    def next_logits(
        self, source: tuple[Tensor, Tensor], written: Sequence[bytes], cache: Cache
    ) -> Tensor:
        # Decoding is not timed, so the patches are simply decoded again.
        inputs = [
            padded([self.patch_ids(text) for text in written]),
            padded([[self.byte_ids(text)] for text in written]),
            padded([self.places(text)[-1:] for text in written]),
        ]
        return self.decode(source, *(ids.to(self.device()) for ids in inputs))[:, 0]

    def useful_flops(self, source: bytes, target: bytes) -> int:
        """In the matrix products of one pair, forward and backward. Attention is left out."""
        source_rows, patch_rows = len(self.source_ids(source)), len(self.patch_ids(target))
        total = 0
        for name, matrix in self.named_parameters():
            if name.startswith(("source_input", "encoder")) or ".source.memory" in name:
                rows = source_rows
            elif name.startswith(("patch_input", "decoder", "spread")):
                rows = patch_rows
            else:
                rows = len(target) + 1
            # The fixed codes need no gradient, which saves one product of three.
            total += (4 if "_input" in name else 6) * rows * matrix.numel()
        return total
