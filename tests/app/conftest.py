import subprocess
import sys
from contextlib import ExitStack
from types import SimpleNamespace

import httpx
import pandas as pd
import pytest

import stancemap


@pytest.fixture(scope="package")
def start_server():
    """Start `stancemap serve` on a study. The result has its process, URL and an HTTP client."""
    with ExitStack() as stack:

        def start_process(study_directory):
            command = [sys.executable, "-m", "stancemap", "serve", study_directory, "--no-browser"]
            process = stack.enter_context(
                subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
            )
            stack.callback(process.terminate)
            url = httpx.URL(process.stdout.readline().strip())
            assert url.host == "127.0.0.1"
            client = httpx.Client(
                base_url=url.copy_with(query=None), params=url.params, trust_env=False, timeout=60
            )
            return SimpleNamespace(process=process, url=url, client=stack.enter_context(client))

        yield start_process


@pytest.fixture(scope="package")
def markup():
    return "</script><img src=x onerror=window.injected=1>"


@pytest.fixture(scope="package")
def markup_study(tmp_path_factory, study_inputs, markup):
    """A study with markup in every post and in the name of a target."""
    posts = pd.read_parquet(study_inputs.posts)
    targets = pd.read_csv(study_inputs.settings["targets"])
    targets.loc[0, ["target", "aliases"]] = ["<b>bold</b> & co", targets["target"][0]]
    directory = tmp_path_factory.mktemp("markup")
    targets.to_csv(directory / "targets.csv", index=False)
    settings = {"methods": ["combined"], "targets": str(directory / "targets.csv"), "survey": {}}
    return stancemap.run(
        posts.assign(text=posts["text"] + f" {markup}"),
        directory / "study",
        settings=study_inputs.settings | settings,
        until="estimate",
    )


@pytest.fixture(scope="package")
def server(start_server, markup_study):
    """A server that the tests share. Each test labels under its own coder name."""
    return start_server(markup_study.store.root)
