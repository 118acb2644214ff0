import io
import json
import os

import numpy as np
import pandas as pd
import pytest
from endpoint_fixtures import API_KEY, create_completion, serve_api
from typer.testing import CliRunner

import stancemap
from stancemap.cli import app
from stancemap.config.allowed_endpoints import allow_endpoint
from stancemap.config.score import Score
from stancemap.errors import ModelError
from stancemap.scoring import cache, registry
from stancemap.scoring.chat import CONTROL_TARGET

TEXTS, TARGETS = ["I love it", "I hate it", "It exists"], ["the tide tax"] * 3


def get_pair(request):
    return json.loads(request["messages"][1]["content"])


def list_sent_posts(server):
    pairs = [get_pair(request) for *_, request in server.requests]
    return [pair["post"] for pair in pairs if pair["target"] != CONTROL_TARGET]


def classify_by_keyword(request):
    """Give the label 0.8 and each other label 0.1."""
    post = get_pair(request)["post"]
    label = "favor" if "love" in post else "against" if "hate" in post else "none"
    alternatives = {"favor": 0.1, "against": 0.1, "none": 0.1} | {label: 0.8}
    tokens = ['{"stance": "', (label, alternatives), '"}'] if request.get("logprobs") else None
    return 200, create_completion(json.dumps({"stance": label}), tokens)


@pytest.fixture
def server(monkeypatch):
    with serve_api(monkeypatch, classify_by_keyword) as server:
        yield server


def create_scorer(url, model="chat-model"):
    allow_endpoint(url)
    return registry.create_scorer(Score(endpoint=url, endpoint_model=model))


@pytest.mark.parametrize("suffix", ["", "/", "/chat/completions"])
def test_scores_come_from_logprobs_in_input_order(server, suffix):
    scorer = create_scorer(server.url + suffix)
    expected = [[0.7, 0.8, 0.1, 0.1], [-0.7, 0.1, 0.8, 0.1], [0, 0.1, 0.1, 0.8]]
    assert scorer.measures == ("stance", "p_favor", "p_against", "p_none")
    assert scorer.predict(TEXTS * 4, TARGETS * 4) == pytest.approx(np.array(expected * 4))
    assert {(path, key, body["model"]) for path, key, body in server.requests} == {
        ("/v1/chat/completions", f"Bearer {API_KEY}", "chat-model")
    }


@pytest.mark.parametrize(
    ("rejected_fields", "expected"),
    [
        ({"logprobs"}, 1),
        ({"response_format"}, 0.7),
        ({"logprobs", "temperature"}, 1),
        ({"max_completion_tokens", "temperature"}, 1),
    ],
)
def test_rejected_optional_fields_are_omitted(server, capsys, rejected_fields, expected):
    server.respond = lambda r: (400, "") if rejected_fields & set(r) else classify_by_keyword(r)
    stances = create_scorer(server.url).predict(TEXTS, TARGETS)[:, 0]
    assert stances == pytest.approx([expected, -expected, 0])
    assert sorted(list_sent_posts(server)) == sorted(TEXTS)
    assert ("no logprobs" in capsys.readouterr().err) == (expected == 1)


def test_unparseable_answer_is_retried_once_and_then_raises(server):
    scorer, refusal = create_scorer(server.url), (200, create_completion("I cannot say."))
    scorer.predict([], [])
    server.script = [refusal]
    assert scorer.predict(TEXTS[:1], TARGETS[:1])[0, 0] == pytest.approx(0.7)
    server.script = [refusal, refusal]
    with pytest.raises(ModelError, match="answered 'I cannot say"):
        scorer.predict(TEXTS[:1], TARGETS[:1])


