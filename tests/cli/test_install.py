"""The package installs from wheels alone into an empty environment, and runs without torch."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from stancemap import Study

pytestmark = pytest.mark.network

ROOT = Path(__file__).parents[2]
MAX_INSTALL_BYTES = 1_200_000_000
TORCH_PACKAGES = {"torch", "transformers", "peft"}
UV_PIP = [sys.executable, "-m", "uv", "pip"]


def install_wheel(source, python):
    """Install with pip and no constraints, which selects the latest release of each dependency."""
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist"]
    subprocess.run(build, cwd=source, check=True)  # builds the wheel from the source distribution
    [wheel] = source.glob("dist/*.whl")
    pip = [sys.executable, "-m", "pip", "--python", python]
    subprocess.run([*pip, "install", "--only-binary", ":all:", wheel], check=True)


def install_git_url(source, python):
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for arguments in (["init"], ["add", "."], [*author, "commit", "-m", "Copy"]):
        subprocess.run(["git", *arguments], cwd=source, check=True)
    options = ["--python", python, "--constraints", ROOT / "constraints.txt"]
    subprocess.run([*UV_PIP, "install", *options, f"git+{source.as_uri()}"], check=True)


@pytest.mark.parametrize("install", [install_wheel, install_git_url])
def test_demo_runs_in_a_clean_environment(tmp_path, monkeypatch, install):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.chdir(tmp_path)
    source, environment = tmp_path / "source", tmp_path / "environment"
    shutil.copytree(ROOT / "src", source / "src")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, source)
    venv.create(environment, symlinks=os.name != "nt")
    scripts = environment / ("Scripts" if os.name == "nt" else "bin")
    install(source, scripts / "python")
    shutil.rmtree(source)

    files = [path for path in environment.rglob("*") if path.is_file(follow_symlinks=False)]
    assert sum(path.stat().st_size for path in files) <= MAX_INSTALL_BYTES
    installed = {path.parent.name.partition("-")[0] for path in files if path.name == "METADATA"}
    assert "stancemap" in installed
    assert not installed & TORCH_PACKAGES

    demo = [scripts / "stancemap", "demo", "--set", "score.mentions=100"]
    process = subprocess.run(demo, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    assert "Warning" not in process.stderr
    assert Study.open("demo").stances["stance"].notna().any()
    assert "ynthetic" in Path("demo/report.html").read_text(encoding="utf-8")

    process = subprocess.run([*demo, "--method", "finetuned"], capture_output=True, text=True)
    assert process.returncode == 1
    assert 'pip install ".[torch]"' in process.stderr
    assert "Traceback" not in process.stderr
    shutil.rmtree(environment)  # pytest keeps the directories of its last three sessions


@pytest.mark.parametrize(
    "platform", ["x86_64-manylinux_2_28", "x86_64-pc-windows-msvc", "aarch64-apple-darwin"]
)
def test_dependencies_resolve_to_wheels(monkeypatch, platform):
    monkeypatch.setenv("MACOSX_DEPLOYMENT_TARGET", "14.0")
    options = ["--python", sys.executable, "--python-platform", platform, "--only-binary", ":all:"]
    output = subprocess.check_output(
        [*UV_PIP, "compile", *options, "--no-annotate", "--no-header", ROOT / "pyproject.toml"],
        text=True,
    )
    packages = {line.partition("==")[0] for line in output.splitlines()}
    assert "onnxruntime" in packages
    assert not packages & TORCH_PACKAGES
