"""An ONNX graph written step by step, with its large matrices in 8 bits."""

import os
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime reads it as it loads.

import numpy as np
import onnx
import onnxruntime

from headweight.base.arrays import Array

onnxruntime.disable_telemetry_events()

Value = str | Array  # a step's name, or a constant
_FUSED = "com.microsoft"
# With weights of a full 8 bits, sums of products overflow on x86 processors that lack VNNI.
_MAX_WEIGHT = 63


class Graph:
    def __init__(self, **inputs: type[np.generic]) -> None:
        self._inputs = [
            onnx.helper.make_tensor_value_info(name, onnx.helper.np_dtype_to_tensor_dtype(np.dtype(kind)), None)
            for name, kind in inputs.items()
        ]
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def add_node(self, operator: str, *inputs: Value, **attributes: Any) -> str:
        name = f"step{len(self._nodes)}"
        self._nodes.append(onnx.helper.make_node(operator, list(map(self._get_name, inputs)), [name], **attributes))
        return name

    def quantize_rows(self, rows: str) -> tuple[str, str]:
        """Rows in 8 bits, and the size of each. A few tokens have huge values, which one scale for all would follow."""
        size = self.add_node("ReduceMax", self.add_node("Abs", rows), np.array([1]))
        size = self.add_node("Max", size, np.array(1e-9, np.float32))
        return self.add_node("QuantizeLinear", self.add_node("Div", rows, size), *_get_activation_quantization()), size

    def add_dense(self, quantized: tuple[str, str], weight: Array, bias: Array) -> str:
        rows, size = quantized
        scales = np.maximum(np.abs(weight).max(axis=1), 1e-9) / np.float32(_MAX_WEIGHT)
        integers = np.rint(weight / scales[:, None]).astype(np.int8).T
        scale, zero = _get_activation_quantization()
        product = self.add_node("MatMulIntegerToFloat", rows, integers, scale, scales, zero, domain=_FUSED)
        return self.add_node("Add", self.add_node("Mul", product, size), bias)

    def create_session(self, outputs: list[str]) -> Any:
        """On one thread, as the engines give every core its own block."""
        results = [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs]
        graph = onnx.helper.make_graph(self._nodes, "encoder", self._inputs, results, self._constants)
        versions = [onnx.helper.make_opsetid("", 20), onnx.helper.make_opsetid(_FUSED, 1)]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        model = onnx.helper.make_model(graph, opset_imports=versions, ir_version=9)
        return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])

    def _get_name(self, value: Value) -> str:
        if isinstance(value, str):
            return value
        name = f"constant{len(self._constants)}"
        self._constants.append(onnx.numpy_helper.from_array(value, name))
        return name


def _get_activation_quantization() -> tuple[Array, Array]:
    """What takes values from -1 to 1 into an unsigned byte."""
    return np.array(1 / 127, np.float32), np.array(128, np.uint8)
