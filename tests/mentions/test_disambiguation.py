"""Hashtags, replies, homographs and coordination. All posts here are synthetic."""

import pytest

from stancemap.languages.normalization import normalize_text
from stancemap.mentions.matcher import MentionMatcher
from stancemap.targets.registry import load_builtin_targets, resolve_target, resolve_target_names

MATCHER = MentionMatcher(load_builtin_targets())
TRUMP, BIDEN, HARRIS = "Donald Trump", "Joe Biden", "Kamala Harris"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#nevertrump", [TRUMP]),
        ("#TRUMPTRAIN all the way", [TRUMP]),
        ("#trumpsamerica", [TRUMP]),
        ("#ridinwithbiden", [BIDEN]),
        ("#voteharris", [HARRIS]),
        ("#trumppence2020", [TRUMP, "Mike Pence"]),
        ("#pelosimustgo", ["Nancy Pelosi"]),
        ("#thanksobama", ["Barack Obama"]),
        ("#berniebros", ["Bernie Sanders"]),
        ("#votewarren", ["Elizabeth Warren"]),
        ("#socialismkills", ["socialists"]),
        ("@KamalaHarris thank you!", [HARRIS]),
        ("@SpeakerPelosi Resign now", ["Nancy Pelosi"]),
        ("@realDonaldTrump @someone you're fired", [TRUMP]),
        ("@JoeBiden @KamalaHarris you two ruined it", [BIDEN, HARRIS]),
        ("@JoeBiden Trump is a liar", [TRUMP]),
        ("Trumpʼs wall", [TRUMP]),
        ("Biden´s plan", [BIDEN]),
        ("bidens economy is a mess", [BIDEN]),
        ("nobody believes trumps lies", [TRUMP]),
        ("why would trump do that", [TRUMP]),
        ("can trump win?", [TRUMP]),
        ("they call trump a genius", [TRUMP]),
        ("i hate trump", [TRUMP]),
        ("pence is a coward", ["Mike Pence"]),
        ("rubio lost the debate", ["Marco Rubio"]),
        ("any dem will get my vote", ["the Democratic Party"]),
        ("Whites are leaving the city", ["White people"]),
        ("Crooked Harris lies again", [HARRIS]),
        ("Donald and Melania Trump arrived", [TRUMP]),
        ("Mike & Karen Pence waved", ["Mike Pence"]),
        ("Bernie and Jane Sanders arrived", ["Bernie Sanders"]),
        ("white and Asian students", ["White people", "Asian people"]),
        ("Black, Latino and white voters", ["Black people", "White people", "Hispanic people"]),
    ],
)
def test_mentioned_targets(text, expected):
    assert [name for name, _ in MATCHER.find_mentions(text)] == expected


@pytest.mark.parametrize(
    "text",
    [
        "#trumpet #trumpetplayer #strumpets #trumpedup",
        "#obamacare #repealobamacare",
        "#hunterbiden #melaniatrump #trumptower",
        "#harrisburg #harriscounty #warrenbuffett #pyongyang #spencer #sixpence",
        "#Feminismus #familyreunions #gopro #gophers #pandemic",
        "@someone @JoeBiden you are a liar",
        "@JoeBiden She has no idea",
        "@JoeBiden",
        "Facts trump feelings",
        "safety trumps profit",
        "Quality will always trump quantity",
        "That trumps everything else",
        "It is hard to trump the original",
        "Spades were trump",
        "I paid twenty pence for it",
        "not worth a few pence",
        "Beat the whites until stiff",
        "The blacks on this TV are inky",
        "Emmylou Harris sang",
        "Naomie Harris is wonderful",
        "Barry Sanders ran fast",
        "belt sanders on sale",
        "a nice AOC wine",
        "Irish republicans marched in Belfast",
        "dem bones dem bones",
        "tiene el pelo rubio",
        "she wore black and told people to leave",
        "Hunter and Jill Biden visited",
    ],
)
def test_text_without_mentions(text):
    assert MATCHER.find_mentions(text.replace("", "")) == []


def test_stop_word_of_the_post_language_is_not_an_alias():
    text = "Dem Senat fehlt eine Unions-Politik"
    assert MATCHER.find_mentions(text, "de") == []
    assert MATCHER.find_mentions("Dem senators lack a policy", "en")


def test_homograph_rules_do_not_apply_to_user_defined_namesakes():
    matcher = MentionMatcher([resolve_target("Calvin Harris", ["Harris"])])
    assert matcher.find_mentions("Harris dropped an album")


def test_lowercase_german_word_is_not_the_capitalized_target():
    matcher = MentionMatcher(resolve_target_names(["Steuern"]))
    assert matcher.find_mentions("Wir steuern auf eine Krise zu", "de") == []
    assert matcher.find_mentions("weniger steuern bitte", "de")
    assert matcher.find_mentions("Weniger #steuern für Familien", "de")


def test_capitalized_german_noun_is_not_part_of_a_name():
    matcher = MentionMatcher([resolve_target("Gerd Müller", ["Müller"], kind="person")])
    assert matcher.find_mentions("Heute hat Müller Unsinn erzählt", "de")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("@JoeBiden @someone you are a liar", "Joe Biden, you are a liar"),
        ("#dumptrump now", "Dump Trump now"),
        ("Rubio: “We will never give up this fight”", "Rubio: “We will never give up this fight”"),
        ("“Rubio is the best we have” - Rubio", "“Rubio is the best we have” - Rubio"),
    ],
)
def test_passage_text(text, expected):
    assert [passage for _, passage in MATCHER.find_mentions(text)] == [expected]


@pytest.mark.parametrize(
    ("hashtag", "expected"),
    [
        ("#GAsen", "#GA sen"),
        ("#NCSen", "#NC Sen"),
        ("#TXlege", "#TX lege"),
        ("#NYtough", "#NYtough"),
        ("#IVoted", "#I Voted"),
        ("#GOPTaxScam", "#GOP Tax Scam"),
        ("#COVIDrelief", "#COVID relief"),
        ("#NoAfD", "#No AfD"),
        ("#WearAMask", "#Wear A Mask"),
        ("#COVIDMask", "#COVID Mask"),
        ("#PlanB", "#Plan B"),
        ("#WirÄndern", "#Wir Ändern"),
    ],
)
def test_hashtag_segmentation(hashtag, expected):
    assert normalize_text(hashtag) == expected


@pytest.mark.parametrize(
    ("name", "text"), [("die AfD", "#NoAfD"), ("Ron DeSantis", "#DeSantis2024")]
)
def test_mixed_case_name_matches_in_a_hashtag(name, text):
    assert MentionMatcher(resolve_target_names([name])).find_mentions(text)
