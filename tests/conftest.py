import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import model_fixtures
import pytest

import stancemap

# The models are tiny, and results are compared between processes.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(autouse=True)
def isolate_allowlist(tmp_path_factory, monkeypatch):
    """Keep tests from reading or writing the user's allowlist of endpoints."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))


@pytest.fixture(scope="session")
def data():
    """The directory of real data sets, which are not part of the project."""
    directory = os.environ.get("STANCEMAP_DATA")
    if not directory or not Path(directory).is_dir():
        pytest.skip("STANCEMAP_DATA does not name the directory of test data")
    return Path(directory).absolute()


@pytest.fixture(scope="module")
def browser():
    """The Chromium on PATH, headless."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("no Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def tiny_causal(tmp_path_factory):
    return model_fixtures.create_causal_model(tmp_path_factory.mktemp("models") / "tiny-causal")


@pytest.fixture(scope="session")
def tiny_sentiment(tmp_path_factory):
    return model_fixtures.create_sentiment_model(
        tmp_path_factory.mktemp("models") / "tiny-sentiment"
    )


@pytest.fixture(scope="session")
def tiny_entailment(tmp_path_factory):
    return model_fixtures.create_entailment_model(
        tmp_path_factory.mktemp("models") / "tiny-entailment"
    )


@pytest.fixture(scope="session")
def tiny_settings(tiny_causal, tiny_entailment):
    return model_fixtures.create_tiny_settings(tiny_causal, tiny_entailment)


@pytest.fixture(scope="session")
def study_inputs(tmp_path_factory, tiny_settings):
    """The `posts` and `settings` of a small synthetic study."""
    from stancemap.synthetic import Design, write_demo

    design = Design(authors=120, communities=4, posts_per_author=12)
    demo = write_demo(tmp_path_factory.mktemp("inputs"), design=design)
    methods = {"methods": ["finetuned-mp", "combined"]}
    return SimpleNamespace(posts=demo.posts, settings=demo.settings | tiny_settings | methods)


@pytest.fixture(scope="session")
def finished_study(tmp_path_factory, study_inputs):
    """The finished study of `study_inputs`, for reading only. Use `study` to modify one."""
    output_directory = tmp_path_factory.mktemp("finished") / "study"
    return stancemap.run(study_inputs.posts, output_directory, settings=study_inputs.settings)


@pytest.fixture
def study(finished_study, tmp_path):
    """A copy of the finished study."""
    return stancemap.Study.open(shutil.copytree(finished_study.store.root, tmp_path / "study"))
