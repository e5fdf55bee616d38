"""A transformer's layers, run in 8 bits on one pair of texts at a time, so that no result depends on its batch.

DeBERTa's attention is that of He et al. (2021), "DeBERTa: Decoding-enhanced BERT with Disentangled Attention", eq. 4.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import erf, log_softmax

from headweight.auditing.entailment.checkpoint import Checkpoint, Config
from headweight.auditing.entailment.graph import Graph
from headweight.base.arrays import Array


class Encoded(NamedTuple):
    states: list[Array]  # tokens by width: the embeddings, then after each layer. The last has only the output tokens
    attention: Array  # every layer's heads, by the output tokens, by all tokens


class Encoder:
    """The first `layers` of a model. An `adapter` holds two thin factors of a change to some of their matrices."""

    def __init__(self, checkpoint: Checkpoint, layers: int, adapter: Mapping[str, Array] = {}) -> None:
        self._checkpoint = checkpoint
        self._config = config = checkpoint.config
        self._adapter = adapter
        self._head_width = config.hidden_size // config.num_attention_heads
        self._by_head = np.array([-1, config.num_attention_heads, self._head_width])
        self._scale = np.float32((self._head_width * (3 if config.is_relative else 1)) ** -0.5)
        relative = ("first", "last", "distances", "output_distances") if config.is_relative else ()
        graph = Graph(embedded=np.float32, output_indices=np.int64, **dict.fromkeys(relative, np.int64))
        states = [self._add_layer_norm(graph, "embedded", "embeddings")]
        attention = []
        for index in range(layers):
            state, weights = self._add_layer(graph, states[-1], f"encoder.layer.{index}", index == layers - 1)
            states.append(state)
            attention.append(weights)
        self._session = graph.create_session([*states, graph.add_node("Concat", *attention, axis=0)])

    def encode(self, tokens: list[int], segments: list[int], output_indices: Array) -> Encoded:
        """Run the layers. The last one is computed only for the tokens at `output_indices`."""
        checkpoint = self._checkpoint
        embedded = checkpoint.read_rows("embeddings.word_embeddings.weight", tokens)
        inputs = {"embedded": embedded, "output_indices": output_indices}
        if self._config.is_relative:
            buckets = compute_distance_buckets(self._config, len(tokens))
            first, last = buckets[:1, -1], buckets[-1:, 0] + 1
            distances = np.tile(buckets - first, (self._config.num_attention_heads, 1, 1))
            inputs |= {
                "first": first,
                "last": last,
                "distances": distances,
                "output_distances": distances[:, output_indices],
            }
        else:
            bert = self._config.model_type == "bert"
            start = 0 if bert else (self._config.pad_token_id or 0) + 1
            embedded += checkpoint.read_rows(
                "embeddings.position_embeddings.weight", [*range(start, start + len(tokens))]
            )
            embedded += checkpoint.read_tensor("embeddings.token_type_embeddings.weight")[segments if bert else 0]
        *states, attention = self._session.run(None, inputs)
        return Encoded(states, attention)

    def compute_contradiction(self, encoded: Encoded) -> float:
        """The model's own log odds of a contradiction. All layers must have run, with token 0 as the first output."""
        names = ("pooler.dense", "classifier")
        if "classifier.dense.weight" in self._checkpoint:
            names = ("classifier.dense", "classifier.out_proj")
        (pooler, pooler_bias), (classifier, bias) = map(self._checkpoint.read_layer, names)
        pooled = pooler @ encoded.states[-1][0] + pooler_bias
        pooled = pooled * (1 + erf(pooled / np.sqrt(2))) / 2 if self._config.is_relative else np.tanh(pooled)
        scores = log_softmax(classifier @ pooled + bias)
        label = self._checkpoint.contradiction
        return float(scores[label] - np.logaddexp.reduce(np.delete(scores, label)))

    def _add_layer(self, graph: Graph, state: str, name: str, is_last: bool) -> tuple[str, str]:
        """The next states, and the output tokens' attention."""
        projection = f"{name}.attention.self.{{}}{'_proj' if self._config.is_relative else ''}"
        quantized = query_rows = graph.quantize_rows(state)
        if is_last:
            state = graph.add_node("Gather", state, "output_indices", axis=0)
            query_rows = graph.quantize_rows(state)

        def project(rows: tuple[str, str], part: str, order: list[int], scale: float | np.float32 = 1) -> str:
            weight, bias = self._read_dense(projection.format(part))
            projected = graph.add_node("Reshape", graph.add_dense(rows, weight * scale, bias * scale), self._by_head)
            return graph.add_node("Transpose", projected, perm=order)

        queries = project(query_rows, "query", [1, 0, 2], self._scale)
        keys = project(quantized, "key", [1, 2, 0])
        scores = graph.add_node("MatMul", queries, keys)
        if self._config.is_relative:
            as_keys = project_distances(self._checkpoint, projection.format("key")).transpose(0, 2, 1)
            as_queries = project_distances(self._checkpoint, projection.format("query")) * self._scale
            to_position = graph.add_node(
                "MatMul", queries, graph.add_node("Slice", as_keys, "first", "last", np.array([2]))
            )
            from_position = graph.add_node(
                "MatMul", graph.add_node("Slice", as_queries, "first", "last", np.array([1])), keys
            )
            distance_input = "output_distances" if is_last else "distances"
            scores = graph.add_node(
                "Add", scores, graph.add_node("GatherElements", to_position, distance_input, axis=2)
            )
            scores = graph.add_node(
                "Add", scores, graph.add_node("GatherElements", from_position, distance_input, axis=1)
            )
        weights = graph.add_node("Softmax", scores)
        mixed = graph.add_node("MatMul", weights, project(quantized, "value", [1, 0, 2]))
        mixed = graph.add_node("Transpose", mixed, perm=[1, 0, 2])
        mixed = graph.add_node("Reshape", mixed, np.array([-1, self._config.hidden_size]))
        state = self._add_residual(graph, state, mixed, f"{name}.attention.output")
        wide = graph.add_node(
            "Gelu", graph.add_dense(graph.quantize_rows(state), *self._read_dense(f"{name}.intermediate.dense"))
        )
        state = self._add_residual(graph, state, wide, f"{name}.output")
        return state, weights if is_last else graph.add_node("Gather", weights, "output_indices", axis=1)

    def _read_dense(self, name: str) -> tuple[Array, Array]:
        weight, bias = self._checkpoint.read_layer(name)
        if f"{name}.up" in self._adapter:
            weight = weight + self._adapter[f"{name}.up"] @ self._adapter[f"{name}.down"]
        return weight, bias

    def _add_residual(self, graph: Graph, state: str, change: str, name: str) -> str:
        change = graph.add_dense(graph.quantize_rows(change), *self._read_dense(f"{name}.dense"))
        return self._add_layer_norm(graph, graph.add_node("Add", state, change), name)

    def _add_layer_norm(self, graph: Graph, state: str, name: str) -> str:
        gain, bias = self._checkpoint.read_layer(f"{name}.LayerNorm")
        return graph.add_node("LayerNormalization", state, gain, bias, epsilon=self._config.layer_norm_eps)


