"""Records the logits and gradients of Zhang and Xu's one-hot model, built of torch.nn's layers.

    python benches/one_hot_fixture.py

trainer/tests/command/one_hot.rs holds byteglot to them. Both sides make the weights by one
formula, and a gradient is kept as its length and a few projections, so the fixture stays small.
"""

import json
import math
import zlib
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

FIXTURE = Path(__file__).resolve().parent.parent / "trainer" / "tests" / "one-hot.json"
WIDTH, HEADS, FEED_FORWARD, LAYERS = 264, 4, 48, 2
END, VOCABULARY = 256, 257
PAIRS = [("¿qué?", "what"), ("el niño ve", "the boy sees")]
LABEL_SMOOTHING = 0.1
PROJECTIONS = 3


def noise(name: str, count: int) -> Tensor:
    """Uniform within ±1."""
    bits = np.arange(count, dtype=np.uint32) + np.uint32(zlib.crc32(name.encode()))
    for factor in [0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D]:
        bits *= np.uint32(factor)
        bits ^= bits >> 15
    return torch.from_numpy((bits >> 8) / 2**23 - 1)


def sinusoids(length: int) -> Tensor:
    """fairseq's, which the authors' code uses: sines, then cosines, from position 2."""
    rates = 10_000 ** -torch.linspace(0, 1, WIDTH // 2)
    angles = torch.outer(torch.arange(length) + 2.0, rates)
    return torch.cat([angles.sin(), angles.cos()], 1)


class OneHotModel(nn.Module):
    def __init__(self, norm_first: bool) -> None:
        super().__init__()
        sizes = (WIDTH, HEADS, FEED_FORWARD, 0.0)
        encoder_norm, decoder_norm = (nn.LayerNorm(WIDTH) if norm_first else None for _ in "ed")
        layer = nn.TransformerEncoderLayer(*sizes, norm_first=norm_first)
        self.encoder = nn.TransformerEncoder(layer, LAYERS, encoder_norm, False)
        decoder_layer = nn.TransformerDecoderLayer(*sizes, norm_first=norm_first)
        self.decoder = nn.TransformerDecoder(decoder_layer, LAYERS, decoder_norm)
        self.scales = nn.Parameter(torch.ones(3))

    def forward(self, source: bytes, target: bytes) -> Tensor:
        def embed(tokens: list[int], scale: Tensor) -> Tensor:
            one_hot = nn.functional.one_hot(torch.tensor(tokens), WIDTH)
            return scale * one_hot + sinusoids(len(tokens))

        memory = self.encoder(embed([*source, END], self.scales[0]))
        mask = nn.Transformer.generate_square_subsequent_mask(len(target) + 1)
        states: Tensor = self.decoder(embed([END, *target], self.scales[1]), memory, mask)
        return self.scales[2] * states[:, :VOCABULARY]

    def parts(self) -> dict[str, tuple[Tensor, slice]]:
        """For each of byteglot's matrices, the parameter and the rows of it that it transposes."""
        whole, queries, memory = slice(None), slice(WIDTH), slice(WIDTH, None)
        scales = enumerate(["encoder", "decoder", "output"])
        parts: dict[str, tuple[Tensor, slice]] = {
            f"{name}.scale": (self.scales, slice(n, n + 1)) for n, name in scales
        }

        def add(name: str, weight: Tensor, bias: Tensor, rows: slice = whole) -> None:
            parts[f"{name}.gain" if weight.dim() == 1 else name] = (weight, rows)
            parts[f"{name}.bias"] = (bias, rows)

        for side in ["encoder", "decoder"]:
            stack = getattr(self, side)
            if stack.norm:
                add(f"{side}.norm", stack.norm.weight, stack.norm.bias)
            for index, layer in enumerate(stack.layers):
                name, blocks = f"{side}.{index}", {"own": layer.self_attn}
                if side == "decoder":
                    blocks["source"] = layer.multihead_attn
                for block, attention in blocks.items():
                    inputs = (attention.in_proj_weight, attention.in_proj_bias)
                    add(f"{name}.{block}.queries", *inputs, queries)
                    add(f"{name}.{block}.memory", *inputs, memory)
                    add(f"{name}.{block}.output", *attention.out_proj.parameters())
                for number, block in enumerate([*blocks, "feed_forward"], 1):
                    add(f"{name}.{block}.norm", *getattr(layer, f"norm{number}").parameters())
                add(f"{name}.expand", *layer.linear1.parameters())
                add(f"{name}.contract", *layer.linear2.parameters())
        return parts


def record(norm_first: bool) -> dict[str, object]:
    model = OneHotModel(norm_first)
    for name, (parameter, rows) in model.parts().items():
        ours = parameter.data[rows].t()
        middle = {"gain": 1, "scale": 2}.get(name.rpartition(".")[2], 0)
        spread = 0.25 if ours.dim() == 1 else math.sqrt(3 / len(ours))
        ours.copy_(middle + spread * noise(name, ours.numel()).view(ours.shape))

    pairs = [(source.encode(), target.encode()) for source, target in PAIRS]
    logits = [model(source, target) for source, target in pairs]
    answers = torch.tensor([token for _, target in pairs for token in [*target, END]])
    nn.functional.cross_entropy(
        torch.cat(logits), answers, label_smoothing=LABEL_SMOOTHING
    ).backward()

    gradients = {}
    for name, (parameter, rows) in model.parts().items():
        assert parameter.grad is not None
        gradient = parameter.grad[rows].t().flatten()
        along = [gradient @ noise(f"{name} {n}", len(gradient)) for n in range(PROJECTIONS)]
        gradients[name] = [float(f"{value:.7g}") for value in [gradient.norm(), *along]]
    first = [round(logit, 6) for logit in logits[0].flatten().tolist()]
    return {"norm_first": norm_first, "logits": first, "gradients": gradients}


def main() -> None:
    torch.set_default_dtype(torch.float64)
    sizes = {"width": WIDTH, "heads": HEADS, "feed_forward": FEED_FORWARD}
    fixture = {
        "shape": sizes | {"encoder_layers": LAYERS, "decoder_layers": LAYERS},
        "pairs": PAIRS,
        "label_smoothing": LABEL_SMOOTHING,
        "models": [record(norm_first) for norm_first in [False, True]],
    }
    FIXTURE.write_text(json.dumps(fixture) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
