"""Int8 matrix products for frozen layers, which dominate the time of LoRA training on a CPU."""

from functools import cached_property, partial
from typing import Any

import numpy as np
import torch

from stancemap.scoring.backends.onnx_graph import Floats, GraphBuilder


def quantize_frozen_layers(model: Any) -> None:
    """On a CPU, run the frozen linear layers of `model` on the int8 engine, in both directions."""
    if model.device.type != "cpu":
        return
    for module in model.modules():
        if isinstance(module, torch.nn.Linear) and not module.weight.requires_grad:
            weight = module.weight.numpy()
            products = _Int8Product(weight.T), _Int8Product(weight)
            module.forward = partial(_Int8Linear.apply, products, module.bias)  # type: ignore[method-assign]


class _Int8Product:
    """Multiplies by a constant matrix. It is quantized on first use, as some get no gradient."""

    def __init__(self, weight: Floats) -> None:
        self._weight = weight

    @cached_property
    def _session(self) -> Any:
        graph = GraphBuilder()
        x = graph.add_input("x", np.float32, ["rows", len(self._weight)])
        return graph.create_session(
            {"product": graph.add_int8_matmul(x, self._weight)},
            threads=torch.get_num_threads(),
            is_shared=True,
        )

    def multiply(self, x: torch.Tensor) -> torch.Tensor:
        rows = x.detach().flatten(0, -2).contiguous().numpy()
        return torch.from_numpy(self._session.run(None, {"x": rows})[0]).view(*x.shape[:-1], -1)


class _Int8Linear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, products: Any, bias: torch.Tensor, x: torch.Tensor) -> torch.Tensor:
        forward_product, context.backward_product = products
        output: torch.Tensor = forward_product.multiply(x) + bias
        return output

    @staticmethod
    def backward(context: Any, *gradients: torch.Tensor) -> tuple[None, None, torch.Tensor]:
        return None, None, context.backward_product.multiply(gradients[0])
