"""An entailment model's files, from a folder or from Hugging Face. Only numbers are read: none of its code runs."""

from functools import cached_property
from pathlib import Path
from typing import Any

import huggingface_hub
import msgspec
import numpy as np
import xxhash
from safetensors import SafetensorError, safe_open
from tokenizers import Tokenizer

from headweight.base.arrays import Array
from headweight.base.errors import HeadweightError
from headweight.base.settings import ENTAILMENT_MODEL

FILES = ("config.json", "tokenizer.json", "model.safetensors")
_TUNED_REVISION = "b5113eb38ab63efdd7f280f8c144ea8b13f978ce"


class Config(msgspec.Struct, frozen=True):
    """The part of `config.json` that is used, with the defaults of `transformers`."""

    model_type: str
    hidden_size: int = 768
    num_attention_heads: int = 12
    num_hidden_layers: int = 12
    hidden_act: str = "gelu"
    layer_norm_eps: float = 1e-7
    id2label: dict[int, str] = {}
    pad_token_id: int | None = 0
    max_position_embeddings: int = 512
    max_relative_positions: int = -1
    position_buckets: int = -1
    share_att_key: bool = False
    position_biased_input: bool = True
    conv_kernel_size: int = 0

    @property
    def is_relative(self) -> bool:
        """Whether attention sees how far apart two tokens are, as in DeBERTa, and not where each stands."""
        return self.model_type == "deberta-v2"

    @property
    def is_supported(self) -> bool:
        if self.is_relative:
            is_version_3 = self.share_att_key and self.position_buckets > 0 and not self.position_biased_input
            return is_version_3 and not self.conv_kernel_size and self.hidden_act == "gelu"
        return self.model_type in ("bert", "roberta", "xlm-roberta") and self.hidden_act == "gelu"


def locate_model(model: str) -> Path:
    """A name is downloaded once, into Hugging Face's cache; after that, no connection is opened."""
    if Path(model).is_dir():
        return Path(model)
    if Path(model).is_absolute():
        raise HeadweightError(f"there is no folder {model} to read the entailment model from")
    revision = _TUNED_REVISION if model == ENTAILMENT_MODEL else None
    try:
        paths = [huggingface_hub.try_to_load_from_cache(model, name, revision=revision) for name in FILES]
        if not all(isinstance(path, str) for path in paths):
            paths = [huggingface_hub.hf_hub_download(model, name, revision=revision) for name in FILES]
    except Exception as error:  # the hub's errors, and those of its HTTP client, share no narrower class
        cause = str(error).strip().partition("\n")[0]
        raise HeadweightError(f"{model} is not a folder, and could not be got from Hugging Face: {cause}") from error
    return Path(paths[0]).parent


class Checkpoint:
    def __init__(self, model: str) -> None:
        self.name = model
        self.directory = locate_model(model)
        if missing := [name for name in FILES if not (self.directory / name).is_file()]:
            raise HeadweightError(f"the entailment model {model} lacks {' and '.join(missing)}")
        try:
            self.config = msgspec.json.decode((self.directory / "config.json").read_bytes(), type=Config)
            self._tensors: Any = safe_open(self.directory / "model.safetensors", "numpy")
        except (OSError, msgspec.DecodeError, SafetensorError) as error:
            raise HeadweightError(f"cannot read the entailment model {model}: {error}") from error
        if not self.config.is_supported:
            raise HeadweightError(f"{model} is not a DeBERTa-v3, XLM-RoBERTa, RoBERTa or BERT model")
        labels = {label.lower(): index for index, label in self.config.id2label.items()}
        if "contradiction" not in labels:
            raise HeadweightError(f"{model} is not an entailment model: it has no label `contradiction`")
        self.contradiction = labels["contradiction"]
        prefixes = ("deberta.", "roberta.", "bert.")
        names = self._tensors.keys()  # type: ignore[no-untyped-call]
        self._names = {name.partition(".")[2] if name.startswith(prefixes) else name: name for name in names}

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def read_tensor(self, name: str) -> Array:
        return np.asarray(self._tensors.get_tensor(self._get_stored_name(name)), np.float32)

    def read_layer(self, name: str) -> tuple[Array, Array]:
        return self.read_tensor(f"{name}.weight"), self.read_tensor(f"{name}.bias")

    def read_rows(self, name: str, indices: list[int]) -> Array:
        """Read from the mapped file, so that workers share the vocabulary's table, which is most of a model."""
        table = self._tensors.get_slice(self._get_stored_name(name))
        return np.concatenate([table[index : index + 1] for index in indices]).astype(np.float32)

    def load_tokenizer(self) -> Tokenizer:
        try:
            return Tokenizer.from_file(str(self.directory / "tokenizer.json"))
        except Exception as error:  # it raises nothing narrower
            raise HeadweightError(f"cannot read the tokenizer of {self.name}: {error}") from error

    @cached_property
    def fingerprint(self) -> str:
        """Of the encoder's weights, however they were named and saved: a head belongs to exactly these."""
        digest = xxhash.xxh3_64()
        for name in sorted(self._names):
            if name.startswith("encoder.") and name.endswith((".bias", "LayerNorm.weight", "query_proj.weight")):
                digest.update(self.read_tensor(name).tobytes())
        return digest.hexdigest()

    def _get_stored_name(self, name: str) -> str:
        if name not in self._names:
            raise HeadweightError(f"the entailment model {self.name} has no weights for {name}")
        return str(self._names[name])
