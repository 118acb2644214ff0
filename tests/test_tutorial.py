"""Runs the tutorial's commands as written, with a tiny scorer in place of the real one."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from stancemap import Study
from stancemap.cli import main
from stancemap.pipeline.scoring import CachedScorer
from stancemap.scoring.protocol import EMOTIONS

TUTORIAL = Path(__file__).parents[1] / "docs" / "tutorial.md"
COMMAND = re.compile(r"(?s)[^\n]*<<END\n.*?\nEND\n|[^\n]+\n")


@pytest.fixture
def constant_emotions(monkeypatch):
    """Add the emotion outputs, which the tiny scorer lacks, to its scores."""
    score_keys = CachedScorer.score
    emotions = dict.fromkeys(EMOTIONS, 0.25)
    monkeypatch.setattr(CachedScorer, "score", lambda *args: score_keys(*args).assign(**emotions))


@pytest.mark.usefixtures("constant_emotions")
def test_tutorial(tmp_path, monkeypatch, capsys, tiny_entailment):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"(?s)```(sh|python)\n(.*?)```", TUTORIAL.read_text(encoding="utf-8"))
    namespace, printed_text = {}, ""
    for language, code in blocks:
        if language == "python":
            exec(code, namespace)
            printed_text += capsys.readouterr().out
            continue
        for line in COMMAND.findall(code.replace("\\\n", "")):
            if not line.startswith("stancemap "):
                subprocess.run(line, shell=True, check=True)
                continue
            command, _, redirect = line.partition(" > ")
            arguments = shlex.split(command)
            if arguments[1] in ("demo", "discover", "run"):
                arguments += ["--set", f"score.model={tiny_entailment}"]
            monkeypatch.setattr(sys, "argv", arguments)
            with pytest.raises(SystemExit) as exit_info:
                main()
            out, err = capsys.readouterr()
            assert not exit_info.value.code, err
            if redirect:
                Path(redirect.strip()).write_text(out, encoding="utf-8")

    for expected in ("observed", "phrase", "emotion"):
        assert expected in printed_text
    assert {"river nomads", "the skyrail project"} <= set(pd.read_csv("candidates.csv")["target"])
    assert len(pd.read_csv("repeal.csv")) == 6
    assert set(pd.read_csv("answers.csv")["option"]) == {"Favor", "Oppose"}
    demo, study = Study.open("demo"), Study.open("study")
    assert len(demo.communities) == 6
    assert set(demo.stances.query("target == 'moon farmers'")["support"]) == {"none"}
    assert set(study.stances["target"]) == {"Marisol Venkert", "river nomads", "the tide tax"}
    assert study.trends["period"].nunique() == 4
    assert not study.evaluation.empty
    assert pd.read_csv("lantern-keepers.csv")["mentions"].sum() > 100
    assert "Venkert" in Path("study/work/private-report.html").read_text(encoding="utf-8")
    assert list(Path("charts").glob("*.svg"))
