import zipfile
from pathlib import Path

import pytest
import torch
import transformers

from stancemap import Study
from stancemap.config.generate import Generate
from stancemap.config.train import Train
from stancemap.generative.sampling import LocalSampler
from stancemap.generative.weights import load_model, make_trainable, read_tensors
from stancemap.io.store import File
from stancemap.pipeline.stages.train import get_model_file

FORMAT_1_STUDY = Path(__file__).parent.parent / "stored" / "synthetic-format-1.zip"


@pytest.fixture
def stored_study(tmp_path, tiny_causal):
    with zipfile.ZipFile(FORMAT_1_STUDY) as archive:
        archive.extractall(tmp_path / "study")
    manifest = tmp_path / "study" / File.MANIFEST
    manifest.write_text(manifest.read_text().replace("/elsewhere/tiny-causal", tiny_causal))
    return Study.open(tmp_path / "study")


@pytest.fixture
def weights_path(stored_study):
    return stored_study.store.get_path(get_model_file("finetuned-mp", 2))


def test_format_1_adapters_export_as_the_product_of_their_factors(
    stored_study, weights_path, tiny_causal, tmp_path
):
    tensors = read_tensors(weights_path)
    expected = transformers.AutoModelForCausalLM.from_pretrained(tiny_causal).state_dict()
    for layer in {name.rpartition(".")[0] for name in tensors}:
        delta = tensors[f"{layer}.lora_down"] @ tensors[f"{layer}.lora_up"]
        assert delta.abs().max() > 1e-3
        expected[f"{layer}.weight"] = expected[f"{layer}.weight"] + delta

    directory = stored_study.export_model(2, tmp_path / "model")

    exported = transformers.AutoModelForCausalLM.from_pretrained(directory)
    torch.testing.assert_close(exported.state_dict(), expected)
    assert not (directory / "adapter_config.json").exists()


def test_format_1_adapters_sample_like_their_export(
    stored_study, weights_path, tiny_causal, tmp_path
):
    def sample_responses(model, path):
        settings = Generate(precision="float32", max_tokens=8)
        return LocalSampler(model, path, settings, torch.device("cpu"))(["The mayor"], [5], [0])

    directory = stored_study.export_model(2, tmp_path / "model")
    actual = sample_responses(tiny_causal, weights_path)
    assert actual == sample_responses(str(directory), None)
    assert actual != sample_responses(tiny_causal, None)


def test_new_adapters_have_the_format_1_layout(weights_path, tiny_causal):
    tensors = make_trainable(load_model(tiny_causal), Train(), seed=0)
    expected_shapes = {name: tensor.shape for name, tensor in read_tensors(weights_path).items()}
    assert {name: tensor.shape for name, tensor in tensors.items()} == expected_shapes
