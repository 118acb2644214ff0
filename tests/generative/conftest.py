import pytest
from endpoint_fixtures import serve_api


def complete_prompt(request):
    """Return at most three choices, like a server that limits `n`."""
    return 200, {"choices": [{"text": f" fine {n}\nmore"} for n in range(min(3, request["n"]))]}


@pytest.fixture
def server(monkeypatch):
    with serve_api(monkeypatch, complete_prompt) as server:
        yield server
