"""Statements and polls on a synthetic study, with real embeddings and a keyword scorer."""

import io
import re
import sys

import numpy as np
import pandas as pd
import pytest
import run_helpers

import stancemap
from stancemap.cli import main
from stancemap.errors import SettingsError
from stancemap.scoring import registry
from stancemap.scoring.protocol import STANCE_MEASURES, prepend_stance

STATEMENT = "The minimum wage should be raised."
OPPOSITE = "The minimum wage should not be raised."
FORUMS = {
    "workers": (12, "I demand a higher minimum wage, because of rising rents"),
    "owners": (10, "I reject a higher minimum wage, since it closes small shops"),
    "students": (8, "Our lecture today was on the minimum wage"),
    "anglers": (6, "The trout were biting all morning at the lake"),
}


class KeywordScorer:
    measures = STANCE_MEASURES

    def predict(self, texts, targets):
        rows = []
        for text, target in zip(texts, targets, strict=True):
            assert not target.endswith("?")
            favor, against = (0.9 * (word in text) + 0.02 for word in ("demand", "reject"))
            if " not " in target:
                favor, against = against, favor
            rows.append([favor, against, 1 - favor - against])
        return prepend_stance(np.array(rows))


@pytest.fixture(scope="module")
def run_study(tmp_path_factory, tiny_entailment):
    posts = pd.DataFrame(
        {"author_id": f"{forum}{index}", "forum": forum, "text": f"{text}, part {index}."}
        for forum, (author_count, text) in FORUMS.items()
        for index in range(author_count)
    ).assign(language="en")
    settings = {
        "score.model": tiny_entailment,
        "communities.source": "forum",
        "communities.min_size": 5,
        "ideology.passages": 0,
    }

    def run_with_targets(targets, until="estimate", **overrides):
        output_directory = tmp_path_factory.mktemp("questions") / "study"
        options = {"methods": ["posts"], "targets": targets, "until": until}
        return stancemap.run(posts, output_directory, settings=settings | overrides, **options)

    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(registry, "create_scorer", lambda *arguments: KeywordScorer())
        yield run_with_targets


@pytest.fixture(scope="module")
def wage_study(run_study):
    return run_study([STATEMENT, "the lake"], until=None)


def test_statement_in_a_run_uses_only_passages_with_a_position(wage_study):
    stances = wage_study.stances.query("target == @STATEMENT")
    assert stances["stance"].tolist()[:2] == [0.9, -0.9]
    assert stances["mentions"].tolist() == [12, 10, 0, 0]
    assert stances["support"].tolist() == ["observed", "observed", "none", "none"]
    assert stances["reason"].tolist()[2:] == ["no_relevant_posts"] * 2


def test_arguments_are_public_and_their_examples_private(wage_study):
    phrases = wage_study.arguments.set_index(["community", "position"])["phrase"]
    assert list(phrases.index) == [(1, "favor"), (2, "against")]
    public_page = wage_study.report().read_text("utf-8")
    assert all(phrase in public_page for phrase in phrases)
    assert "I demand a higher" not in public_page
    assert "I demand a higher" in wage_study.report(private=True).read_text("utf-8")


def test_ask_matches_the_run_and_reverses_for_the_opposite(wage_study):
    before = run_helpers.snapshot_directory(wage_study.store.root)
    question = "Should the minimum wage be raised?"
    stances = wage_study.ask(question, OPPOSITE, STATEMENT).pivot_table(
        "stance", "community", "target"
    )
    assert (
        stances[question].tolist() == stances[STATEMENT].tolist() == (-stances[OPPOSITE]).tolist()
    )
    assert run_helpers.snapshot_directory(wage_study.store.root) == before


@pytest.mark.parametrize(
    ("statement", "message"),
    [("Whaling should be banned", "no post is about it"), ("Trout are tasty", "take a position")],
)
def test_ask_explains_that_there_is_no_evidence(wage_study, capsys, statement, message):
    stances = wage_study.ask(statement)
    assert set(stances["support"]) == {"none"}
    assert set(stances["reason"]) == {"no_relevant_posts"}
    assert re.search(f"No evidence on .*{message}", capsys.readouterr().err)


