import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stancemap.errors import InputError
from stancemap.targets.questions import read_questions
from stancemap.targets.scales import Scale, find_scale

AGREEMENT = ["Strongly agree", "Somewhat agree", "Somewhat disagree", "Strongly disagree"]
AMOUNT = ["A great deal", "Some", "Not too much", "Not at all"]


def build_question(text, options, **columns):
    return read_questions(pd.DataFrame({"question": text, "option": options, **columns}))[0]


@pytest.mark.parametrize("options", [AGREEMENT, AMOUNT, ["Yes", "No"], ["Ja", "Nein"]])
def test_scale_is_independent_of_the_listing_direction(options):
    scale = find_scale(options)
    assert scale.upper + scale.lower == tuple(options)
    assert find_scale(options[::-1]) == scale


def test_midpoint_and_non_answer_are_recognized_at_the_end_of_the_list():
    options = ["Helps a lot", "Helps a little", "Hurts a little", "Hurts a lot"]
    assert find_scale([*options, "Neither helps nor hurts", "Not sure"]) == Scale(
        tuple(options[:2]), ("Neither helps nor hurts",), tuple(options[2:])
    )


@pytest.mark.parametrize("last_option", ["Cars", "No new transport"])
def test_alternatives_form_no_scale(last_option):
    assert find_scale(["Trains", "Buses", last_option]) is None


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("Should the ferry be free?", ["No", "Yes"], ["The ferry should be free."]),
        ("Do you agree or disagree: The ferry is too slow", AGREEMENT, ["The ferry is too slow"]),
        (
            "How much, if at all, do you think tolls hurt small shops?",
            AMOUNT,
            ["Tolls hurt small shops a great deal."],
        ),
        (
            "Would you say the mayor is doing a good or bad job?",
            ["Very good", "Somewhat good", "Somewhat bad", "Very bad"],
            ["The mayor is doing a good job.", "The mayor is doing a bad job."],
        ),
        (
            "How much of a threat, if at all, is flooding?",
            ["A major threat", "A minor threat", "Not a threat"],
            ["Flooding is a major threat."],
        ),
        ("Do you favor or oppose the tide tax?", ["Favor", "Oppose"], ["the tide tax"]),
        (
            "Do you have a favorable or unfavorable opinion of the council?",
            ["Favorable", "Unfavorable"],
            ["the council"],
        ),
    ],
)
def test_statements_of_the_poles(text, options, expected):
    question = build_question(text, options)
    assert list(question.statements.values()) == expected
    assert not question.is_personal
    assert not question.needs_statement


@pytest.mark.parametrize(
    "text",
    [
        "How much do you trust these groups to run the ferry? The police",
        "How much waste do you think is created by ferries?",
    ],
)
def test_question_whose_statement_would_omit_a_part_needs_a_given_one(text):
    assert build_question(text, AMOUNT).needs_statement
    statements = ["Ferries are wasteful.", None, None, None]
    assert not build_question(text, AMOUNT, statement=statements).needs_statement


def test_different_questions_are_never_answered_by_the_same_derived_statements():
    options = ["Cyclists are treated worse than drivers", "Drivers are treated worse than cyclists"]
    rows = [
        (f"Who is treated worse {where}?", o) for where in ("in court", "at tolls") for o in options
    ]
    table = pd.DataFrame(rows, columns=["question", "option"])
    assert [question.needs_statement for question in read_questions(table)] == [True, True]
    assert not read_questions(table[:2])[0].needs_statement


def test_given_statement_replaces_the_derived_one():
    question = build_question("Your view?", ["Yes", "No"], statement=[None, "Tolls should end."])
    assert question.statements == {"No": "Tolls should end."}
    assert not question.is_personal


@pytest.mark.parametrize(
    "text", ["How often do you take the ferry?", "Do you think your rent will rise?"]
)
def test_question_about_the_respondent_is_personal(text):
    assert build_question(text, ["Yes", "No"]).is_personal


def test_file_with_merged_cells_equals_the_complete_file(tmp_path):
    complete, merged = tmp_path / "complete.csv", tmp_path / "merged.csv"
    complete.write_text("question_id,question,option\n01,Is it fair?,Yes\n01,Is it fair?,None\n")
    merged.write_text("ID;Question;Answer\n01;Is it fair?;Yes\n;;None\n")
    [question] = read_questions(complete)
    assert (question.question_id, question.options) == ("01", ("Yes", "None"))
    assert read_questions(merged) == [question]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("", "lists no question"),
        ("1,Is it fair?,Yes|No\n", "has one option"),
        ("1,Is it fair?,Yes\n1,Is it safe?,No\n", "2 different texts"),
        ("1,Is it fair?,Yes\n1,Is it fair?,\n", "empty text or option"),
        ("".join(f"1,Which?,{index}\n" for index in range(21)), "the limit is 20"),
    ],
)
def test_invalid_file_is_rejected(tmp_path, rows, message):
    (path := tmp_path / "questions.csv").write_text(f"question_id,question,option\n{rows}")
    with pytest.raises(InputError, match=message):
        read_questions(path)


@settings(max_examples=150, derandomize=True)
@given(
    st.lists(
        st.sampled_from(
            [*AGREEMENT, *AMOUNT, "Neither", "Not sure", "Refused", "Cars", "(?)", "3"]
        ),
        min_size=2,
        unique=True,
    )
)
def test_any_options_give_a_scale_of_disjoint_halves_or_none(options):
    question = build_question("Should the ferry be free?", options)
    assert set(question.statements) <= set(options)
    if question.scale:
        assert question.statements
        assert question.scale.upper and question.scale.lower
        assert set(question.scale.upper).isdisjoint(question.scale.lower)
