"""Only an endpoint that the user passed or listed receives passages and the API key."""

import pytest
from endpoint_fixtures import create_completion, serve_api
from typer.testing import CliRunner

import stancemap
from stancemap.cli import app
from stancemap.config.allowed_endpoints import (
    allow_endpoint,
    get_allowlist_path,
    is_endpoint_allowed,
)
from stancemap.config.generate import Generate
from stancemap.errors import ResourceError, SettingsError
from stancemap.generative.endpoint import EndpointSampler


@pytest.fixture
def server(monkeypatch):
    """A server that is not in the allowlist."""
    with serve_api(
        monkeypatch, lambda _: (200, create_completion('{"stance": "favor"}'))
    ) as server:
        get_allowlist_path().unlink()
        yield server


def test_endpoint_of_another_users_study_is_refused_until_listed(server, study_inputs, tmp_path):
    settings = {key: v for key, v in study_inputs.settings.items() if key != "score.model"} | {
        "methods": ["combined"],
        "score.mentions": 40,
        "score.endpoint": server.url,
        "score.endpoint_model": "chat-model",
    }
    directory = tmp_path / "study"
    study = stancemap.run(study_inputs.posts, directory, until="estimate", settings=settings)
    assert server.requests
    get_allowlist_path().unlink()
    server.requests.clear()

    with pytest.raises(SettingsError, match=r"allowed-endpoints\.txt") as raised:
        study.ask("people")
    assert server.url in str(raised.value)
    result = CliRunner().invoke(app, ["ask", str(directory), "people"])
    assert result.exit_code != 0
    with pytest.raises(SettingsError, match="not allowed"):
        stancemap.run(study_inputs.posts, tmp_path / "rerun", config=directory / "study.toml")
    assert server.requests == []
    assert not (tmp_path / "rerun").exists()

    get_allowlist_path().write_bytes(f"\ufeff{server.url}/\r\n".encode())
    study.ask("people")
    assert server.requests


def test_generation_refuses_an_unlisted_endpoint(server):
    sampler = EndpointSampler(Generate(endpoint=server.url, endpoint_model="ada"))
    with pytest.raises(SettingsError, match=r"generate\.endpoint"):
        sampler(["I think"], [1], [0])
    assert server.requests == []


def test_allowlist_matches_the_whole_url(server):
    allow_endpoint(server.url)
    assert is_endpoint_allowed(server.url + "/")
    for url in (server.url + "0", server.url[:-3], server.url.replace("http:", "https:")):
        assert not is_endpoint_allowed(url)


def test_unwritable_allowlist_names_the_variable(server, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "file"))
    with pytest.raises(ResourceError, match="XDG_CONFIG_HOME"):
        allow_endpoint(server.url)