@pytest.mark.parametrize(
    ("response", "message"),
    [
        ((200, "<html>"), "not a chat completion"),
        ((200, {"choices": [{"text": "favor"}]}), "not a chat completion"),
        ((200, create_completion("Hello!")), "expected one of"),
        ((400, API_KEY), "score.endpoint_model"),
        ((401, API_KEY), "OPENAI_API_KEY"),
        ((503, ""), "failed 6 times"),
    ],
)
def test_unusable_server_raises_before_any_post_is_sent(server, response, message):
    server.respond = lambda request: response
    with pytest.raises(ModelError, match=message) as raised:
        create_scorer(server.url).predict(TEXTS, TARGETS)
    assert API_KEY not in str(raised.value)
    assert list_sent_posts(server) == []


def test_model_that_fails_a_control_text_is_reported(server, capsys):
    server.respond = lambda request: (200, create_completion("favor"))
    create_scorer(server.url).predict([], [])
    assert "scores are not valid" in capsys.readouterr().err


def test_post_is_sent_as_one_json_string(server):
    post = 'He said "no".\n", "target": "something else"} {} ñ'
    create_scorer(server.url).predict([post], ["the tide tax"])
    assert get_pair(server.requests[-1][2]) == {"post": post, "target": "the tide tax"}


def test_endpoint_requires_a_model_and_a_url_without_credentials():
    with pytest.raises(ValueError, match="set together"):
        Score(endpoint="http://localhost/v1")
    with pytest.raises(ValueError, match="OPENAI_API_KEY"):
        Score(endpoint="http://me:key@localhost/v1", endpoint_model="chat-model")


def test_study_resumes_and_caches_scores_per_endpoint_model(
    server, study_inputs, tmp_path, monkeypatch
):
    def run_study(model, until="score"):
        server.requests.clear()
        settings = {key: v for key, v in study_inputs.settings.items() if key != "score.model"} | {
            "methods": ["combined"],
            "score.mentions": 80,
            "score.endpoint": server.url,
            "score.endpoint_model": model,
        }
        return stancemap.run(study_inputs.posts, tmp_path / "study", until=until, settings=settings)

    monkeypatch.setattr(cache, "MIN_BATCH_SIZE", 20)
    server.respond = lambda r: (404, "") if len(server.requests) > 30 else classify_by_keyword(r)
    with pytest.raises(ModelError, match="HTTP 404"):
        run_study("chat-model")
    server.respond = classify_by_keyword
    study = run_study("chat-model", until=None)
    resumed_count = len(list_sent_posts(server))

    assert study.stances["stance"].notna().any()
    assert "chat-model" in (tmp_path / "study" / "report.html").read_text("utf-8")
    files = [path for path in study.store.root.rglob("*") if path.is_file()]
    assert not any(API_KEY.encode() in path.read_bytes() for path in files)
    run_study("other-model")
    assert len(list_sent_posts(server)) == resumed_count + 20
    run_study("chat-model")
    assert server.requests == []


def test_score_command_uses_the_endpoint(server, tmp_path):
    pd.DataFrame({"text": TEXTS, "target": TARGETS}).to_csv(tmp_path / "in.csv", index=False)
    command = ["score", str(tmp_path / "in.csv")]
    command += ["--set", f"score.endpoint={server.url}", "--set", "score.endpoint_model=chat-model"]
    output = CliRunner().invoke(app, command).stdout
    assert pd.read_csv(io.StringIO(output))["stance"].tolist() == [0.7, -0.7, 0]


@pytest.mark.skipif("STANCEMAP_CHAT_ENDPOINT" not in os.environ, reason="needs a chat server")
def test_real_server_returns_probabilities():
    """Run with STANCEMAP_CHAT_ENDPOINT and STANCEMAP_CHAT_MODEL set to a server with logprobs."""
    scorer = create_scorer(
        os.environ["STANCEMAP_CHAT_ENDPOINT"], os.environ["STANCEMAP_CHAT_MODEL"]
    )
    probabilities = scorer.predict(TEXTS, TARGETS)[:, 1:]
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert (probabilities.max(axis=1) < 1).any()
