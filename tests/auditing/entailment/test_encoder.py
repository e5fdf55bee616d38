import json

import numpy as np
import pytest

from headweight.auditing.entailment.checkpoint import Checkpoint
from headweight.auditing.entailment.encoder import Encoder
from headweight.base.errors import HeadweightError
from tests.entailment import WIDTH, build_tiny_tokenizer, write_tiny_model

TEXTS = build_tiny_tokenizer().encode("市議会は予算案を可決した。賛成は123、反対は45。", "予算案を否決")


def encode_texts(directory, output_indices=(0, 30), adapter=None):
    encoder = Encoder(Checkpoint(directory), 2, adapter or {})
    return encoder, encoder.encode(TEXTS.ids, TEXTS.type_ids, np.array(output_indices))


# What `transformers` 5.27 gives for the same files, in float32.
@pytest.mark.parametrize(
    ("family", "log_odds", "state"),
    [
        ("deberta-v2", -1.4729, [-0.4540, 0.4703, 1.5175, 1.4261, -0.1633]),
        ("bert", -0.3308, [-2.8885, 0.0437, 1.3399, -0.5616, -0.4279]),
        ("xlm-roberta", -0.5974, [-2.7634, -0.7543, 1.2793, -0.7341, 0.0971]),
    ],
)
def test_eight_bits_give_what_transformers_does(tmp_path, family, log_odds, state):
    encoder, result = encode_texts(write_tiny_model(tmp_path, family))
    assert encoder.compute_contradiction(result) == pytest.approx(log_odds, abs=0.08)
    assert result.states[-1][1, :5] == pytest.approx(state, abs=0.04)


def test_a_token_does_not_depend_on_which_others_are_wanted(tmp_path):
    directory = write_tiny_model(tmp_path)
    few, every = encode_texts(directory, [30])[1], encode_texts(directory, range(len(TEXTS)))[1]
    assert few.states[-1][0] == pytest.approx(every.states[-1][30], abs=0.02)
    assert few.attention.shape == (4, 1, len(TEXTS))
    assert few.attention[:, 0] == pytest.approx(every.attention[:, 30], abs=1e-5)


def test_an_adapter_is_added_to_its_matrix(tmp_path):
    directory = write_tiny_model(tmp_path)
    name = "encoder.layer.1.attention.self.value_proj"
    cancelling = {
        f"{name}.up": -np.eye(WIDTH, dtype=np.float32),
        f"{name}.down": Checkpoint(directory).read_layer(name)[0],
    }
    plain, adapted = encode_texts(directory)[1], encode_texts(directory, adapter=cancelling)[1]
    assert np.array_equal(plain.states[1], adapted.states[1])
    assert abs(plain.states[2] - adapted.states[2]).max() > 0.5


def test_the_fingerprint_follows_the_weights_and_not_the_folder(tmp_path):
    one, copy, other = (
        Checkpoint(write_tiny_model(tmp_path / name, layers=layers)).fingerprint
        for name, layers in zip("abc", (2, 2, 3), strict=True)
    )
    assert one == copy != other


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("model.safetensors", None, "lacks model.safetensors"),
        ("model.safetensors", "cut short", "cannot read the entailment model"),
        ("tokenizer.json", "{", "cannot read the tokenizer"),
        ("config.json", json.dumps({"model_type": "gpt2"}), "is not a DeBERTa-v3"),
        ("config.json", json.dumps({"model_type": "bert", "id2label": {0: "POSITIVE"}}), "not an entailment model"),
    ],
)
def test_an_unusable_model_is_refused_with_the_cause(tmp_path, file, content, message):
    directory = write_tiny_model(tmp_path)
    (tmp_path / file).unlink()
    if content:
        (tmp_path / file).write_text(content)
    with pytest.raises(HeadweightError, match=message):
        Checkpoint(directory).load_tokenizer()


def test_a_missing_folder_is_not_looked_for_online(tmp_path):
    with pytest.raises(HeadweightError, match="there is no folder"):
        Checkpoint(str(tmp_path / "gone"))
