"""Resolving a model name to a complete local directory, and downloading it if necessary."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from stancemap.errors import ModelError
from stancemap.progress import logger

METADATA_PATTERNS = ["*.json", "*.txt", "*.model"]
WEIGHT_FILES = {
    "model.safetensors": "model*.safetensors",
    "pytorch_model.bin": "pytorch_model*.bin",
}
"""Each weight format, in order of preference, with the pattern that also matches its shards."""
TOKENIZER_FILE_SETS = (["tokenizer.json"], ["vocab.json", "merges.txt"], ["vocab.txt"], ["*.model"])
_HUB_NAME = re.compile(r"(?P<repository>\w[\w.-]*(?:/[\w.-]+)?)(?:@(?P<revision>[\w./-]+))?")


def fetch_model(name: str) -> Path:
    """Return the directory of a model, given as a directory, `name` or `name@revision`.

    Raises:
        ModelError: the model cannot be downloaded, or one of its files is missing or damaged.
    """
    directory = find_local_model(name)
    if not Path(name).is_dir() and (directory is None or _find_defect(directory)):
        directory = _download_model(name)
    assert directory is not None
    if defect := _find_defect(directory):
        raise ModelError(f"The model {name} is incomplete: {defect}. Download or copy it again.")
    return directory


def find_local_model(name: str) -> Path | None:
    """Return the directory `name`, or its snapshot in the hub's cache, complete or not."""
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError):  # not a valid repository name
        if match := _HUB_NAME.fullmatch(name):
            path = try_to_load_from_cache(
                match["repository"], "config.json", revision=match["revision"]
            )
            return Path(path).parent if isinstance(path, str) else None
    return None


def read_model_config(directory: Path) -> dict[str, Any]:
    """Return the content of a model's config.json."""
    try:
        return dict(json.loads((directory / "config.json").read_bytes()))
    except (ValueError, TypeError) as error:
        raise ModelError(f"{directory / 'config.json'} is not valid JSON: {error}.") from None


def _download_model(name: str) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import snapshot_download

    match = _HUB_NAME.fullmatch(name)
    if not match:
        raise ModelError(f"The model {name!r} is neither a directory nor a name on the hub.")
    logger.info(f"Downloading {match['repository']}.")

    def download_files(patterns: list[str]) -> Path:
        path = snapshot_download(
            match["repository"],
            revision=match["revision"],
            allow_patterns=patterns,
            ignore_patterns="*/*",
        )
        return Path(path)

    try:
        # The weights come last, so a snapshot that has them has all other files too.
        directory = download_files(METADATA_PATTERNS)
        for pattern in WEIGHT_FILES.values():
            if any(download_files([pattern]).glob(pattern)):
                break
    except Exception as error:  # the HTTP client's errors share no base class with the hub's
        reason = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"Could not download the model {name!r} ({reason}). Check the name, or choose another "
            "model: `--set score.model=bundled` selects the bundled scorer, and "
            "`--set train.model=NAME` a language model. For a machine with no internet, run "
            "`stancemap download` first."
        ) from error
    return directory


def _find_defect(directory: Path) -> str | None:
    """Describe the first file that is missing or damaged; None if the model is complete."""
    from safetensors import SafetensorError, safe_open

    if not (directory / "config.json").is_file():
        return "it has no config.json"
    if not any(all(any(directory.glob(f)) for f in files) for files in TOKENIZER_FILE_SETS):
        return "it has no tokenizer (tokenizer.json or a vocabulary file)"
    for file_name in WEIGHT_FILES:
        index = directory / f"{file_name}.index.json"
        if not index.is_file() and not (directory / file_name).is_file():
            continue
        shards = json.loads(index.read_bytes())["weight_map"] if index.is_file() else {}
        for path in map(directory.joinpath, sorted(set(shards.values())) or [file_name]):
            if not path.is_file():
                return f"it has no {path.name}"
            try:
                if path.suffix == ".safetensors":
                    safe_open(path, "numpy")
            except SafetensorError:
                return f"{path.name} is truncated or damaged"
        return None
    return f"it has no weights ({' or '.join(WEIGHT_FILES)})"
