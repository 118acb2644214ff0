import pandas as pd
import pytest

from stancemap.errors import StancemapError
from stancemap.mentions.matcher import MentionMatcher
from stancemap.targets.registry import (
    load_builtin_targets,
    read_targets,
    resolve_target,
    resolve_target_names,
)


def read_targets_from_text(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "targets.csv"
    path.write_bytes(text.encode(encoding))
    return read_targets(path)


def test_builtin_names_equal_the_survey_targets(data):
    names = pd.read_csv(data / "paper" / "ratings.csv")["target"].tolist()
    assert [target.name for target in load_builtin_targets()] == names


def test_every_builtin_alias_matches_its_target():
    matcher = MentionMatcher(load_builtin_targets())
    for target in load_builtin_targets():
        for alias in (target.name, *target.aliases):
            passages = dict(
                matcher.find_mentions(f"we talked about {alias.removeprefix('!')} at the debate")
            )
            assert (target.name in passages) != alias.startswith("!"), alias


@pytest.mark.parametrize("name", ["joe biden", "Biden", "JOE BIDEN"])
def test_builtin_name_keeps_its_spelling_and_inherits_aliases(name):
    (target,) = resolve_target_names([name, name.lower()])
    assert (target.name, target.kind) == (name, "person")
    assert "@JoeBiden" in target.aliases


def test_group_alias_does_not_resolve_to_the_group():
    assert resolve_target("Korean Americans").aliases == ("Korean American",)


@pytest.mark.parametrize(
    ("name", "kind", "plural", "aliases"),
    [
        ("Gavin Newsom", "person", False, {"Newsom"}),
        ("Sen. John N. Thune", "person", False, {"John N. Thune", "John Thune", "Thune"}),
        ("Ursula von der Leyen", "person", False, {"von der Leyen"}),
        ("Mike Johnson", "person", False, set()),
        ("Jim Jordan", "person", False, set()),
        ("Melania Trump", "person", False, set()),
        ("Robert F. Kennedy Jr.", "person", False, {"Robert Kennedy Jr."}),
        ("police officers", "group", True, {"police officer"}),
        ("homeless people", "group", True, {"homeless person"}),
        ("the Supreme Court", "group", False, {"Supreme Court"}),
        ("the Greens", "issue", True, {"Greens"}),
        ("Climate Change", "issue", False, set()),
        ("vaccine mandate", "issue", False, {"vaccine mandates"}),
        ("gene editing", "issue", False, set()),
        ("Justice Department", "issue", False, set()),
        ("Christian Nationalists", "group", True, {"Christian Nationalist"}),
        ("Mark Carney", "person", False, {"Carney"}),
        ("elon musk", "person", False, {"musk"}),
        ("#BlackLivesMatter", "issue", False, {"Black Lives Matter"}),
        ("#Resist", "issue", False, set()),
        ("Latinos", "group", True, {"Latino"}),
        ("school vouchers", "issue", True, {"school voucher"}),
        ("taxes", "issue", True, {"tax"}),
        ("the left", "issue", False, set()),
        ("Hamas", "issue", False, set()),
        ("World Health Organization (WHO)", "issue", False, {"World Health Organization", "WHO"}),
    ],
)
def test_kind_number_and_aliases_are_inferred(name, kind, plural, aliases):
    target = resolve_target(name)
    assert (target.kind, target.plural, set(target.aliases)) == (kind, plural, aliases)
    assert resolve_target(**target.model_dump()) == target


def test_shared_surname_matches_neither_person():
    matcher = MentionMatcher(resolve_target_names(["Hillary Clinton", "Bill Clinton"]))
    assert matcher.find_mentions("Clinton lied") == []
    assert matcher.find_mentions("Bill Clinton lied") == [("Bill Clinton", "Bill Clinton lied")]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("target,aliases,plural,kind\nZoë Quill,ZQ|@zq,no,person\nbees,,yes,group\n", "utf-8"),
        (
            "Target;Aliases;Plural;Kind\r\n"
            "Zoë Quill;ZQ | @zq;FALSE;Person\r\n;;;\r\nbees;;TRUE;Group",
            "utf-8-sig",
        ),
        (
            "My targets\n\nname\ttype\taliases\nZoë  Quill \tperson\tZQ, @zq\nbees\tgroup\n",
            "utf-16",
        ),
    ],
)
def test_table_dialects_and_encodings_are_equivalent(tmp_path, text, encoding):
    quill, bees = read_targets_from_text(tmp_path, text, encoding)
    assert (quill.name, quill.kind, quill.plural) == ("Zoë Quill", "person", False)
    assert quill.aliases == ("ZQ", "@zq", "Quill")
    assert (bees.name, bees.kind, bees.plural) == ("bees", "group", True)


def test_plain_list_is_parsed(tmp_path):
    text = '# mine\nJoe Biden\n\n- #MeToo\n2. diversity, equity and inclusion\n"guns"\njoe biden\n'
    names = ["Joe Biden", "#MeToo", "diversity, equity and inclusion", "guns"]
    assert read_targets_from_text(tmp_path, text) == resolve_target_names(names)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("target,aliases\n", "lists no target"),
        (
            "target,kind\nbees,animal\n",
            "line 2: kind is person, group, issue or statement, not 'animal'",
        ),
        ("target,plural\nbees,maybe\n", "line 2: plural is yes or no"),
        ("target,aliases\n,hive\n", "line 2: A target or alias needs a letter"),
        ("target,aliases\nbees,hive\nBees,wasp\n", "line 3: 'bees' is listed twice"),
        ("bees,hive|wasp\n", "line 1: .* add a header row"),
        ("x" * 101, "at most 100 characters"),
    ],
)
def test_invalid_file_raises_with_line_number(tmp_path, text, message):
    with pytest.raises(StancemapError, match=message):
        read_targets_from_text(tmp_path, text)
