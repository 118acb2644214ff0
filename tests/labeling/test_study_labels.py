import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import stancemap
from stancemap.cli import app
from stancemap.errors import InputError, SettingsError
from stancemap.io.store import File
from stancemap.io.tables import read_csv, write_csv
from stancemap.labeling.labels import compute_passage_id
from stancemap.pipeline import labels

FORMAT_1_STUDY = Path(__file__).parent.parent / "stored" / "synthetic-format-1.zip"


@pytest.fixture(scope="module")
def run_study(study_inputs):
    def run_until_estimate(directory, overrides=None):
        settings = study_inputs.settings | {"methods": ["combined"], "estimate": {}}
        return stancemap.run(
            study_inputs.posts, directory, settings=settings | (overrides or {}), until="estimate"
        )

    return run_until_estimate


@pytest.fixture(scope="module")
def unlabelled_study(run_study, tmp_path_factory):
    return run_study(tmp_path_factory.mktemp("unlabelled") / "study")


@pytest.fixture
def study(unlabelled_study, tmp_path):
    return stancemap.Study.open(shutil.copytree(unlabelled_study.store.root, tmp_path / "study"))


def write_labels(study, table, name="labels.csv"):
    path = study.store.root.with_name(name)
    write_csv(table, path)
    return path


def read_summary(study):
    return read_csv(study.store.get_path(File.LABELS)).set_index("measure")["value"]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"label": "maybe"}, "line 2: 'maybe'"),
        ({"label": ""}, "labels 0 of"),
        ({"label": "favor", "target": "another study's"}, "labels 0 of"),
    ],
)
def test_invalid_label_file_fails_before_any_stage(study, run_study, tmp_path, columns, message):
    path = write_labels(study, study.to_label(40).assign(**columns))
    with pytest.raises(InputError, match=message):
        run_study(tmp_path / "new", {"estimate.labels": str(path)})
    assert not (tmp_path / "new").exists()


def test_label_file_corrects_the_stances_and_ask(study, run_study):
    path = write_labels(study, study.to_label(100).assign(label="favor")[["id", "label"]])
    rerun = run_study(study.store.root, {"estimate.labels": str(path)})
    assert rerun.ran == ("estimate",)
    cells = rerun.stances.query("scored_authors > 0")
    assert cells[["stance", "favor_share"]].min(axis=None) > 0.8
    assert read_summary(rerun)[["texts", "corrected"]].tolist() == [100, 1]
    assert rerun.ask("the")["stance"].min() > 0.7


def test_stored_labels_survive_a_new_seed_budget_and_communities(study, run_study):
    sample = study.to_label(60)
    study.import_labels(write_labels(study, sample.assign(label="against")), "Ana")
    overrides = {"seed": 7, "score.mentions": 200, "communities.resolution": 0.3}
    rerun = run_study(study.store.root, overrides)
    assert read_summary(rerun)[["texts", "corrected", "unmatched"]].tolist() == [60, 1, 0]
    assert rerun.stances.query("scored_authors > 0")["stance"].max() < -0.8
    pd.testing.assert_frame_equal(rerun.to_label(60), sample)


def test_label_saved_during_a_run_is_left_for_the_next_run(study, run_study, monkeypatch):
    study.import_labels(write_labels(study, study.to_label(5).assign(label="none")), "Ana")
    label_store, write_validation = labels.get_label_store(study.store), labels.write_validation

    def write_and_add_labels(*arguments):
        write_validation(*arguments)
        label_store.add_labels(label_store.read_labels().assign(coder="bo"))

    monkeypatch.setattr(labels, "write_validation", write_and_add_labels)
    rerun = run_study(study.store.root)
    assert read_summary(rerun)["coders"] == 1
    assert rerun.status()["estimate"].state == "stale"


def test_picked_labels_change_no_estimate(study, run_study):
    expected_stances = study.stances
    picked = study.get_passages().drop_duplicates("passage_id").nsmallest(50, "stance")
    study.import_labels(write_labels(study, picked.assign(label="favor")), "Ana")
    rerun = run_study(study.store.root)
    pd.testing.assert_frame_equal(rerun.stances, expected_stances)
    assert read_summary(rerun)[["texts", "corrected", "picked"]].tolist() == [0, 0, 50]


