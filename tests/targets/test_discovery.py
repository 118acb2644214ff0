"""Target discovery on synthetic corpora."""

import random

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from run_helpers import snapshot_directory
from typer.testing import CliRunner

import stancemap
from stancemap.cli import app
from stancemap.targets.discovery import ranking
from stancemap.targets.discovery.candidates import propose_candidates
from stancemap.targets.discovery.vocabulary import Vocabulary
from stancemap.targets.registry import load_builtin_targets, read_targets, resolve_target_names

ENGLISH = [
    "I think Senator Dana Zorvath is wrong about it",
    "We all know that Zorvath was right",
    "They want to ban jetpacks and we should let them",
    "So many of us support jetpacks, but not here",
    "It is time for the Lunar Workers Party to go",
    "We will see if the LWP can do it",
    "I do not like moonism at all",
    "All of the moonists are here",
    "We need more health care for them",
    "There is no healthcare without it",
    "I think Trump is wrong about it",
    "We talked about it on Tuesday and had a good week",
    # A private person, a member by name, a member by handle, and a handle.
    "I think Priya Quillfeather is wrong, and so is Quillfeather's",
    "I hear that Mrs. Oddleby was there",
    "I think Mayor Tom Brambleworth is wrong about it",
    "We should ban snarkhunter from here",
    "We should ban fizzlewig from here",
    "I oppose @grumblewick on this and u/grumblewick too",
]
MEMBERS = ["Tom_Brambleworth", "snarkhunter", "OldFizzlewig1984", "Zorvath4Ever"]


