"""The CPU engine: ONNX Runtime graphs with int8 matrix products."""

import os
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

# ONNX Runtime reads this at import; its API call for the same purpose comes too late.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

Floats = NDArray[np.float32]
Operand = str | NDArray[Any] | np.generic

# Without VNNI, x86 sums pairs of uint8 * int8 products in 16 bits: larger weights would saturate.
WEIGHT_LEVELS = 63
MIN_EXTERNAL_SIZE = 10_000
GELU_MINIMUM = -0.17
GELU_ZERO_POINT = 16
SLOW_FUSIONS = ["SkipLayerNormFusion", "BiasGeluFusion"]
"""Their fused CPU kernels take longer than the operators that they replace."""


class GraphBuilder:
    """A graph under construction. Values are names; arrays become constants."""

    def __init__(self) -> None:
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._external_arrays: dict[str, NDArray[Any]] = {}
        self._inputs: list[ValueInfoProto] = []
        self._names = (f"v{number}" for number in count())

    def add_input(self, name: str, dtype: DTypeLike, shape: Sequence[int | str]) -> str:
        """Declare an input; a string in `shape` is a size that varies between calls."""
        element_type = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._inputs.append(helper.make_tensor_value_info(name, element_type, shape))
        return name

    def add_constant(self, value: Operand) -> str:
        """Return the name of `value`, adding it as an initializer if it is an array."""
        if isinstance(value, str):
            return value
        name = next(self._names)
        array = np.asarray(value)
        if array.size < MIN_EXTERNAL_SIZE:
            self._constants.append(numpy_helper.from_array(array, name))
        else:  # a placeholder: protobuf would copy the data four times on the way to the session
            self._external_arrays[name] = np.ascontiguousarray(array)
            tensor = TensorProto(
                name=name,
                data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
                dims=array.shape,
                data_location=TensorProto.EXTERNAL,
            )
            tensor.external_data.add(key="location", value=name)
            self._constants.append(tensor)
        return name

    def add_multi_output_operator(
        self, operator_type: str, outputs: int, *inputs: Operand, **attributes: Any
    ) -> list[str]:
        """Add an operator, such as `Split` or `com.microsoft.BiasGelu`, and name its outputs."""
        domain, _, operator_type = operator_type.rpartition(".")
        names = [next(self._names) for _ in range(outputs)]
        operands = [self.add_constant(value) for value in inputs]
        self._nodes.append(
            helper.make_node(operator_type, operands, names, domain=domain, **attributes)
        )
        return names

    def add_operator(self, operator_type: str, *inputs: Operand, **attributes: Any) -> str:
        """Add an operator with one output."""
        return self.add_multi_output_operator(operator_type, 1, *inputs, **attributes)[0]

    def add_int8_matmul(self, x: str, weight: Floats, *, is_gelu_output: bool = False) -> str:
        """Add `x @ weight`, computed in int8.

        Each row of `x` has its own scale, so that one token's outliers cost the others no
        precision and a text's result does not depend on its batch. GELU outputs are barely ever
        negative, so with `is_gelu_output` most levels go to positive values.
        """
        add = self.add_operator
        scale = np.maximum(np.abs(weight).max(axis=0), 1e-12) / WEIGHT_LEVELS
        zero = np.uint8(GELU_ZERO_POINT if is_gelu_output else 128)
        step = np.float32(1 / (255 - zero))
        min_peak = np.float32(-GELU_MINIMUM / (zero * step) if is_gelu_output else 1e-12)
        peak = add("ReduceMax", x if is_gelu_output else add("Abs", x), make_int64(-1))
        peak = add("Max", peak, min_peak)
        levels = add("QuantizeLinear", add("Mul", x, add("Reciprocal", peak)), step, zero)
        product = add(
            "com.microsoft.MatMulIntegerToFloat",
            *(levels, np.rint(weight / scale).astype(np.int8), step, scale, zero),
        )
        return add("Mul", product, peak)

    def create_session(
        self, outputs: Mapping[str, str], threads: int, *, is_shared: bool = False
    ) -> Any:
        """Compile the graph; `outputs` maps each output name to a float32 value.

        A session that `is_shared` with many others holds neither memory nor a core between calls.
        """
        nodes = self._nodes + [helper.make_node("Identity", [v], [k]) for k, v in outputs.items()]
        results = [helper.make_tensor_value_info(k, TensorProto.FLOAT, None) for k in outputs]
        model = helper.make_model(
            helper.make_graph(nodes, "stancemap", self._inputs, results, self._constants),
            opset_imports=[helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)],
            ir_version=9,
        )
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        if is_shared:
            options.enable_cpu_mem_arena = options.enable_mem_pattern = False
            options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        values = list(map(onnxruntime.OrtValue.ortvalue_from_numpy, self._external_arrays.values()))
        options.add_external_initializers(list(self._external_arrays), values)
        return onnxruntime.InferenceSession(
            model.SerializeToString(),
            options,
            providers=["CPUExecutionProvider"],
            disabled_optimizers=SLOW_FUSIONS,
        )


def make_int64(*values: ArrayLike) -> NDArray[np.int64]:
    """Return `values` as the int64 array that ONNX uses for shapes, axes and indices."""
    return np.array(values, dtype=np.int64)
