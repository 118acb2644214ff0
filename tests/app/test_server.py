import shutil

import httpx
import pytest
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.testclient import TestClient

import stancemap
from stancemap.app.security import AccessGuard
from stancemap.app.server import serve_study
from stancemap.errors import ResourceError


def call_api(server, name, **body):
    return server.client.post(f"/api/{name}", json=body).raise_for_status().json()


def label_next_passage(server, coder, label):
    passage = call_api(server, "queue", coder=coder)["passage"]
    call_api(server, "sample-label", coder=coder, passage_id=passage["passage_id"], label=label)
    return passage


@pytest.mark.parametrize("path", ["/", "/app.js", "/labels.csv", "/api/passages"])
def test_every_route_requires_the_token_host_and_origin(server, path):
    def get_status(**options):
        method = "POST" if path.startswith("/api") else "GET"
        return server.client.request(method, path, json={}, **options).status_code

    port = server.url.port
    assert get_status() == 200
    assert get_status(headers={"Host": f"localhost:{port}"}) == 200
    assert get_status(headers={"Origin": f"http://127.0.0.1:{port}"}) == 200
    assert (
        httpx.get(server.url.copy_with(path=path, query=None), trust_env=False).status_code == 403
    )
    for token in ("", "é", server.url.params["token"][:-1]):
        assert get_status(params={"token": token}) == 403
    for headers in (
        {"Host": f"other.invalid:{port}"},
        {"Origin": "http://other.invalid"},
        {"Origin": f"http://localhost:{port}"},
        {"Origin": "null"},
    ):
        assert get_status(headers=headers) == 403


def test_launch_url_redirects_once():
    guard = AccessGuard(8000)
    app = Starlette(middleware=[Middleware(BaseHTTPMiddleware, dispatch=guard.dispatch_request)])
    with TestClient(app, follow_redirects=False) as client:
        assert guard.token not in guard.launch_url
        assert guard.url.endswith(client.get(guard.launch_url).headers["location"])
        assert client.get(guard.launch_url).status_code == 403


def test_port_in_use_is_reported(server, markup_study):
    with pytest.raises(ResourceError, match="--port"):
        serve_study(markup_study, server.url.port, open_browser=False)


@pytest.mark.parametrize(
    ("name", "body", "status"),
    [
        ("passages", {"order": "row_id; DROP TABLE snapshot"}, 400),
        ("passages", {"since": "yesterday"}, 400),
        ("passages", {"offset": -1}, 400),
        ("passages", {"search": "x" * 100_000}, 413),
        ("queue", {"coder": " "}, 400),
        ("picked-label", {"coder": "x", "row_id": 1, "label": "maybe"}, 400),
        ("picked-label", {"coder": "x", "row_id": 10**9, "label": "none"}, 404),
        ("undo", {"coder": "x", "passage_id": "m0"}, 409),
        ("validation", {"margin": 0}, 400),
    ],
)
def test_invalid_requests_are_refused(server, name, body, status):
    assert server.client.post(f"/api/{name}", json=body).status_code == status


def test_filters_search_and_paging_match_get_passages(server, markup_study):
    passages = markup_study.get_passages(include_unscored=True)
    first = passages.dropna(subset="side").iloc[0]
    day = passages["time"].median().date()
    word = first["target"].split()[-1]
    for query, is_match in [
        ({"side": first["side"]}, passages["side"] == first["side"]),
        ({"kind": "repost"}, passages["kind"] == "repost"),
        ({"predicted": "scored"}, passages["stance"].notna()),
        ({"predicted": "none"}, passages["stance"].abs() <= 1 / 3),
        ({"since": str(day), "until": str(day)}, passages["time"].dt.date == day),
        ({"search": f"ONERROR {word.upper()}"}, passages["text"].str.contains(word, case=False)),
    ]:
        assert call_api(server, "passages", **query)["total"] == is_match.sum()
    assert call_api(server, "passages", search="%' OR 1=1 --") == {"total": 0, "passages": []}
    pages = [call_api(server, "passages", order="highest", offset=offset) for offset in (0, 50)]
    stances = [row["stance"] for page in pages for row in page["passages"]]
    assert stances == passages["stance"].nlargest(100).tolist()


def test_queue_is_blind_and_accepts_only_its_next_passage(server, markup_study):
    first_id, second_id = markup_study.to_label(2)["id"]
    passage = call_api(server, "queue", coder="Blind")["passage"]
    assert list(passage) == ["passage_id", "target", "sentence", "text"]
    assert passage["passage_id"] == first_id
    body = {"coder": "Blind", "label": "favor"}
    statuses = [
        server.client.post("/api/sample-label", json=body | {"passage_id": passage_id}).status_code
        for passage_id in (second_id, first_id, first_id)
    ]
    assert statuses == [409, 200, 409]
    assert call_api(server, "queue", coder=" BLIND")["passage"]["passage_id"] == second_id


def test_labels_survive_a_kill_and_a_moved_study(start_server, markup_study, tmp_path):
    directory = shutil.copytree(markup_study.store.root, tmp_path / "study")
    server = start_server(directory)
    passages = [label_next_passage(server, "Durable", label) for label in ("favor", "against")]
    server.process.kill()
    server.process.wait()
    labels = stancemap.Study.open(directory.rename(tmp_path / "moved")).export_labels()
    assert labels.query("coder == 'durable'")[["post_text", "label"]].to_numpy().tolist() == [
        [passages[0]["text"], "favor"],
        [passages[1]["text"], "against"],
    ]
