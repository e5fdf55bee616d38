"""Fitting the head, and low-rank changes (Hu et al., 2021, "LoRA") to the upper layers. Needs torch."""

import random
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

from headweight.auditing.entailment.checkpoint import Checkpoint
from headweight.auditing.entailment.encoder import Encoder, compute_distance_buckets, project_distances
from headweight.auditing.entailment.head import MAX_Z_SCORE, READ_LAYERS, SMOOTHING, compute_token_features
from headweight.auditing.entailment.pairs import Pair, configure_tokenizer, encode_pair
from training.entailment.examples import Example

FROZEN_LAYERS = 7
RANK = 8
HIDDEN = 48
PARTS = {
    "query": "attention.self.query_proj",
    "key": "attention.self.key_proj",
    "value": "attention.self.value_proj",
    "mix": "attention.output.dense",
    "widen": "intermediate.dense",
    "narrow": "output.dense",
}


class EncodedExample(NamedTuple):
    """An example as the untuned model sees it."""

    pair: Pair
    state: Tensor  # after the frozen layers
    features: Tensor
    is_wrong: Tensor  # by token


def encode_groups(checkpoint: Checkpoint, groups: list[list[Example]]) -> list[list[EncodedExample]]:
    tokenizer = configure_tokenizer(checkpoint.load_tokenizer())
    encoder = Encoder(checkpoint, READ_LAYERS[-1])

    def encode_example(example: Example) -> EncodedExample:
        pair = encode_pair(tokenizer, example.headline, example.sentences)
        encoded = encoder.encode(pair.tokens, pair.segments, pair.claim)
        slip = torch.tensor([bool(example.is_wrong[start:end].any()) for start, end in pair.spans])
        state, features = map(torch.tensor, (encoded.states[FROZEN_LAYERS], compute_token_features(pair, encoded)))
        return EncodedExample(pair, state.float(), features.half(), slip)

    return [list(map(encode_example, group)) for group in tqdm(groups, "encoding", mininterval=30)]


class Head(nn.Module):  # type: ignore[misc]
    def __init__(self, features: Tensor) -> None:
        super().__init__()
        self.register_buffer("mean", features.mean(0))
        self.register_buffer("spread", features.std(0) + 1e-3)
        self.hidden = nn.Linear(features.shape[1], HIDDEN)
        self.output = nn.Linear(HIDDEN, 1)
        nn.init.constant_(self.output.bias, -3)

    def forward(self, features: Tensor) -> Tensor:
        standard = ((features - self.mean) / self.spread).clamp(-MAX_Z_SCORE, MAX_Z_SCORE)
        hidden = self.hidden(functional.dropout(standard, 0.3, self.training)).relu()
        return self.output(functional.dropout(hidden, 0.2, self.training))[:, 0]


class LoraLinear(nn.Module):  # type: ignore[misc]
    def __init__(self, weight: np.ndarray, bias: np.ndarray) -> None:
        super().__init__()
        self.weight, self.bias = torch.tensor(weight).float(), torch.tensor(bias).float()
        self.down = nn.Parameter(torch.randn(RANK, weight.shape[1]) * weight.shape[1] ** -0.5)
        self.up = nn.Parameter(torch.zeros(len(weight), RANK))

    def forward(self, rows: Tensor) -> Tensor:
        flat = rows.flatten(0, 1)
        plain = functional.linear(flat, self.weight, self.bias)
        return plain.addmm_(flat @ self.down.float().T, self.up.float().T).unflatten(0, rows.shape[:2])


class Layer(nn.Module):  # type: ignore[misc]
    """`Encoder`'s layer, on a padded batch and with gradients."""

    def __init__(self, checkpoint: Checkpoint, index: int) -> None:
        super().__init__()
        self.name = name = f"encoder.layer.{index}"
        self.config = checkpoint.config
        self.parts = nn.ModuleDict(
            {part: LoraLinear(*checkpoint.read_layer(f"{name}.{path}")) for part, path in PARTS.items()}
        )
        self.as_keys, self.as_queries = (
            torch.tensor(project_distances(checkpoint, f"{name}.{PARTS[part]}")).float() for part in ("key", "query")
        )
        self.norms = [
            [torch.tensor(values).float() for values in checkpoint.read_layer(f"{name}.{path}.LayerNorm")]
            for path in ("attention.output", "output")
        ]

    def forward(self, query_states: Tensor, state: Tensor, buckets: Tensor, padding: Tensor) -> tuple[Tensor, Tensor]:
        heads = self.config.num_attention_heads
        queries, keys, values = (
            self.parts[part](rows).unflatten(2, (heads, -1)).transpose(1, 2)
            for part, rows in (("query", query_states), ("key", state), ("value", state))
        )
        middle, length = self.config.position_buckets, state.shape[1]
        window = slice(max(middle - length, 0), middle + length)
        offsets = (buckets - window.start)[:, None].expand(len(state), heads, -1, -1)
        scores = queries @ keys.mT + (queries @ self.as_keys[:, window].mT).gather(3, offsets)
        scores = scores + (keys @ self.as_queries[:, window].mT).gather(3, offsets.mT).mT
        attention = (scores * (3 * keys.shape[3]) ** -0.5 + padding[:, None, None]).softmax(3)
        state = self._normalize(query_states + self.parts["mix"]((attention @ values).transpose(1, 2).flatten(2)), 0)
        return self._normalize(state + self.parts["narrow"](functional.gelu(self.parts["widen"](state))), 1), attention

    def _normalize(self, rows: Tensor, which: int) -> Tensor:
        return functional.layer_norm(rows, rows.shape[2:], *self.norms[which], self.config.layer_norm_eps)


