"""A checkpoint under `transformers`: what byteglot's import of it must reproduce."""

import json
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, GenerationConfig

AWKWARD = [
    "the cat sees a dog",
    "¿Qué ve el niño?  ¡Una   cigüeña!",
    " leading and trailing ",
    "tab\tand\u00a0no-break\u200bspace",
    "ntyaᴬ kaᴮ, x² ﬁn… Ａ",
    "cafe\u0301 ñe'ẽ g\u0303 ɨ+ ʼa",
    "日本語 ไทย हिन्दी 🙂👍🏽",
    "1,234.50 aaaaaaa ....... a_b <b>",
    "it's THE Cat's",
    "",
]


@dataclass
class Checkpoint:
    model: Any
    tokenizer: Any

    @staticmethod
    def load(folder: Path) -> "Checkpoint":
        model = AutoModelForSeq2SeqLM.from_pretrained(folder, dtype=torch.float32).eval()
        return Checkpoint(model, AutoTokenizer.from_pretrained(folder))

    def batch(self, pairs: Sequence[Sequence[str]], tags: Sequence[str] | None) -> dict[str, Any]:
        """The tokenizer places the tags, and the model makes its decoder's input of the labels."""
        if tags:
            self.tokenizer.src_lang, self.tokenizer.tgt_lang = tags
        sources, targets = (list(side) for side in zip(*pairs, strict=True))
        batch = self.tokenizer(sources, text_target=targets, padding=True, return_tensors="pt")
        batch["labels"][batch["labels"] == self.tokenizer.pad_token_id] = -100
        return dict(batch)

    def greedy(self, sources: Sequence[str], tags: Sequence[str] | None) -> list[str]:
        """With none of the checkpoint's own search settings, such as a least length."""
        batch = self.batch([(source, "") for source in sources], tags)
        end = self.tokenizer.eos_token_id
        (tag,) = set(batch.pop("labels")[0].tolist()) - {end}
        starts_with_tag = type(self.tokenizer).__name__ == "MBartTokenizer"
        self.model.generation_config = GenerationConfig(
            decoder_start_token_id=tag if starts_with_tag else end,
            forced_bos_token_id=None if starts_with_tag else tag,
            eos_token_id=end,
            pad_token_id=self.tokenizer.pad_token_id,
            max_new_tokens=200,
        )
        output = self.model.generate(**batch)
        return [self.tokenizer.decode(ids[2 - starts_with_tag :], True).strip() for ids in output]

    def write_expected(
        self, folder: Path, pairs: Sequence[Sequence[str]], tags: Sequence[str] | None
    ) -> None:
        """Writes expected.json and logits.safetensors, for trainer/tests/command/import.rs."""
        logits = {}
        for index, pair in enumerate(pairs):
            with torch.no_grad():
                rows = self.model(**self.batch([pair], tags)).logits[0]
            # One row for each piece of the target and one for its end, and none for the tag.
            is_last = type(self.tokenizer).__name__ == "MBartTokenizer"
            logits[str(index)] = (rows[:-1] if is_last else rows[1:]).contiguous()
        save_file(logits, folder / "logits.safetensors")
        expected = {
            "pairs": pairs,
            "greedy": self.greedy([source for source, _ in pairs], tags),
            "ids": {
                text: self.tokenizer.encode(text, add_special_tokens=False) for text in AWKWARD
            },
        }
        write_json(folder / "expected.json", expected)

    def train(self, batches: Sequence[dict[str, Any]], rate: float) -> list[float]:
        """One step of Adam for each batch, without dropout. Gives the losses."""
        optimiser = torch.optim.Adam(self.model.parameters(), rate, fused=True)
        losses = []
        for batch in batches:
            loss = self.model(**batch).loss
            loss.backward()
            optimiser.step()
            optimiser.zero_grad()
            losses.append(loss.item())
        return losses


def write_json(path: Path, value: object) -> None:
    path.write_text(json.dumps(value, ensure_ascii=False) + "\n", encoding="utf-8")


def main() -> None:
    job = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    torch.set_num_threads(job["threads"])
    checkpoint, pairs = Checkpoint.load(Path(job["checkpoint"])), job["pairs"]
    started = time.perf_counter()
    answer: dict[str, object] = {}
    if job["task"] == "expect":
        checkpoint.write_expected(Path(job["out"]), pairs, job["tags"])
    elif job["task"] == "translate":
        answer["lines"] = checkpoint.greedy([source for source, _ in pairs], job["tags"])
    else:
        batches = [checkpoint.batch(pairs, job["tags"])] * job["steps"]
        answer["losses"] = checkpoint.train(batches, job["rate"])
    print(json.dumps(answer | {"seconds": time.perf_counter() - started}))


if __name__ == "__main__":
    main()
