"""Tiny entailment models with seeded weights, saved as Hugging Face saves real ones."""

import json

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Regex, Tokenizer, models, pre_tokenizers, processors

WIDTH = 16
WORDS = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", *"市議会は予算案を可否決した。0123456789"]
COMMON = {
    "vocab_size": len(WORDS),
    "hidden_size": WIDTH,
    "intermediate_size": 2 * WIDTH,
    "num_attention_heads": 2,
    "layer_norm_eps": 1e-7,
    "pad_token_id": 0,
    "id2label": {0: "entailment", 1: "neutral", 2: "contradiction"},
}
DEBERTA = {
    "relative_attention": True,
    "position_buckets": 8,
    "share_att_key": True,
    "position_biased_input": False,
    "pos_att_type": ["p2c", "c2p"],
    "norm_rel_ebd": "layer_norm",
    "pooler_hidden_size": WIDTH,
}


def write_tiny_model(directory, family="deberta-v2", layers=2, leaning=0.0, **config):
    """`leaning` is added to its score for a contradiction."""
    own = DEBERTA if family == "deberta-v2" else {"type_vocab_size": 2}
    directory.mkdir(parents=True, exist_ok=True)
    config = COMMON | own | {"model_type": family, "num_hidden_layers": layers} | config
    (directory / "config.json").write_text(json.dumps(config))
    build_tiny_tokenizer().save(str(directory / "tokenizer.json"))
    weights = _generate_weights(family, layers)
    weights["classifier.out_proj.bias" if "roberta" in family else "classifier.bias"][2] += leaning
    save_file(weights, directory / "model.safetensors")
    return str(directory)


def build_tiny_tokenizer():
    """A token a character."""
    tokenizer = Tokenizer(models.WordLevel({word: number for number, word in enumerate(WORDS)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex("."), "isolated")
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    return tokenizer


def _generate_weights(family, layers):
    relative = family == "deberta-v2"
    root = {"deberta-v2": "deberta", "xlm-roberta": "roberta"}.get(family, family)
    square = (WIDTH, WIDTH)
    tables = {"embeddings.word_embeddings": len(WORDS)}
    if relative:
        tables["encoder.rel_embeddings"] = 16
    else:
        tables |= {"embeddings.position_embeddings": 512, "embeddings.token_type_embeddings": 2}
    norms = ["embeddings", *(["encoder"] if relative else [])]
    dense = {}
    for layer in (f"encoder.layer.{number}" for number in range(layers)):
        dense |= {f"{layer}.attention.self.{part}{'_proj' * relative}": square for part in ("query", "key", "value")}
        dense[f"{layer}.attention.output.dense"] = square
        dense[f"{layer}.intermediate.dense"] = (2 * WIDTH, WIDTH)
        dense[f"{layer}.output.dense"] = (WIDTH, 2 * WIDTH)
        norms += [f"{layer}.attention.output", f"{layer}.output"]
    dense = {f"{root}.{name}": shape for name, shape in dense.items()}
    pooler = {"deberta": "pooler.dense", "bert": "bert.pooler.dense", "roberta": "classifier.dense"}[root]
    dense |= {pooler: square, "classifier.out_proj" if root == "roberta" else "classifier": (3, WIDTH)}

    normal = np.random.RandomState(0).normal  # the legacy generator, whose numbers never change
    weights = {f"{root}.{name}.weight": normal(0, 1, (rows, WIDTH)) for name, rows in tables.items()}
    for name, shape in dense.items():
        weights |= {f"{name}.weight": normal(0, 0.3, shape), f"{name}.bias": normal(0, 0.1, shape[0])}
    for name in norms:
        weights[f"{root}.{name}.LayerNorm.weight"] = normal(1, 0.1, WIDTH)
        weights[f"{root}.{name}.LayerNorm.bias"] = normal(0, 0.1, WIDTH)
    return {name: values.astype(np.float32) for name, values in weights.items()}
