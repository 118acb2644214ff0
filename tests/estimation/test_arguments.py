import pandas as pd

from stancemap.estimation.arguments import extract_arguments, select_passages
from stancemap.targets.registry import resolve_target

TARGET = resolve_target("the tide tax")


def build_mentions(template, count, stance, prefix, **columns):
    """Build one mention per author, each with a different text."""
    ids = [f"{prefix}{index}" for index in range(count)]
    sentences = [f"{template} ({index})" for index in range(count)]
    table = {"post_id": ids, "author_id": ids, "sentence": sentences, "text": sentences}
    defaults = {"target": TARGET.name, "community": 1, "kind": "post", "language": "en"}
    return pd.DataFrame(table | defaults | {"stance": stance} | columns)


def extract(*tables, handles=(), statements=()):
    mentions = pd.concat(tables, ignore_index=True)
    passages = select_passages(
        mentions.dropna(subset="stance"),
        mentions.drop(columns=["stance", "community"]),
        list(statements),
    )
    return extract_arguments(passages, [TARGET], handles)


def test_themes_are_separated_by_position_with_shares_of_authors():
    arguments, examples = extract(
        build_mentions("The tide tax pays for flood barriers", 8, 0.9, "a"),
        build_mentions("The tide tax is for the clean beaches", 6, 0.9, "b"),
        build_mentions("The tide tax is bad for fishing crews", 5, -0.9, "c"),
        build_mentions("The tide tax is on the council agenda", 9, 0.0, "d"),
    )
    rows = arguments[["position", "phrase", "authors", "position_authors"]].to_numpy().tolist()
    assert rows[1] == ["favor", "clean beaches", 6, 14]
    assert [(row[0], row[2]) for row in rows] == [("favor", 8), ("favor", 6), ("against", 5)]
    assert arguments["share"].tolist() == [0.5714, 0.4286, 1]
    assert not arguments["phrase"].str.contains("tide|tax").any()
    assert all(row.phrase in row.text for row in examples.itertuples())


def test_phrase_needs_five_authors_who_wrote_it_themselves():
    arguments, _ = extract(
        build_mentions("It funds flood barriers", 4, 0.9, "a"),
        build_mentions("It ruins fishing crews", 9, 0.9, "b", author_id="one author"),
        build_mentions("It helps clean beaches", 9, 0.9, "c", kind="repost"),
        build_mentions("", 9, 0.9, "d", sentence="A copied slogan about harbors"),
    )
    assert arguments.empty


def test_phrases_name_no_account_or_person():
    text = "Ask @user, Sarah Quillon, Sen. Orvane and harborwatch about flood barriers"
    arguments, _ = extract(build_mentions(text, 6, 0.9, "a"), handles={"harborwatch"})
    assert arguments["phrase"].tolist() == ["flood barriers"]


def test_unscored_passages_count_for_a_name_but_not_for_a_statement():
    scored = build_mentions("I am for it", 6, 0.9, "a")
    unscored = build_mentions("Flood barriers", 6, None, "b", author_id=scored["author_id"])
    assert extract(scored, unscored)[0]["phrase"].tolist() == ["Flood barriers"]
    assert extract(scored, unscored, statements=[TARGET.name])[0].empty
