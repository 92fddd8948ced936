"""Makes a tiny checkpoint of each family with `transformers`, and records what it computes.

    python benches/import_fixtures.py

Each is trained for a few seconds on toy sentences, so that its output depends on its input and
ends. Between them they store weights and tokenizers in every way that `byteglot import` reads.
"""

import contextlib
import io
import itertools
import json
import random
import shutil
import tempfile
from pathlib import Path
from typing import Any

import sentencepiece
import torch
import transformers as hf
from safetensors.torch import save_file
from tokenizers import ByteLevelBPETokenizer
from tokenizers.models import BPE
from transformers.convert_slow_tokenizer import SentencePieceExtractor
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES as NLLB_TAGS

from peers.pretrained import AWKWARD, Checkpoint, write_json

FIXTURES = Path(__file__).resolve().parent.parent / "trainer" / "tests" / "checkpoints"
SENTENCEPIECE = "sentencepiece.bpe.model"
NOUNS = [("el gato", "the cat"), ("el niño", "the boy"), ("un perro", "a dog")]
VERBS = [("ve", "sees"), ("no oyó", "did not hear")]
PAIRS = [
    [" ".join(words) for words in zip(subject, verb, thing, strict=True)]
    for (subject, thing), verb in itertools.product(itertools.permutations(NOUNS, 2), VERBS)
]
TEXT = [line for pair in PAIRS for line in pair] * 3 + [
    "¿Qué? ¡Una cigüeña, café! It's A, B, x2: 0123456789 ... aaaa <s> </s> a_b fly jk w z m XX"
]
# A few of NFKC's rules. All of them would take 240 kB.
RULES = {"ᴬ": "A", "ᴮ": "B", "²": "2", "ﬁ": "fi", "…": "...", "Ａ": "A", "e\u0301": "é"} | {
    space: " " for space in "\t\u00a0\u200b"
}


def learn_sentencepiece(folder: Path, kind: str) -> sentencepiece.SentencePieceProcessor:
    def points(text: str) -> str:
        return " ".join(f"{ord(character):X}" for character in text)

    rules, model = folder / "rules.tsv", io.BytesIO()
    rules.write_text("".join(f"{points(old)}\t{points(new)}\n" for old, new in RULES.items()))
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(TEXT),
        model_writer=model,
        model_type=kind,
        vocab_size=120,
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_tsv=rules.name,
        minloglevel=2,
    )
    (folder / SENTENCEPIECE).write_bytes(model.getvalue())
    return sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())


def sentencepiece_tokenizer(name: str, folder: Path, scratch: Path) -> Any:
    """Also records SentencePiece's own ids: `transformers` treats outer spaces differently."""
    pieces = learn_sentencepiece(scratch, "unigram" if name.startswith("mbart") else "bpe")
    shutil.copy(scratch / SENTENCEPIECE, folder)
    tokenizer: Any
    if name == "m2m100":
        texts = [pieces.id_to_piece(index) for index in range(3, len(pieces))]
        random.shuffle(texts)
        ids = {text: index for index, text in enumerate(["<s>", "<pad>", "</s>", "<unk>", *texts])}
        write_json(scratch / "vocab.json", ids)
        tokenizer = hf.M2M100Tokenizer(str(scratch / "vocab.json"), str(scratch / SENTENCEPIECE))
    elif name == "nllb":
        # From SentencePiece alone it adds no tags, so they are put where NLLB has them.
        parts: Any = SentencePieceExtractor(str(scratch / SENTENCEPIECE)).extract(BPE)
        texts = ["<s>", "<pad>", "</s>", "<unk>", *list(parts["vocab"])[3:], *NLLB_TAGS, "<mask>"]
        tokenizer = hf.NllbTokenizer(
            {text: index for index, text in enumerate(texts)},
            parts["merges"],
            _spm_precompiled_charsmap=parts["_spm_precompiled_charsmap"],
        )
    else:
        loader = hf.MBartTokenizer if name == "mbart" else hf.MBart50Tokenizer
        tokenizer = loader.from_pretrained(scratch)
    own = {text: tokenizer.convert_tokens_to_ids(pieces.encode_as_pieces(text)) for text in AWKWARD}
    write_json(folder / "sentencepiece-ids.json", own)
    return tokenizer


def bart_tokenizer(folder: Path) -> Any:
    learner = ByteLevelBPETokenizer()
    learner.train_from_iterator(
        TEXT, 300, show_progress=False, special_tokens=["<s>", "<pad>", "</s>", "<unk>"]
    )
    learner.save_model(str(folder))
    return hf.BartTokenizer.from_pretrained(folder)


