"""Writes a standard byte Transformer with random int8 weights as encoder.onnx and decoder.onnx.

The decoder takes one byte and keeps its keys and values, and the weights are quantised
dynamically, as in the models that transformers.js runs.
"""

import json
import logging
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic

from harness import Size

TOKENS = 257
POSITIONS = 4096
OPSET = 17


class Graph:
    """Values are named by strings. Keys are kept transposed, ready to multiply."""

    def __init__(self, size: Size) -> None:
        self.size, self.random = size, np.random.default_rng(1)
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.inputs: list[Any] = []
        self.outputs: list[Any] = []

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def constant(self, values: np.ndarray) -> str:
        self.constants.append(numpy_helper.from_array(values, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def input(self, name: str, rank: int, kind: int = TensorProto.FLOAT) -> str:
        self.inputs.append(helper.make_tensor_value_info(name, kind, [None] * rank))
        return name

    def output(self, name: str, value: str, rank: int, kind: int = TensorProto.FLOAT) -> None:
        self.nodes.append(helper.make_node("Identity", [value], [name]))
        self.outputs.append(helper.make_tensor_value_info(name, kind, [None] * rank))

    def matrix(self, rows: int, columns: int) -> str:
        return self.constant(self.random.standard_normal((rows, columns), np.float32) * rows**-0.5)

    def linear(self, rows: str, inputs: int, outputs: int) -> str:
        return self.op("MatMul", rows, self.matrix(inputs, outputs))

    def norm(self, rows: str) -> str:
        gains = self.constant(np.ones(self.size.width, np.float32))
        return self.op("LayerNormalization", rows, gains)

    def embed(self) -> str:
        ids = self.input("ids", 2, TensorProto.INT32)
        positions = self.input("positions", 1, TensorProto.INT32)
        tokens = self.op("Gather", self.matrix(TOKENS, self.size.width), ids)
        places = self.op("Gather", self.matrix(POSITIONS, self.size.width), positions)
        return self.op("Add", tokens, places)

    def by_head(self, rows: str, order: Sequence[int] = (0, 2, 1, 3)) -> str:
        projected = self.linear(rows, self.size.width, self.size.width)
        shape = self.constant(np.array([0, 0, self.size.heads, -1]))
        return self.op("Transpose", self.op("Reshape", projected, shape), perm=order)

    def memory(self, rows: str) -> tuple[str, str]:
        return self.by_head(rows, (0, 2, 3, 1)), self.by_head(rows)

    def attend(self, stream: str, normed: str, keys: str, values: str) -> str:
        # The queries' matrix can absorb the usual scale, so it costs nothing.
        weights = self.op("Softmax", self.op("MatMul", self.by_head(normed), keys))
        read = self.op("Transpose", self.op("MatMul", weights, values), perm=(0, 2, 1, 3))
        joined = self.op("Reshape", read, self.constant(np.array([0, 0, -1])))
        return self.op("Add", stream, self.linear(joined, self.size.width, self.size.width))

    def feed_forward(self, stream: str) -> str:
        width, hidden = self.size.width, self.size.feed_forward
        expanded = self.op("Relu", self.linear(self.norm(stream), width, hidden))
        return self.op("Add", stream, self.linear(expanded, hidden, width))

    def save(self, path: Path) -> None:
        graph = helper.make_graph(self.nodes, path.stem, self.inputs, self.outputs, self.constants)
        model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", OPSET)])
        quantize_dynamic(model, path, ["MatMul"], weight_type=QuantType.QInt8)


def encoder(size: Size) -> Graph:
    graph = Graph(size)
    stream = graph.embed()
    for _ in range(size.encoder_layers):
        normed = graph.norm(stream)
        stream = graph.feed_forward(graph.attend(stream, normed, *graph.memory(normed)))
    encoded = graph.norm(stream)
    for layer in range(size.decoder_layers):
        for name, value in zip(("keys", "values"), graph.memory(encoded), strict=True):
            graph.output(f"source_{name}{layer}", value, 4)
    return graph


def decoder(size: Size) -> Graph:
    graph = Graph(size)
    stream = graph.embed()
    for layer in range(size.decoder_layers):
        normed, own = graph.norm(stream), []
        for name, axis, new in zip(("keys", "values"), (3, 2), graph.memory(normed), strict=True):
            own.append(graph.op("Concat", graph.input(f"past_{name}{layer}", 4), new, axis=axis))
            graph.output(f"{name}{layer}", own[-1], 4)
        stream = graph.attend(stream, normed, *own)
        source = [graph.input(f"source_{name}{layer}", 4) for name in ("keys", "values")]
        stream = graph.feed_forward(graph.attend(stream, graph.norm(stream), *source))
    logits = graph.linear(graph.norm(stream), size.width, TOKENS)
    best = graph.op("ArgMax", logits, axis=-1, keepdims=0)
    graph.output("next", graph.op("Cast", best, to=TensorProto.INT32), 2, TensorProto.INT32)
    return graph


if __name__ == "__main__":
    # It advises fusing operators first, which the runtime does when it loads the model.
    logging.disable(logging.WARNING)
    job = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    for build in (encoder, decoder):
        build(Size(**job["size"])).save(Path(job["folder"], f"{build.__name__}.onnx"))
    print("null")
