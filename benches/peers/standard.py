"""Byte Transformers whose decoder runs every layer at every byte."""

from collections.abc import Sequence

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

MAX_POSITIONS = 4096
HEADS = 4
FEED_FORWARD = 1024


class Standard(Peer):
    """Subclasses say how bytes become rows, and rows logits."""

    positions: Tensor
    window = 1
    """How many of the latest bytes a decoder row is made from."""

    def __init__(self, width: int, encoder_layers: int, dropout: float) -> None:
        super().__init__()

        def stack(count: int, source: bool) -> nn.ModuleList:
            sizes = (width, FEED_FORWARD, HEADS, dropout)
            return nn.ModuleList(Layer(*sizes, own=True, source=source) for _ in range(count))

        self.encoder, self.decoder = stack(encoder_layers, False), stack(2, True)
        self.register_buffer("positions", sinusoids(MAX_POSITIONS, width))

    def source_rows(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """[batch, rows, width], and which rows are not padding."""
        raise NotImplementedError

    def target_rows(self, windows: Tensor) -> Tensor:
        """[batch, bytes, window] ids to [batch, bytes, width]."""
        raise NotImplementedError

    def logits(self, rows: Tensor) -> Tensor:
        raise NotImplementedError

    def collate(self, sources: Sequence[bytes], targets: Sequence[bytes]) -> list[Tensor]:
        written = padded([[END] * self.window + list(text) for text in targets])
        return [padded([[*text, END] for text in sources]), written]

    def encode_ids(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        rows, real = self.source_rows(ids)
        mask = real[:, None, None, :]
        return through(self.encoder, rows + self.positions[: rows.shape[1]], None, mask), mask

    def forward(self, source: Tensor, written: Tensor) -> Tensor:
        rows = self.target_rows(written.unfold(1, self.window, 1))
        rows = rows + self.positions[: rows.shape[1]]
        return self.logits(through(self.decoder, rows, *self.encode_ids(source)))

    def encode(self, sources: Sequence[bytes]) -> tuple[Tensor, Tensor]:
        return self.encode_ids(self.collate(sources, sources)[0].to(self.device()))

    def next_logits(
        self, source: tuple[Tensor, Tensor], written: Sequence[bytes], cache: Cache
    ) -> Tensor:
        windows = [([END] * self.window + list(text))[-self.window :] for text in written]
        rows = self.target_rows(torch.tensor(windows, device=self.device())[:, None])
        rows = rows + self.positions[len(written[0])]
        return self.logits(through(self.decoder, rows, *source, cache))[:, 0]


class Paper(Standard):
    """Zhang and Xu's 2+2 layers of 512: one-hot bytes, three learned scales, no output matrix."""

    WIDTH = 512

    def __init__(self, dropout: float) -> None:
        super().__init__(self.WIDTH, 2, dropout)
        # Their output scale starts at √512 too. That gives logits in the hundreds, which a run
        # of minutes would spend itself undoing.
        self.scales = nn.Parameter(torch.tensor([self.WIDTH**0.5, self.WIDTH**0.5, 1.0]))

    def one_hot(self, ids: Tensor) -> Tensor:
        return functional.one_hot(ids.long(), self.WIDTH).float()

    def source_rows(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        return self.one_hot(ids) * self.scales[0], ids != PADDING

    def target_rows(self, windows: Tensor) -> Tensor:
        return self.one_hot(windows[..., 0]) * self.scales[1]

    def logits(self, rows: Tensor) -> Tensor:
        return rows[..., :VOCABULARY] * self.scales[2]


class Strided(Standard):
    """4+2 layers of 256. The encoder reads 12 bytes at every fourth, the decoder the last 6."""

    WIDTH, CODE_WIDTH, SOURCE_WINDOW, STRIDE = 256, 64, 12, 4
    codes: Tensor
    window = 6

    def __init__(self, dropout: float) -> None:
        super().__init__(self.WIDTH, 4, dropout)
        self.register_buffer("codes", byte_codes(self.CODE_WIDTH))
        self.source_input = linear(self.SOURCE_WINDOW * self.CODE_WIDTH, self.WIDTH)
        self.target_input = linear(self.window * self.CODE_WIDTH, self.WIDTH)
        self.output = linear(self.WIDTH, VOCABULARY, gain=0.1)

    def source_rows(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        before = (self.SOURCE_WINDOW - self.STRIDE) // 2
        surrounded = functional.pad(ids, (before, self.SOURCE_WINDOW - before - 1), value=PADDING)
        windows = surrounded.unfold(1, self.SOURCE_WINDOW, self.STRIDE)
        rows = self.source_input(functional.embedding(windows, self.codes).flatten(2))
        return rows, ids[:, :: self.STRIDE] != PADDING

    def target_rows(self, windows: Tensor) -> Tensor:
        return self.target_input(functional.embedding(windows, self.codes).flatten(2))

    def logits(self, rows: Tensor) -> Tensor:
        return self.output(rows)
