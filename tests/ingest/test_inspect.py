from dump_fixtures import make_row, make_v1_tweet, to_json_lines
from typer.testing import CliRunner

from stancemap.cli import app


def run_inspect(path, *options):
    result = CliRunner().invoke(app, ["inspect", str(path), *options], catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


def test_large_dump_is_sampled_and_reported_as_sufficient(tmp_path, monkeypatch):
    monkeypatch.setattr("stancemap.ingest.preview.MAX_COMPLETE_BYTES", 0)
    link = "Joe Biden spoke. https://www.nytimes.com/a"
    posts = [
        make_row(n, link, author_id=n % 50, source_author_id=n % 3 or None) for n in range(50_000)
    ]
    (tmp_path / "a.jsonl").write_text(to_json_lines(posts))
    output = run_inspect(tmp_path)
    assert "In all there are about 50,000 posts" in output
    assert "Communities: from outlets" in output
    assert "Sides: from links" in output
    assert "Enough for a repost network" in output
    assert "for 1 of 30 targets" in output


def test_small_dump_gets_advice_and_control_characters_are_replaced(tmp_path):
    (tmp_path / "a.jsonl").write_text(to_json_lines([make_v1_tweet(1, "Hello\x1b[2J there")]))
    output = run_inspect(tmp_path)
    assert "Format: Twitter v1.1 (a.jsonl)" in output
    assert "Hello [2J there" in output
    assert "Communities: from stances" in output
    assert "Too few for a repost network" in output
    output = run_inspect(tmp_path, "--set", "posts.languages=en")
    assert "language unknown: 1" in output
    assert "A run will stop" in output


def test_sample_grows_until_it_gives_the_result_of_a_run(tmp_path, monkeypatch):
    monkeypatch.setattr("stancemap.ingest.preview.MAX_COMPLETE_BYTES", 0)
    monkeypatch.setattr("stancemap.ingest.preview.PREVIEW_ROWS", 2000)
    rows = [make_row(n, time="01/10/2020", forum=f"f{n % 2}") for n in range(9000)]
    (tmp_path / "a.jsonl").write_text(to_json_lines([*rows, make_row(-1, time="13/10/2020")]))
    output = run_inspect(tmp_path)
    assert "From 2020-10-01 to 2020-10-13" in output
    assert "Communities: from forum" in output
