import tempfile
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stancemap.errors import InputError, StudyError
from stancemap.io.store import File
from stancemap.io.tables import write_csv
from stancemap.labeling.files import format_label_export, read_label_file
from stancemap.labeling.labels import LABEL_COLUMNS, compute_passage_id
from stancemap.labeling.store import LabelStore
from stancemap.labeling.training import read_training_labels


def create_labels(*rows):
    """Create a label table from (sentence, coder, label, selection) tuples."""
    return pd.DataFrame(
        [
            (compute_passage_id("tax", sentence), "tax", sentence, f"{sentence}!", *rest)
            for sentence, *rest in rows
        ],
        columns=LABEL_COLUMNS,
    )


def read_content(directory, content):
    (directory / "labels.csv").write_text(content, encoding="utf-8")
    return read_label_file(directory / "labels.csv")


def test_passage_id_is_the_released_hash():
    assert compute_passage_id("tax", "Cut it.") == "m158e189d4519"


def test_label_spellings_are_parsed_and_empty_rows_ignored(tmp_path):
    cells = [" Favour", "AGAINST", "neutral", "0,5", "−1", "+1", ""]
    rows = [f"M{index:012X};tax;text;{cell}" for index, cell in enumerate(cells)]
    labels = read_content(tmp_path, "\n".join(["ID;Target;Sentence;Label", *rows]))
    assert labels["label"].tolist() == [1, -1, 0, 0.5, -1, 1]
    assert labels["passage_id"].tolist() == [f"m{index:012x}" for index in range(6)]
    assert set(labels["selection"]) == {"random"}


def test_repeated_rows_of_one_coder_are_averaged(tmp_path):
    rows = [f"m{0:012},{cell}" for cell in ("favor,Ana", "none, ana", "against,Bo")]
    labels = read_content(tmp_path, "\n".join(["id,label,coder", *rows]))
    assert labels[["coder", "label"]].to_numpy().tolist() == [["ana", 0.5], ["bo", -1]]


@pytest.mark.parametrize(
    "content",
    [
        "text,target,label\nCut it.,tax,favor",
        "id,text,target,label\n1234,Cut it.,tax,favor",
        "id,target,sentence,label\n,tax,Cut it.,favor",
        f"passage_id,target,sentence,label\nm{0:012},tax,Cut it.,favor",
        f"id,target,sentence,label,selection\nm{0:012},tax,Cut it.,favor,Picked",
    ],
)
def test_rows_that_were_not_sampled_are_picked(tmp_path, content):
    [label] = read_content(tmp_path, content).itertuples()
    assert (label.selection, label.sentence) == ("picked", "Cut it.")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,target,label\na,tax,favor\nb,tax,maybe", "line 3: 'maybe' is not a label"),
        ("text,target,label\na,tax,2", "line 2: '2' is not a label"),
        ("text,label\na,favor", "line 2: 'favor' labels no passage"),
        ("text,target,label,selection\na,tax,favor,yes", "line 2: 'yes' is not a selection"),
    ],
)
def test_invalid_rows_are_reported_by_line(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_content(tmp_path, content)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(
            st.from_regex(r'[=+@a][a-zé ,;"\n<]{0,12}[a-z]', fullmatch=True),
            st.sampled_from(["ana", "=bo", "007"]),
            st.sampled_from([-1.0, 0.0, 0.25, 1.0]),
            st.sampled_from(["random", "picked"]),
        ),
        min_size=1,
        max_size=5,
        unique_by=lambda row: row[0],
    )
)
def test_export_round_trips(rows):
    labels = create_labels(*rows)
    with tempfile.TemporaryDirectory() as directory:
        write_csv(format_label_export(labels), Path(directory, "export.csv"))
        pd.testing.assert_frame_equal(read_label_file(Path(directory, "export.csv")), labels)


def test_undo_restores_the_superseded_label(tmp_path):
    store = LabelStore(tmp_path / "labels.sqlite")
    assert store.read_labels().empty
    assert not store.path.exists()
    store.add_labels(create_labels(("a", "ana", 1, "random"), ("a", "bo", 0, "random")))
    store.add_labels(create_labels(("a", "ana", -1, "random"), ("a", "ana", 0.5, "picked")))
    assert store.read_labels()["label"].tolist() == [0, -1, 0.5]
    store.undo_label(compute_passage_id("tax", "a"), "ana", "random")
    assert store.read_labels()["label"].tolist() == [1, 0, 0.5]


def test_corrupt_store_is_reported_and_not_overwritten(tmp_path):
    store = LabelStore(tmp_path / "labels.sqlite")
    store.path.write_text("not a database " * 20)
    with pytest.raises(StudyError, match=r"labels\.sqlite"):
        store.add_labels(create_labels(("a", "ana", 1, "random")))
    assert store.path.read_text() == "not a database " * 20


def test_training_labels_are_the_majority_over_files_and_stores(tmp_path):
    (tmp_path / "work").mkdir()
    LabelStore(tmp_path / File.LABEL_STORE).add_labels(
        create_labels(
            ("a", "ana", -1, "random"),
            ("a", "bo", 1, "random"),
            ("b", "ana", 0, "picked"),
            ("c", "ana", None, "random"),
        )
    )
    (tmp_path / "more.csv").write_text("text,target,label\na,tax,pro\n")
    assert read_training_labels([tmp_path, tmp_path / "more.csv"]).to_numpy().tolist() == [
        [compute_passage_id("tax", "a"), "a", "tax", "favor"],
        [compute_passage_id("tax", "b"), "b", "tax", "none"],
    ]
    with pytest.raises(InputError, match="has no labels"):
        read_training_labels([tmp_path / "work"])


def test_fullwidth_coder_name_is_the_same_coder(tmp_path):
    rows = "text,target,label,coder\na,tea,favor,Al\nb,tea,none,\uff21\uff4c\n"
    (tmp_path / "labels.csv").write_text(rows, "utf-8")
    assert set(read_label_file(tmp_path / "labels.csv")["coder"]) == {"al"}