def test_poll_prints_shares_and_abstains(wage_study, tmp_path, monkeypatch, capsys):
    scale = ["Strongly disagree", "Somewhat disagree", "Somewhat agree", "Strongly agree"]
    questions = {
        "binary": ("Should the minimum wage be raised?", ["Yes", "No", "Not sure"]),
        "scale": (f"Do you agree or disagree: {STATEMENT}", scale),
        "personal": ("Do you earn the minimum wage?", ["Yes", "No"]),
        "absent": ("Should whaling be banned?", ["Yes", "No"]),
    }
    pd.DataFrame(
        {"question_id": key, "question": text, "option": option}
        for key, (text, options) in questions.items()
        for option in options
    ).to_csv(tmp_path / "questions.csv", index=False)
    arguments = ["stancemap", "poll", str(wage_study.store.root), str(tmp_path / "questions.csv")]
    monkeypatch.setattr(sys, "argv", arguments)
    with pytest.raises(SystemExit, match="0"):
        main()
    answers = pd.read_csv(io.StringIO(capsys.readouterr().out))

    answered = answers.dropna(subset="share")
    totals = answered.groupby(["question_id", "community"])["share"].sum()
    assert list(totals.index) == [("binary", 1), ("binary", 2), ("scale", 1), ("scale", 2)]
    assert totals.tolist() == pytest.approx([1] * 4, abs=0.001)
    assert answered["share"].between(answered["low"], answered["high"]).all()
    rows = answered.set_index(["community", "option"])
    assert rows.loc[[(1, "Yes"), (2, "No")], "share"].tolist() == [0.9787, 0.9787]
    assert rows.loc[[(1, option) for option in scale[2:]], "share"].sum() > 0.9
    assert rows.eval("high - low")[1, "Strongly agree"] > 0.7  # posts do not show intensity
    reasons = answers.dropna(subset="reason").groupby("question_id")["reason"].agg(set)
    assert reasons["personal"] == {"personal_question"}
    assert reasons["absent"] == reasons["binary"] == {"no_relevant_posts"}


def test_questions_of_a_run_are_stored_and_reported(run_study, tmp_path):
    questions = pd.DataFrame(
        {"question": "Should the minimum wage be raised?", "option": ["Yes", "No"]}
    )
    questions.assign(question_id="007").to_csv(path := tmp_path / "questions.csv", index=False)
    study = run_study(["the lake"], until=None, **{"statements.questions": str(path)})
    answers = study.poll.dropna(subset="share")
    assert answers["share"].tolist() == study.estimate_answers(path)["share"].dropna().tolist()
    assert answers["share"].round().tolist() == [1, 0, 0, 1]
    assert set(answers["question_id"]) == {"007"}
    section = study.report().read_text("utf-8").partition('<section id="poll">')[2]
    assert "The posts answer 1 of 1 question " in section
    assert section.count('<td class="numeric">98%') == 2


def test_a_study_without_questions_has_no_poll_section(wage_study):
    assert 'id="poll"' not in wage_study.report().read_text("utf-8")


def test_poll_of_unordered_options_with_given_statements(wage_study):
    questions = pd.DataFrame(
        {
            "question": "Which plan?",
            "option": ["Plan A", "Plan B", "Plan C"],
            "statement": [STATEMENT, OPPOSITE, "The minimum wage should not exist."],
        }
    )
    answers = wage_study.estimate_answers(questions, per_community=6).dropna(subset="share")
    shares = answers.pivot_table("share", "community", "option")
    assert shares.idxmax(axis=1).tolist() == ["Plan A", "Plan B"]
    assert set(answers["scored_authors"]) == {6}


def test_poll_without_an_answerable_question_abstains(wage_study):
    questions = pd.DataFrame({"question": "Do you own a boat?", "option": ["Yes", "No"]})
    assert set(wage_study.estimate_answers(questions)["reason"]) == {"personal_question"}
    questions = questions.assign(question="How much would this help shops? A higher minimum wage")
    answers = wage_study.estimate_answers(questions.assign(option=["A lot", "Not at all"]))
    assert set(answers["reason"]) == {"needs_statement"}


def test_sentiment_scorer_is_rejected_for_statements(run_study, tiny_sentiment):
    with pytest.raises(SettingsError, match="measures sentiment"):
        run_study([STATEMENT], **{"score.model": tiny_sentiment})
