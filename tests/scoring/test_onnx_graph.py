import numpy as np
import pytest
from scipy.special import ndtr

from stancemap.scoring.backends.onnx_graph import GraphBuilder


def test_session_does_not_reference_the_arrays_that_it_was_built_from():
    graph, weight = GraphBuilder(), np.ones((200, 200), np.float32)
    x = graph.add_input("x", np.float32, [200, 200])
    session = graph.create_session({"y": graph.add_operator("Add", x, weight)}, threads=1)
    weight[:] = 7
    assert (session.run(None, {"x": np.zeros_like(weight)})[0] == 1).all()


@pytest.mark.parametrize("is_gelu_output", [False, True])
def test_int8_product_is_accurate_for_rows_of_any_magnitude(is_gelu_output):
    generator = np.random.default_rng(0)
    weight = generator.normal(size=(256, 64)).astype(np.float32)
    x = generator.normal(size=(3, 256)) * [[0.5], [2], [300]]
    x = (x * ndtr(x) if is_gelu_output else x).astype(np.float32)
    graph = GraphBuilder()
    name = graph.add_input("x", np.float32, x.shape)
    product = graph.add_int8_matmul(name, weight, is_gelu_output=is_gelu_output)
    actual = graph.create_session({"y": product}, threads=1).run(None, {"x": x})[0]
    assert ((actual - x @ weight).std(axis=1) < 0.03 * (x @ weight).std(axis=1)).all()
