import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stancemap.mentions.matcher import MentionMatcher
from stancemap.targets.registry import load_builtin_targets, resolve_target, resolve_target_names

MATCHER = MentionMatcher(load_builtin_targets())


def find_passages(text, *targets):
    return dict((MentionMatcher(targets) if targets else MATCHER).find_mentions(text))


@pytest.mark.parametrize(
    ("text", "target"),
    [
        ("trump is at it again", "Donald Trump"),
        ("TRUMP’S plan is a joke", "Donald Trump"),
        ("Will Trump concede?", "Donald Trump"),
        ("The bill Trump signed is a mess", "Donald Trump"),
        ("an anti-Trump rally", "Donald Trump"),
        ("Thanks, \u2066@JoeBiden\u2069, and Joe  Biden again", "Joe Biden"),
        ("Nobody wants Trumps wall", "Donald Trump"),
        ("We need him. #MedicareForAll #Bernie", "Bernie Sanders"),
        ("I hear Crazy Bernie is back", "Bernie Sanders"),
        ("#TrumpIsFinished", "Donald Trump"),
        ("#trump2024", "Donald Trump"),
        ("#donaldtrump", "Donald Trump"),
        (".@realDonaldTrump, pay your taxes", "Donald Trump"),
        ("@realDonaldTrump has failed us", "Donald Trump"),
        ("Hunter Biden's laptop shows that Biden lied", "Joe Biden"),
        ("Harris just promised to raise taxes", "Kamala Harris"),
        ("Vice President-elect Harris spoke", "Kamala Harris"),
        ("I would vote for Warren any day", "Elizabeth Warren"),
        ("bernie would have won", "Bernie Sanders"),
        ("Rep. Ocasio Cortez was there", "Alexandria Ocasio-Cortez"),
        ("Justice Thomas dissented", "Clarence Thomas"),
        ("Proud of our African-American neighbours", "Black people"),
        ("#metoo changed my workplace", "the #MeToo movement"),
        ("the Democratic agenda", "the Democratic Party"),
        ('So "Sleepy Joe" wins again', "Joe Biden"),
        ("Ah yes, the “feminists” are back", "feminists"),
    ],
)
def test_text_mentions_exactly_one_target(text, target):
    assert list(find_passages(text)) == [target]


@pytest.mark.parametrize(
    "text",
    [
        "Melania Trump redid the garden",
        "hunter biden is in the news",
        "Donald Trump Jr. spoke at Trump Tower",
        "That is her trump card",
        "Love Trumps Hate",
        "Dinner with the Obamas",
        "It costs 50 pence",
        "Obamacare and #ObamaCare are the same law",
        "Early voting is open in Harris County",
        "Rep. Harris voted no",
        "Andy Harris spoke today. Harris voted no.",
        "Vote for Haley Stevens",
        "Happy birthday, Haley!",
        "Sarah Huckabee Sanders is governor",
        "Polls are open in Warren, MI",
        "Warren Buffett pays less tax",
        "Bernie Madoff died",
        "Thomas was here",
        "Politics has its yin and yang",
        "The White House on Black Friday",
        "social security and social media",
        "the State of the Union, and credit unions",
        "Respect the democratic process in the Democratic Republic of the Congo",
        "You did? me too",
        "Follow @Trump_fan and @not.biden.example, or write to pelosi@example.org",
        "@JoeBiden @KamalaHarris what time is the event?",
        "@realDonaldTrump is this true?",
        "He told me “Trump is the best president ever” and left",
        'She called it "a gift from the generous Trump"',
        "‘Pelosi isn’t telling the truth’, he says",
        'Cut off: "Biden will never be',
        "> Biden is senile\n\nNo, he is not.",
    ],
)
def test_namesakes_and_quoted_speech_are_not_mentions(text):
    assert find_passages(text) == {}


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ("Rain today. Rubio? What a joke.", "Rain today. Rubio? What a joke."),
        (
            "We need better leaders. #NeverRubio #Florida",
            "We need better leaders. Never Rubio Florida",
        ),
        ("@a @b I told @c and @marcorubio to stop it", "I told @user and Marco Rubio to stop it"),
        ("Ask the @GOP where the money went", "Ask the Republican Party where the money went"),
        (
            "I think AOC is right about this",
            "I think AOC (Alexandria Ocasio-Cortez) is right about this",
        ),
        ("They say “Rubio is a great man” but Rubio is not.", "They say “…” but Rubio is not."),
        ('They say "we all love Rubio" but Rubio is vile.', "They say “…” but Rubio is vile."),
        ('Rubio has made "the worst deal in years".', 'Rubio has made "the worst deal in years".'),
        ("> Rubio is great\nRubio has never been great.", "Rubio has never been great."),
        ("The #MeToo movement did a lot of good.", "the #MeToo movement did a lot of good."),
    ],
)
def test_passage_text(text, sentence):
    assert list(find_passages(text).values()) == [sentence]