def generate_posts(sentences, author_count=40):
    generator = random.Random(0)
    authors = [*MEMBERS, *(f"author{index}" for index in range(author_count))]
    rows = [
        (author, f"{sentence}. {generator.randrange(10**6)}")
        for author in authors
        for sentence in generator.sample(sentences, max(1, len(sentences) // 2))
    ]
    return pd.DataFrame(rows, columns=["username", "text"])


def propose_targets(sentences, language):
    posts = generate_posts(sentences)
    vocabulary = Vocabulary(posts["text"].tolist(), posts["username"].tolist(), [language])
    return {c.target.name: c.target for c in propose_candidates(vocabulary, 20, lambda keys: {})}


@pytest.fixture(scope="module")
def posts_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("posts") / "posts.csv"
    generate_posts(ENGLISH).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def automatic_study(tmp_path_factory, posts_path, tiny_entailment):
    output_directory = tmp_path_factory.mktemp("automatic")
    overrides = {"score.model": tiny_entailment}
    return stancemap.run(posts_path, output_directory, until="targets", settings=overrides)


def test_default_targets_are_the_mentioned_builtin_and_the_discovered(automatic_study):
    targets = {target.name: target for target in automatic_study.config.targets}
    assert targets.keys() == {
        "Donald Trump",
        "Dana Zorvath",
        "jetpacks",
        "the Lunar Workers Party",
        "moonism",
        "health care",
    }
    assert "Zorvath" in targets["Dana Zorvath"].aliases
    assert "LWP" in targets["the Lunar Workers Party"].aliases
    assert "moonists" in targets["moonism"].aliases
    assert "Dana Zorvath" in automatic_study.store.get_path("study.toml").read_text()


def test_rerun_with_or_without_the_stored_settings_executes_nothing(
    automatic_study, posts_path, tiny_entailment
):
    root = automatic_study.store.root
    overrides = {"score.model": tiny_entailment}
    assert stancemap.run(posts_path, root, until="targets", settings=overrides).ran == ()
    assert stancemap.run(posts_path, root, until="targets", config=root / "study.toml").ran == ()
    assert automatic_study.status()["targets"].state == "done"


def test_damaged_selection_is_repeated_and_edited_targets_are_kept(tmp_path, posts_path):
    study = stancemap.run(posts_path, tmp_path, until="targets")
    expected = study.config.targets
    study.store.get_path("work/targets.json").write_text("[1")
    assert stancemap.run(posts_path, tmp_path, until="targets").ran == ("targets",)
    assert study.config.targets == expected

    settings_path = tmp_path / "study.toml"
    settings_path.write_text(settings_path.read_text().replace('"jetpacks"', '"rockets"'))
    stancemap.run(posts_path, tmp_path, until="targets", config=settings_path)
    assert "rockets" in [target.name for target in study.config.targets]
    assert study.status()["targets"].state == "not needed"


def test_builtin_target_requires_five_distinct_authors(tmp_path):
    rows = [(f"a{index}", "I think Joe Biden is wrong") for index in range(5)]
    rows += [(f"a{index % 4}", f"I think Nancy Pelosi is wrong {index}") for index in range(20)]
    study = stancemap.run(
        pd.DataFrame(rows, columns=["username", "text"]), tmp_path, until="targets"
    )
    selection = study.store.read_json("work/targets.json")
    assert [target["name"] for target in selection["builtin"]] == ["Joe Biden"]


def test_anes2020_selects_all_builtin_targets(tmp_path, posts_path):
    study = stancemap.run(posts_path, tmp_path, targets="anes2020", until="targets")
    assert (study.ran, study.config.targets) == (("ingest",), load_builtin_targets())


def test_command_prints_a_targets_file_and_leaves_the_study_unmodified(automatic_study, tmp_path):
    root = automatic_study.store.root
    snapshot = snapshot_directory(root)
    result = CliRunner().invoke(app, ["discover", str(root)], catch_exceptions=False)
    (tmp_path / "targets.csv").write_text(result.stdout)
    assert set(read_targets(tmp_path / "targets.csv")) == set(automatic_study.config.targets)
    assert snapshot_directory(root) == snapshot


def test_command_on_a_dump_without_targets_prints_only_the_header(tmp_path, tiny_entailment):
    (tmp_path / "posts.csv").write_text("username,text\na,Hello there\n")
    arguments = ["discover", str(tmp_path / "posts.csv"), "--set", f"score.model={tiny_entailment}"]
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.stdout == ",".join(ranking.COLUMNS) + "\n"


def test_disagreement_outranks_slightly_greater_reach():
    rows = [("agreed", f"a{index}", 0.9) for index in range(12)]
    rows += [("contested", f"a{index}", (-1) ** index) for index in range(10)]
    rows += [("rare", "a0", 1.0)]
    mentions = pd.DataFrame(rows, columns=["target", "author_id", "stance"])
    targets = resolve_target_names(["agreed", "contested", "rare"])
    table = ranking.rank_by_disagreement(ranking.rank_by_reach(mentions, {}), mentions, targets)
    assert table[["target", "authors", "disagreement"]].to_numpy().tolist() == [
        ["contested", 10, 1.0],
        ["agreed", 12, 0.0],
    ]


@pytest.mark.parametrize(
    ("language", "sentences", "expected"),
    [
        (
            "de",
            [
                "Wir sind gegen die Mondsteuer und das ist gut",
                "Heute hat Ministerin Zorvath wieder nichts getan",
                "Das will die MPD nicht",
                "Ich war mit Frau Oddleby in Hintertupfing",
                "Wir haben eine Frage an dich",
                "Ich finde, Quillfeather hat es nicht",
            ],
            {"Mondsteuer", "Zorvath", "MPD"},
        ),
        (
            "pl",
            [
                "To jest premier Zorwacki i już",
                "A ja nie za Zorwackim, bo nie",
                "To nie jest lunizm ani nic",
                "Ale PLN to nie my",
                "To jest Zosia Piórkowska i już",
                "Ale to nie tak",
            ],
            {"Zorwacki", "lunizm", "PLN"},
        ),
        ("zh", ["我的火星主义是好的", "他和火星主义", "这是我的", "也是"], {"火星主义"}),
    ],
)
def test_other_languages(language, sentences, expected):
    assert propose_targets(sentences, language).keys() == expected


def test_word_longer_than_a_target_name_is_not_a_candidate():
    assert propose_targets([f"we should ban {'x' * 150} now"], "en") == {}


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(st.text("aZé 的#@-'.\n1ßİ_", max_size=12), min_size=1, max_size=4),
    st.sampled_from(["en", "de", "zz"]),
)
def test_arbitrary_text_yields_valid_distinct_targets(fragments, language):
    targets = propose_targets([f"stop the {fragment} now" for fragment in fragments], language)
    assert len(resolve_target_names(targets)) == len(targets)
