import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stancemap.errors import InputError, StancemapError
from stancemap.targets.registry import load_builtin_targets, read_targets, resolve_target
from stancemap.targets.statements import convert_question, is_statement


@pytest.mark.parametrize(
    "text",
    [
        "Abortion should be legal",
        "Abortion Should Be Legal",
        "Should abortion be legal in all or most cases?",
        "is voting by mail safe",
        "Climate change is real",
        "Immigration hurts workers",
        "Vaccines work.",
        "Masks save lives",
        "Rents rose by 20%.",
        "We don't need a wall",
        "Der Mindestlohn soll steigen",
        "El aborto debe ser legal",
    ],
)
def test_sentences_are_statements(text):
    target = resolve_target(text)
    assert (target.kind, target.name, target.aliases) == ("statement", text, ())


@pytest.mark.parametrize(
    "name",
    [
        "Black Lives Matter",
        "Theresa May",
        "Will Hurd",
        "IS foreign fighters",
        "the will of the people",
        "special needs children",
        "Love Is Blind",
        "Martin Luther King Jr.",
        "Washington, D.C.",
        "Acme Corp.",
        "the war on drugs",
        "the Iraq war veterans",
        "tax increases on the rich",
        "Don't Ask, Don't Tell",
        *(target.name for target in load_builtin_targets()),
    ],
)
def test_names_are_not_statements(name):
    assert not is_statement(name)
    assert convert_question(name) == name


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Should abortion be legal in most cases?", "Abortion should be legal in most cases."),
        ("Should gun control be stricter?", "Gun control should be stricter."),
        ("Should the tax on fuel be cut?", "The tax on fuel should be cut."),
        ("Should the government raise taxes?", "The government should raise taxes."),
        ("Should we dredge the harbor?", "We should dredge the harbor."),
        ("Is climate change a hoax?", "Climate change is a hoax."),
        ("Are vaccines safe?", "Vaccines are safe."),
        ("Do you think that unions are too strong?", "Unions are too strong."),
        ("Do you support the death penalty?", "the death penalty"),
        ("Do you oppose the death penalty?", "The death penalty should be rejected."),
        ("Soll der Mindestlohn steigen?", "Soll der Mindestlohn steigen?"),
    ],
)
def test_yes_no_question_becomes_the_affirmed_statement(question, expected):
    assert convert_question(question) == expected


def test_open_question_is_rejected():
    with pytest.raises(InputError, match="not a yes/no question"):
        resolve_target("What do people think about taxes?")


def test_statement_may_be_longer_than_a_name():
    assert resolve_target("Taxes should be " + "much " * 30 + "lower").kind == "statement"
    with pytest.raises(StancemapError, match="at most 300 characters"):
        resolve_target("Taxes should be " + "much " * 60 + "lower")


def test_kind_column_overrides_the_inferred_kind(tmp_path):
    path = tmp_path / "targets.csv"
    path.write_text("target,kind\nTaxes too high,statement\nlove is love,issue\n")
    assert [target.kind for target in read_targets(path)] == ["statement", "issue"]


def test_plain_list_accepts_a_statement_with_commas(tmp_path):
    path = tmp_path / "targets.txt"
    path.write_text("Joe Biden\nFood, rent and fuel should cost less\n")
    assert [target.kind for target in read_targets(path)] == ["person", "statement"]


@settings(max_examples=150, derandomize=True)
@given(st.lists(st.sampled_from(["should", "is", "be", "not", "to", "we", "a", "tax", "?", "."])))
def test_conversion_keeps_every_word(words):
    text = " ".join(words)
    converted_words = convert_question(text).lower().replace(".", " ").replace("?", " ").split()
    assert sorted(converted_words) == sorted(word for word in words if word.isalpha())
