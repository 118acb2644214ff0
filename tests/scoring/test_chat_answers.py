import math

import pytest
from endpoint_fixtures import create_completion
from hypothesis import given, settings
from hypothesis import strategies as st

from stancemap.scoring.chat_answers import parse_completion

FAVOR, AGAINST, NONE = (1, 0, 0), (0, 1, 0), (0, 0, 1)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('{\n    "stance": "favor"\n}', FAVOR),
        ('```json\n{"stance": "against"}\n```', AGAINST),
        ("Stance: **Favour**", FAVOR),
        ("AGAINST. The author mocks the tax.", AGAINST),
        ("neutral", NONE),
        ("<think>favor or against?</think>\n\nnone", NONE),
    ],
)
def test_label_without_logprobs_has_probability_one(content, expected):
    answer = parse_completion(create_completion(content))
    assert (answer.probabilities, answer.has_logprobs) == (expected, False)


@pytest.mark.parametrize(
    "content",
    [
        None,
        "",
        "I cannot help with that.",
        "None of these labels applies.",
        "not in favor",
        "favorite",
        "favor\nagainst\nnone",
        '{"stance": null}',
        "<think>The answer may be none.",
    ],
)
def test_other_content_has_no_probabilities(content):
    assert parse_completion(create_completion(content)).probabilities is None


def test_probabilities_are_summed_over_the_tokens_that_start_each_label():
    alternatives = {"f": 0.4, "F": 0.1, " against": 0.2, "none": 0.1, "the": 0.1, '"': 0.1}
    tokens = ['{"', "st", "ance", '":', ' "', ("f", alternatives), "avor", '"}', ""]
    answer = parse_completion(create_completion('{"stance": "favor"}', tokens))
    assert answer.probabilities == pytest.approx((0.5 / 0.8, 0.2 / 0.8, 0.1 / 0.8))
    assert answer.has_logprobs


def test_logprobs_of_reasoning_tokens_are_ignored():
    reasoning = ["<think>", ("none", {"none": 0.5, "favor": 0.5}), "?", "</think>"]
    tokens = [*reasoning, ("none", {"none": 0.75, "against": 0.25}), "<|im_end|>"]
    answer = parse_completion(create_completion("none", tokens))
    assert answer.probabilities == pytest.approx((0, 0.25, 0.75))


@pytest.mark.parametrize("tokens", [["against"], [("against", {"none": 0.1})], ["other text"]])
def test_logprobs_that_lack_the_label_are_ignored(tokens):
    answer = parse_completion(create_completion("against", tokens))
    assert (answer.probabilities, answer.has_logprobs) == (AGAINST, False)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.dictionaries(st.text('afgnoAF "', max_size=3), st.floats(1e-9, 1), max_size=20))
def test_probabilities_form_a_distribution(alternatives):
    answer = parse_completion(create_completion("favor", [("favor", alternatives)]))
    assert min(answer.probabilities) >= 0
    assert math.isclose(sum(answer.probabilities), 1)