def test_training_labels_are_left_out(study, run_study, tmp_path):
    sample = study.to_label(70)
    study.import_labels(write_labels(study, sample.assign(label="none")), "Ana")
    scorer_directory = shutil.copytree(study.config.score.model, tmp_path / "tuned")
    (scorer_directory / "training-examples.txt").write_text("\n".join(sample["id"][:45]))
    rerun = run_study(study.store.root, {"score.model": str(scorer_directory)})
    assert read_summary(rerun)[["texts", "corrected", "in_training"]].tolist() == [25, 0, 45]


def test_command_imports_two_coders_and_exports_them(study):
    def invoke_command(*arguments):
        return CliRunner().invoke(app, ["labels", *map(str, (study.store.root, *arguments))])

    sample = study.to_label(40).assign(label=["favor", "against"] * 20)
    path = write_labels(study, sample[["id", "label"]])
    assert "--coder" in str(invoke_command("--import", path).exception)
    for coder in ("Ana", "Bo", "bo"):
        assert invoke_command("--import", path, "--coder", coder).exit_code == 0
    path.write_text(invoke_command("--export").stdout, encoding="utf-8")
    exported = read_csv(path)
    assert list(exported)[:3] == ["text", "target", "label"]
    assert exported["text"].tolist() == sample["sentence"].tolist() * 2
    assert study.import_labels(path) == 80
    summary = study.validate_scorer().summary.set_index("measure")["value"]
    assert summary[["texts", "coders", "multiply_coded", "alpha"]].tolist() == [40, 2, 40, 1]


def test_passages_reproduce_the_scored_sample(study):
    passages = study.get_passages()
    scored = pd.read_parquet(study.store.get_path(f"{File.SCORED}/mentions.parquet"))
    columns = ["post_id", "target", "text", "sentence", "author_id", "side", "stance", "p_none"]
    pd.testing.assert_frame_equal(
        *(
            table[columns].sort_values(columns[:2], ignore_index=True)
            for table in (passages, scored)
        )
    )
    target = passages["target"][0]
    cell = study.get_passages(target.upper(), 1, include_unscored=True)
    stances = study.stances.set_index(["target", "community"])
    assert len(cell) == stances.loc[(target, 1), "mentions"]
    for arguments in ({"target": "no such target"}, {"community": 99}):
        with pytest.raises(SettingsError, match="Unknown"):
            study.get_passages(**arguments)


def test_format_1_study_has_passages_and_accepts_its_label_file(tmp_path):
    with zipfile.ZipFile(FORMAT_1_STUDY) as archive:
        archive.extractall(tmp_path / "stored")
    study = stancemap.Study.open(next(tmp_path.glob("**/study.toml")).parent)
    passages = study.get_passages()
    assert passages[["text", "stance", "time"]].notna().all(axis=None)
    assert passages["p_none"].isna().all()
    rows = passages.drop_duplicates("passage_id").head(30)
    ids = list(map(compute_passage_id, rows["target"], rows["sentence"], strict=True))
    table = rows.assign(id=ids, label="favor")[["id", "target", "sentence", "label"]]
    study.import_labels(write_labels(study, table), "Ana")
    exported = study.export_labels().query("coder == 'ana' and selection == 'random'")
    assert exported["passage_id"].tolist() == ids
    assert exported["post_text"].ne("").all()


def test_scorer_agrees_with_itself_and_less_with_another(
    finished_study, tiny_entailment, tiny_sentiment
):
    same, other = (
        finished_study.agreement(model, 2) for model in (tiny_entailment, tiny_sentiment)
    )
    assert same["source"].tolist() == ["finetuned-mp", "mentions"]
    assert (same[["agreement", "correlation"]] == 1).all(axis=None)
    assert (other["correlation"] < 0.9).all()
