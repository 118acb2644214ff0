"""Running the command, and comparing studies."""

import os
import pkgutil
import re
import sys

import stancemap

UNUSED_STAGES = ("targets", "poll")
"""Disabled in the shared test study, which names its targets and has no questions."""


def list_preloaded_modules():
    """Return the modules that a run imports lazily, for a fork server to import once."""
    modules = pkgutil.walk_packages(stancemap.__path__, "stancemap.")
    return [
        *(module.name for module in modules if module.name != "stancemap.__main__"),
        "peft",
        "sklearn.linear_model",
        "transformers.models.gpt2.modeling_gpt2",
        "transformers.models.roberta.modeling_roberta",
        "vl_convert",
    ]


def run_command(arguments, log):
    """Run the `stancemap` command in this process, with stderr redirected to `log`."""
    from stancemap.cli import main

    os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), 2)
    sys.argv = ["stancemap", *map(str, arguments)]
    main()


def build_run_arguments(study, study_inputs, output_directory):
    """Return the arguments that reproduce `study` in `output_directory`."""
    return [
        "run",
        study_inputs.posts,
        "-o",
        output_directory,
        "--config",
        study.store.get_path("study.toml"),
    ]


def list_started_stages(log):
    return re.findall(r"(?m)^Running (\w+)", log.read_text())


def read_public_files(study_directory):
    """Return the content of each file outside work/, by relative path."""
    files = {
        file.relative_to(study_directory): file
        for file in study_directory.rglob("*")
        if file.is_file()
    }
    return {str(name): f.read_bytes() for name, f in files.items() if name.parts[0] != "work"}


def get_shard_mtimes(study_directory, stage="*"):
    """Return the modification time of each completed shard's result."""
    return {
        file: file.stat().st_mtime_ns
        for file in study_directory.glob(f"work/tasks/{stage}/*/done.json")
    }


def snapshot_directory(directory):
    """Return each entry's size and mtime. A transient file changes its directory's mtime."""
    paths = [directory, *directory.rglob("*")]
    return {path: (path.stat().st_size, path.stat().st_mtime_ns) for path in paths}
