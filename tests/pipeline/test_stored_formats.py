"""Every public member of `Study` works on a stored study of each format, without its raw posts.

The members are found by introspection, so a new table or method is covered automatically.
"""

import inspect
import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import run_helpers

import stancemap
from stancemap import Study, StudyError
from stancemap.io.store import File
from stancemap.pipeline import migrations
from stancemap.pipeline.manifest import Manifest

ARCHIVES = sorted((Path(__file__).parents[1] / "stored").glob("synthetic-format-*.zip"))
PROPERTIES = [name for name, member in vars(Study).items() if isinstance(member, property)]
WRITING_METHODS = {"report", "import_labels"}
READING_METHODS = [
    name
    for name, member in vars(Study).items()
    if inspect.isfunction(member) and not name.startswith("_") and name not in WRITING_METHODS
]
METHODS = {"finetuned-mp", "combined"}


@pytest.fixture(scope="module", params=ARCHIVES, ids=lambda path: path.stem)
def stored_study(request, tmp_path_factory, tiny_causal, tiny_entailment):
    """An extracted study, with 40 imported labels and with the paths of the test models."""
    directory = tmp_path_factory.mktemp("stored")
    with zipfile.ZipFile(request.param) as archive:
        archive.extractall(directory)
    manifest = directory / File.MANIFEST
    text = manifest.read_text().replace("/elsewhere/tiny-causal", tiny_causal)
    manifest.write_text(text.replace("/elsewhere/tiny-entailment", tiny_entailment))
    study, labels_path = Study.open(directory), tmp_path_factory.mktemp("labels") / "labels.csv"
    study.to_label(40).assign(label=["favor", "against"] * 20).to_csv(labels_path, index=False)
    study.import_labels(labels_path, coder="test")
    return study


@pytest.fixture
def writable_study(stored_study, tmp_path):
    return Study.open(shutil.copytree(stored_study.store.root, tmp_path / "study"))


@pytest.fixture
def method_arguments(tmp_path, tiny_sentiment):
    """Positional arguments for the methods that require some."""
    return {
        "ask": ["today"],
        "estimate_answers": [pd.DataFrame({"question": "Is today good?", "option": ["Yes", "No"]})],
        "agreement": [tiny_sentiment, 2],
        "export_model": [1, tmp_path / "model"],
    }


def test_each_earlier_format_has_an_archive_and_a_migration():
    versions = [int(path.stem.rpartition("-")[2]) for path in ARCHIVES]
    assert set(range(1, migrations.FORMAT)) == set(migrations.MIGRATIONS) <= set(versions)


@pytest.mark.parametrize("name", sorted(set(PROPERTIES) - {"config"}))
def test_table_is_read_whole_or_explains_its_absence(stored_study, name):
    path = stored_study.store.get_path(f"results/{name}.csv")
    if path.exists():
        table, expected = getattr(stored_study, name), pd.read_csv(path)
        assert (list(table), len(table)) == (list(expected), len(expected))
    else:
        with pytest.raises(StudyError, match=f"has no results/{name}.csv: "):
            getattr(stored_study, name)


@pytest.mark.parametrize("name", READING_METHODS)
def test_reading_method_succeeds_without_writing(stored_study, method_arguments, name):
    before = run_helpers.snapshot_directory(stored_study.store.root)
    assert getattr(stored_study, name)(*method_arguments.get(name, [])) is not None
    assert run_helpers.snapshot_directory(stored_study.store.root) == before


def test_tables_are_consistent(stored_study):
    assert set(stored_study.config.methods) == METHODS
    assert set(stored_study.stances["community"]) == set(stored_study.communities["community"])
    total_weight = stored_study.network["weight"].sum()
    assert total_weight == pytest.approx(len(stored_study.communities), 1e-4)
    assert set(stored_study.evaluation["method"]) == METHODS


def test_ask_estimates_new_targets_and_repeats_stored_ones(stored_study):
    stances = stored_study.stances
    target = stances["target"][0]
    answer = stored_study.ask(target, "today")
    assert set(answer.query("target == 'today'").dropna(subset="stance")["method"]) == METHODS
    pd.testing.assert_series_equal(
        *(table.loc[table["target"] == target, "stance"] for table in (answer, stances)),
        check_index=False,
    )


def test_every_chart_renders(stored_study):
    charts = stored_study.charts()
    assert "heatmap" in charts.names
    assert all(charts[name] for name in charts.names)


def test_reports_are_rewritten_and_the_tables_are_unchanged(writable_study):
    stances, format_version = writable_study.stances, Manifest.load(writable_study.store).format
    for private in (False, True):
        assert stances["target"][0] in writable_study.report(private=private).read_text("utf-8")
    pd.testing.assert_frame_equal(writable_study.stances, stances)
    assert Manifest.load(writable_study.store).format == format_version
    assert not writable_study.store.has_path(File.BACKUPS)


def test_imported_labels_are_exported(stored_study):
    assert sorted(stored_study.export_labels()["label"]) == ["against"] * 20 + ["favor"] * 20


def test_run_upgrades_the_format_with_the_stored_settings(writable_study, study_inputs):
    root = writable_study.store.root
    study = stancemap.run(
        study_inputs.posts, root, config=root / File.SETTINGS, methods=["combined"]
    )
    assert Manifest.load(study.store).format == migrations.FORMAT
    assert study.stances["stance"].notna().any()
    assert not study.store.has_path(File.BACKUPS)


def test_missing_table_of_an_earlier_format_suggests_a_new_run(writable_study):
    writable_study.store.write_json(
        File.MANIFEST, writable_study.store.read_json(File.MANIFEST) | {"format": 1}
    )
    with pytest.raises(StudyError, match=r"earlier stancemap \(format 1\)\. Run"):
        writable_study._read_table("results/added-later.csv")


def test_migration_renames_removes_and_implies_settings(monkeypatch):
    migration = migrations.Migration(
        stages=(),
        renamed_settings={"train.old": "generate.new"},
        removed_settings=("obsolete",),
        implied_settings={"seed": 7, "device": "cpu"},
    )
    monkeypatch.setitem(migrations.MIGRATIONS, migrations.FORMAT - 1, migration)
    stored = {"seed": 1, "obsolete": True, "train": {"old": 2}, "posts": {"columns": {"a.b": "c"}}}
    assert migrations.migrate_settings(stored, migrations.FORMAT) == stored
    assert migrations.migrate_settings(stored, migrations.FORMAT - 1) == {
        "seed": 1,
        "device": "cpu",
        "generate": {"new": 2},
        "posts": {"columns": {"a.b": "c"}},
    }
