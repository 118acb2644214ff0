import pytest

from stancemap.config.generate import Generate
from stancemap.errors import StancemapError
from stancemap.generative.endpoint import EndpointSampler
from stancemap.scoring.backends.openai_api import MAX_ATTEMPTS


def request_completions(server, count=1):
    return EndpointSampler(Generate(endpoint=server.url, endpoint_model="ada"))(
        ["I think"], [count], [5]
    )


def test_requests_repeat_until_count_is_reached(server):
    assert request_completions(server, 4) == [[" fine 0", " fine 1", " fine 2", " fine 0"]]
    (path, key, first), (_, _, second) = server.requests
    assert (path, key) == ("/v1/completions", "Bearer synthetic-key")
    assert (first["model"], first["prompt"], first["n"], second["n"]) == ("ada", "I think", 4, 1)
    assert first["seed"] != second["seed"]


def test_transient_failures_are_retried(server):
    server.script = [(429, ""), (503, ""), (None, "")]
    assert request_completions(server) == [[" fine 0"]]
    assert len(server.requests) == 4


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ([(500, "")] * MAX_ATTEMPTS, "failed 6 times"),
        ([(401, "Wrong key synthetic-key")], "key in OPENAI_API_KEY"),
        ([(404, "")], "endpoint_model"),
        ([(200, "<html>")], "no completions"),
        ([(200, '{"choices": []}')], "no completions"),
        ([(200, '{"choices": [{"message": "hi"}]}')], "no completions"),
    ],
)
def test_permanent_failures_raise_without_the_api_key(server, script, message):
    server.script = list(script)
    with pytest.raises(StancemapError, match=message) as raised:
        request_completions(server)
    assert "synthetic-key" not in str(raised.value)
    assert len(server.requests) == len(script)


@pytest.mark.parametrize(
    "url",
    [
        "host/v1",
        "http://me:key@host/v1",
        "http://host/v1?key=1",
        "http://host:port/v1",
        "http://host/v1 ",
    ],
)
def test_invalid_or_credential_bearing_url_is_rejected(url):
    with pytest.raises(ValueError, match="endpoint"):
        Generate(endpoint=url, endpoint_model="ada")