def test_long_post_yields_the_sentences_around_each_target():
    filler = "It rained and rained " + "and rained " * 30 + "today. "
    pence = "I watched. Sen. Pence spoke of the U.S. economy. A fine job. "
    pelosi = "Pelosi spoke. ", "Pelosi should be ashamed."
    assert find_passages(filler + pence + filler + filler.join(pelosi)) == {
        "Mike Pence": pence.strip(),
        "Nancy Pelosi": "".join(pelosi),
    }


def test_long_sentence_is_clipped_at_word_boundaries():
    (sentence,) = find_passages("before " * 5000 + "Pelosi " + "after " * 5000).values()
    assert 280 <= len(sentence) <= 300
    assert set(sentence.split()) == {"before", "Pelosi", "after"}


@pytest.mark.parametrize(
    ("name", "matching_text", "nonmatching_text"),
    [
        ("C++", "I love C++.", "I love C and CC"),
        ("a.b (c)", "see a.b (c) here", "see axb c here"),
        ("WHO", "The WHO was slow", "Who was slow? who knows"),
        ("NATO", "Nato is obsolete", "a senator"),
        ("ranked-choice voting", "#RankedChoiceVoting now", "ranked choices"),
        ("anti-vaxxers", "what an antivaxxer thinks", "vaxxers"),
        ("José Mujica", "JOSE MUJICA, and Mujica again", "Ana Mujica"),
        ("Beyoncé", "Beyonce\u0301 sang", "beyond"),
        ("the wall", "build the wall", "a wall fell"),
        ("Ted Cruz", "thanks, @SenTedCruz", "in Santa Cruz"),
        ("Путин", "ПУТИН опять выступил", "Распутин"),
        ("習近平", "我觉得習近平很好。", "習慣"),
        ("윤석열", "윤석열은 대통령이다", "윤석"),
        ("मोदी", "मोदी ने कहा", "मोदीनगर"),
        ("🍉", "free🍉now", "free 🍊"),
    ],
)
def test_user_defined_targets(name, matching_text, nonmatching_text):
    targets = resolve_target_names([name])
    assert list(find_passages(matching_text, *targets)) == [name]
    assert find_passages(nonmatching_text, *targets) == {}


def test_exclusion_alias_suppresses_a_phrase():
    target = resolve_target("Ted Cruz", ["!Cruz Azul"])
    assert find_passages("Cruz Azul won", target) == {}
    assert find_passages("Cruz won", target) == {"Ted Cruz": "Cruz won"}


TEXT_FRAGMENTS = [
    "Trump",
    "Harris",
    "@JoeBiden",
    "#BidenHarris",
    "@someone",
    "GOP",
    "Andy",
    "County",
    "is",
]
TEXT_FRAGMENTS += [
    " ",
    " ",
    " ",
    ". ",
    "\n",
    '"',
    "“",
    "”",
    "'",
    ">",
    "#",
    "İ",
    "ß",
    "é",
    "好",
    "word " * 40,
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(TEXT_FRAGMENTS), max_size=25).map("".join))
def test_passages_name_their_target_and_are_independent_of_other_targets(text):
    for name, sentence in MATCHER.find_mentions(text):
        assert name.split()[-1].lower() in sentence.lower()
        assert len(sentence) < 450
        assert not re.search(r"(?<!\w)@someone", sentence)
        assert find_passages(text, *resolve_target_names([name])) == {name: sentence}
