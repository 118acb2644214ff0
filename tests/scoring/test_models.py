"""Models load whole or not at all."""

import shutil
import subprocess
import sys

import pytest

from stancemap.errors import ModelError
from stancemap.scoring.backends import devices
from stancemap.scoring.backends.models import fetch_model


@pytest.mark.parametrize(
    ("pattern", "message"),
    [("tokenizer*", "no tokenizer"), ("config.json", "no config"), ("model.*", "no weights")],
)
def test_directory_with_a_missing_file_is_refused(tiny_entailment, tmp_path, pattern, message):
    shutil.copytree(tiny_entailment, tmp_path / "model", ignore=shutil.ignore_patterns(pattern))
    with pytest.raises(ModelError, match=message):
        fetch_model(str(tmp_path / "model"))


def test_truncated_weights_are_refused(tiny_entailment, tmp_path):
    path = shutil.copytree(tiny_entailment, tmp_path / "model") / "model.safetensors"
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(ModelError, match="truncated"):
        fetch_model(str(path.parent))


def test_interrupted_download_is_completed_at_the_pinned_revision(
    tiny_entailment, tmp_path, monkeypatch
):
    revision, requested_revisions = "a" * 40, []
    snapshot = tmp_path / "models--someone--model" / "snapshots" / revision
    shutil.copytree(tiny_entailment, snapshot, ignore=shutil.ignore_patterns("tokenizer*"))

    def download_snapshot(repository, revision, **_):
        requested_revisions.append((repository, revision))
        return shutil.copytree(tiny_entailment, snapshot, dirs_exist_ok=True)

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.snapshot_download", download_snapshot)
    assert (fetch_model(f"someone/model@{revision}") / "tokenizer.json").is_file()
    assert set(requested_revisions) == {("someone/model", revision)}
    requested_revisions.clear()
    assert fetch_model(f"someone/model@{revision}") == snapshot
    assert not requested_revisions


def test_onnxruntime_telemetry_is_disabled_before_its_import():
    code = (
        "import os, sys, stancemap.scoring.backends.runtime\n"
        "print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == [
        "1",
        "False",
    ]


def test_gpu_without_kernels_falls_back_to_the_cpu(monkeypatch):
    def raise_kernel_error(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.backends.mps.is_available", lambda: True)
    monkeypatch.setattr("torch.ones", raise_kernel_error)
    monkeypatch.setattr("ctypes.CDLL", lambda name: None)
    monkeypatch.setattr(devices, "has_usable_cuda", devices.has_usable_cuda.__wrapped__)
    assert devices.select_device("auto").type == "cpu"


@pytest.mark.parametrize(("capability", "expected"), [((7, 5), False), ((8, 0), True)])
def test_bfloat16_is_used_only_where_it_is_native(monkeypatch, capability, expected):
    import torch

    monkeypatch.setattr("torch.cuda.get_device_capability", lambda device: capability)
    assert devices.supports_bfloat16(torch.device("cuda")) is expected