def random_model(name: str, pieces: int) -> Any:
    sizes: dict[str, Any] = {"d_model": 16, "max_position_embeddings": 256, "init_std": 0.1}
    for stack in ["encoder", "decoder"]:
        sizes |= {f"{stack}_layers": 2, f"{stack}_attention_heads": 2, f"{stack}_ffn_dim": 24}
    if name == "bart":
        # As in bart-large-cnn, the last piece, which is the mask, has no row.
        config: Any = hf.BartConfig(vocab_size=pieces - 1, **sizes)
    elif name.startswith("mbart"):
        activation = "relu" if name == "mbart50" else "gelu"
        config = hf.MBartConfig(
            vocab_size=pieces, scale_embedding=True, activation_function=activation, **sizes
        )
    else:
        config = hf.M2M100Config(vocab_size=pieces + 2, **sizes)
    model = hf.AutoModelForSeq2SeqLM.from_config(config).eval()
    # Biases start at 0 and gains at 1, where leaving one out would not show.
    for key, tensor in model.state_dict().items():
        if tensor.dim() == 1 or key == "final_logits_bias":
            tensor += 0.2 * torch.randn_like(tensor)
    return model


def save_shards(folder: Path, whole: str, state: dict[str, torch.Tensor], save: Any) -> None:
    stem, ending = whole.split(".")
    places = {key: f"{stem}-0000{1 + n % 2}-of-00002.{ending}" for n, key in enumerate(state)}
    for shard in set(places.values()):
        save({key: state[key] for key in state if places[key] == shard}, folder / shard)
    write_json(folder / f"{whole}.index.json", {"metadata": {}, "weight_map": places})


def save_weights(name: str, model: Any, folder: Path) -> None:
    model.config.architectures = [type(model).__name__]
    model.config.save_pretrained(folder)
    state = model.state_dict()
    tables = [key for key in state if key.split(".")[-2:-1] in (["shared"], ["embed_tokens"])]

    def with_table_as(kept: str) -> dict[str, torch.Tensor]:
        return {k: v for k, v in state.items() if k == kept or k not in [*tables, "lm_head.weight"]}

    if name == "bart":
        state = with_table_as("model.decoder.embed_tokens.weight")
        bare = {key.removeprefix("model."): tensor for key, tensor in state.items()}
        save_file(bare, folder / "model.safetensors")
    elif name == "mbart50":
        state = {k: v.bfloat16() for k, v in with_table_as("model.shared.weight").items()}
        save_shards(folder, "model.safetensors", state, save_file)
    elif name == "m2m100":
        state = {key: tensor.half() for key, tensor in with_table_as("lm_head.weight").items()}
        save_shards(folder, "pytorch_model.bin", state, torch.save)
    else:
        torch.save(state, folder / "pytorch_model.bin")


def make(name: str, tags: list[str] | None) -> None:
    random.seed(1)
    torch.manual_seed(1)
    folder = FIXTURES / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    # SentencePiece stores the path of its rules, so that is kept relative.
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        is_bart = name == "bart"
        tokenizer = (
            bart_tokenizer(folder) if is_bart else sentencepiece_tokenizer(name, folder, Path())
        )
        tokenizer.save_pretrained(folder)
    if (path := folder / "tokenizer.json").exists():
        write_json(path, json.loads(path.read_text(encoding="utf-8")))

    rows = max(tokenizer.get_vocab().values()) + 1
    if name == "m2m100":
        rows = max(tokenizer.lang_code_to_id.values()) + 1
    checkpoint = Checkpoint(random_model(name, rows), tokenizer)
    batches = [checkpoint.batch(PAIRS, tags)]
    if tags:
        batches.append(checkpoint.batch([pair[::-1] for pair in PAIRS], tags[::-1]))
    checkpoint.train(batches * (400 // len(batches)), 0.01)
    save_weights(name, checkpoint.model, folder)

    pairs = [PAIRS[0], PAIRS[7], ["un gato oyó el perro", "the cat's café"]]
    Checkpoint.load(folder).write_expected(folder, pairs, tags)
    if name == "mbart":
        # mBART was published in PyTorch's older format, which transformers no longer opens.
        state = checkpoint.model.state_dict()
        torch.save(state, folder / "pytorch_model.bin", _use_new_zipfile_serialization=False)
    print(name, json.loads((folder / "expected.json").read_text(encoding="utf-8"))["greedy"])


def main() -> None:
    torch.set_num_threads(1)
    make("bart", None)
    make("mbart", ["es_XX", "en_XX"])
    make("mbart50", ["es_XX", "en_XX"])
    make("m2m100", ["es", "en"])
    make("nllb", ["spa_Latn", "eng_Latn"])


if __name__ == "__main__":
    main()
