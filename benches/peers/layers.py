"""The Transformer layer and the interface that all PyTorch peers share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

END = 256
VOCABULARY = 257
PADDING = 257
"""As an input it has a code of zeros, and as an answer it is ignored."""

Cache = dict[nn.Module, Tensor]
"""Each attention's keys and values so far, while decoding."""


class Peer(nn.Module):
    """A model whose `forward` takes what `collate` gives, and returns logits [batch, bytes, V]."""

    def collate(self, sources: Sequence[bytes], targets: Sequence[bytes]) -> list[Tensor]:
        raise NotImplementedError

    def encode(self, sources: Sequence[bytes]) -> tuple[Tensor, Tensor]:
        """The encoder's rows [batch, rows, width] and their mask [batch, 1, 1, rows]."""
        raise NotImplementedError

    def next_logits(
        self, source: tuple[Tensor, Tensor], written: Sequence[bytes], cache: Cache
    ) -> Tensor:
        """[batch, V] for the byte after `written`, which grows by one byte at each call."""
        raise NotImplementedError

    def device(self) -> torch.device:
        return next(self.parameters()).device


def padded(rows: Sequence[Any], value: int = PADDING) -> Tensor:
    """Stacks lists of different lengths."""
    tensors = [torch.from_numpy(np.array(row, dtype=np.int32)) for row in rows]
    return nn.utils.rnn.pad_sequence(tensors, batch_first=True, padding_value=value)


def sinusoids(positions: int, width: int, period: float = 10_000.0) -> Tensor:
    angles = torch.arange(positions)[:, None] * period ** (-torch.arange(0, width, 2) / width)
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)


def byte_codes(width: int) -> Tensor:
    """Fixed random signs for each token, then zeros for padding: [VOCABULARY + 1, width]."""
    return functional.pad(torch.randn(VOCABULARY, width).sign(), (0, 0, 0, 1))


def linear(inputs: int, outputs: int, gain: float = 1.0) -> nn.Linear:
    layer = nn.Linear(inputs, outputs, bias=False)
    nn.init.normal_(layer.weight, std=gain * inputs**-0.5)
    return layer


def norm(rows: Tensor) -> Tensor:
    # On the CPU layer_norm is one kernel and rms_norm is several, so the peers get the former.
    return functional.layer_norm(rows, rows.shape[-1:])


RESIDUAL_GAIN = 0.25


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.queries = linear(width, width)
        self.memory = linear(width, 2 * width)
        self.output = linear(width, width, RESIDUAL_GAIN)

    def forward(self, rows: Tensor, memory: Tensor, mask: Tensor | None, causal: bool) -> Tensor:
        """`memory` is keys and values side by side: [batch, rows, 2 * width]."""
        parts = [self.queries(rows), *memory.chunk(2, dim=-1)]
        queries, keys, values = (x.unflatten(-1, (self.heads, -1)).transpose(1, 2) for x in parts)
        read = functional.scaled_dot_product_attention(
            queries, keys, values, mask, is_causal=causal
        )
        return self.output(read.transpose(1, 2).flatten(2))


class Layer(nn.Module):
    """Pre-norm, with dropout on what is added to the residual stream."""

    def __init__(
        self, width: int, hidden: int, heads: int, dropout: float, *, own: bool, source: bool
    ) -> None:
        super().__init__()
        self.own = Attention(width, heads) if own else None
        self.source = Attention(width, heads) if source else None
        self.expand = linear(width, hidden)
        self.contract = linear(hidden, width, RESIDUAL_GAIN)
        self.dropout = nn.Dropout(dropout)

    def forward(
        self, stream: Tensor, encoded: Tensor | None, mask: Tensor, cache: Cache | None = None
    ) -> Tensor:
        """Without `encoded` this is an encoder's layer. With `cache`, `stream` is one new row."""
        if self.own is not None:
            normed = norm(stream)
            memory = self.own.memory(normed)
            if cache is not None:
                earlier = [cache[self.own]] if self.own in cache else []
                memory = cache[self.own] = torch.cat([*earlier, memory], dim=1)
            own_mask = mask if encoded is None else None
            causal = encoded is not None and cache is None
            stream = stream + self.dropout(self.own(normed, memory, own_mask, causal))
        if self.source is not None:
            kept = {} if cache is None else cache
            if self.source not in kept:
                kept[self.source] = self.source.memory(encoded)
            stream = stream + self.dropout(
                self.source(norm(stream), kept[self.source], mask, False)
            )
        return stream + self.dropout(self.contract(self.expand(norm(stream)).relu_()))


def through(
    layers: nn.ModuleList,
    stream: Tensor,
    encoded: Tensor | None,
    mask: Tensor,
    cache: Cache | None = None,
) -> Tensor:
    for layer in layers:
        stream = layer(stream, encoded, mask, cache)
    return norm(stream)