def project_distances(checkpoint: Checkpoint, projection: str) -> Array:
    """Heads by buckets by width: every distance as a key or as a query. It is the same for all texts."""
    config = checkpoint.config
    distances = checkpoint.read_tensor("encoder.rel_embeddings.weight")
    if "encoder.LayerNorm.weight" in checkpoint:
        gain, bias = checkpoint.read_layer("encoder.LayerNorm")
        spread = np.sqrt(distances.var(axis=1, keepdims=True) + config.layer_norm_eps)
        distances = (distances - distances.mean(axis=1, keepdims=True)) / spread * gain + bias
    weight, bias = checkpoint.read_layer(projection)
    table: Array = (distances @ weight.T + bias).reshape(len(distances), config.num_attention_heads, -1)
    return table.transpose(1, 0, 2)


def compute_distance_buckets(config: Config, length: int) -> Array:
    """Of each token from every other. Far distances share buckets, by their logarithm."""
    half = config.position_buckets // 2
    longest = config.max_relative_positions if config.max_relative_positions > 0 else config.max_position_embeddings
    distance = np.arange(1 - length, length)
    far = np.ceil(np.log(np.maximum(abs(distance), half) / half) / np.log((longest - 1) / half) * (half - 1)) + half
    bucket = np.where(abs(distance) <= half, distance, np.sign(distance) * far.astype(np.int64))
    bucket = np.clip(bucket + config.position_buckets, 0, 2 * config.position_buckets - 1)
    return np.asarray(bucket[np.subtract.outer(np.arange(length), np.arange(length)) + length - 1])