class UpperLayers(nn.Module):  # type: ignore[misc]
    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__()
        self.config = checkpoint.config
        self.layers = nn.ModuleList(Layer(checkpoint, index) for index in range(FROZEN_LAYERS, READ_LAYERS[-1]))

    def forward(self, batch: list[EncodedExample]) -> Tensor:
        """What `token_signs` gives, for all the claims' tokens."""
        state = _pad_sequences(encoded_example.state for encoded_example in batch)
        length = state.shape[1]
        padding = -1e4 * (
            1 - _pad_sequences(torch.ones(len(encoded_example.state)) for encoded_example in batch).float()
        )
        claim = _pad_sequences(encoded_example.pair.claim for encoded_example in batch)
        premise = _pad_sequences(encoded_example.pair.sentence >= 0 for encoded_example in batch)[:, None, None]
        likeness = _pad_sequences(
            _pad_sequences([encoded_example.pair.likeness.T], length)[0].T for encoded_example in batch
        )[:, None]
        buckets = torch.tensor(compute_distance_buckets(self.config, length))
        rows = torch.arange(len(batch))[:, None]
        shares, states = [], []
        for index, layer in enumerate(self.layers, FROZEN_LAYERS + 1):
            if index == READ_LAYERS[-1]:
                claimed, attention = layer(state[rows, claim], state, buckets[claim], padding)
            else:
                state, attention = layer(state, state, buckets[None], padding)
                claimed, attention = state[rows, claim], attention.transpose(1, 2)[rows, claim].transpose(1, 2)
            both = torch.stack([(attention.float() * premise).sum(3), (attention * likeness).sum(3)], 3)
            shares.append((both + SMOOTHING).sqrt().transpose(1, 2).flatten(2))
            states += [claimed.float()] * (index in READ_LAYERS)
        tuned = torch.cat([*shares, *states], 2)[claim > 0]
        return torch.cat([concat_features(batch)[:, : -tuned.shape[1]], tuned], 1)

    def get_adapter(self) -> dict[str, Tensor]:
        return {
            f"{layer.name}.{PARTS[part]}.{factor}": weights.detach()
            for layer in self.layers
            for part, dense in layer.parts.items()
            for factor, weights in dense.named_parameters()
        }


def _pad_sequences(items: Iterable[Tensor | np.ndarray], length: int | None = None) -> Tensor:
    """To a multiple of eight, as each new shape costs torch a new kernel."""
    tensors = list(map(torch.as_tensor, items))
    length = length or -(-max(map(len, tensors)) // 8) * 8
    return pad_sequence([*tensors, tensors[0].new_zeros(length, *tensors[0].shape[1:])], batch_first=True)[:-1]


def concat_features(batch: list[EncodedExample]) -> Tensor:
    return torch.cat([encoded_example.features for encoded_example in batch]).float()


def compute_loss(log_odds: Tensor, batch: list[EncodedExample]) -> Tensor:
    """Whether each headline is wrong, and which tokens are. The rest of a wrong headline may be either."""
    loss = torch.zeros(())
    for tokens, encoded_example in zip(
        log_odds.split([len(encoded_example.is_wrong) for encoded_example in batch]), batch, strict=True
    ):
        sign = -1 if encoded_example.is_wrong.any() else 1
        judged = tokens[encoded_example.is_wrong] if encoded_example.is_wrong.any() else tokens
        each = functional.softplus(sign * judged).sum() / max(int(encoded_example.is_wrong.sum()), 1) ** 0.5
        loss = loss + functional.softplus(sign * judged.logsumexp(0)) + 0.5 * each
    return loss / len(batch)


def optimize_modules(
    groups: list[list[EncodedExample]],
    log_odds: Callable[[list[EncodedExample]], Tensor],
    rates: dict[nn.Module, float],
    epochs: int,
    size: int,
) -> None:
    rng = random.Random(0)
    order = [
        encoded_example for _ in range(epochs) for group in rng.sample(groups, len(groups)) for encoded_example in group
    ]
    batches = [order[first : first + size] for first in range(0, len(order), size)]
    optimizer = torch.optim.AdamW([{"params": part.parameters()} for part in rates], weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, list(rates.values()), len(batches), pct_start=0.06, anneal_strategy="linear", cycle_momentum=False
    )
    for batch in tqdm(batches, "fitting", mininterval=30):
        optimizer.zero_grad()
        compute_loss(log_odds(batch), batch).backward()
        nn.utils.clip_grad_norm_([weights for part in rates for weights in part.parameters()], 5.0)
        optimizer.step()
        schedule.step()


def train_adapter(checkpoint: Checkpoint, groups: list[list[EncodedExample]], epochs: int) -> dict[str, np.ndarray]:
    """The head comes first, on the model as it is, so that the layers start from useful gradients."""
    torch.manual_seed(0)
    head = Head(concat_features([group[-1] for group in groups]))
    optimize_modules(groups, lambda batch: head(concat_features(batch)), {head: 1e-3}, epochs=2, size=32)
    upper = UpperLayers(checkpoint)
    optimize_modules(groups, lambda batch: head(upper(batch)), {head: 2e-4, upper: 1e-3}, epochs, size=8)
    return {name: weights.half().numpy() for name, weights in (head.state_dict() | upper.get_adapter()).items()}
