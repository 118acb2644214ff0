"""A run never destroys content that it did not write, and a reader never blocks or writes."""

import pytest
import run_helpers

import stancemap
from stancemap import SettingsError, StudyBusyError
from stancemap.io.store import File
from stancemap.pipeline.access import lock_study, read_study
from stancemap.pipeline.demo import prepare_demo


def write_labels(study):
    path = study.store.get_path(File.LABELS)
    study.to_label(30).assign(label="favor").to_csv(path, index=False)
    return path, path.read_bytes()


def test_labels_saved_at_an_output_path_are_backed_up(study, study_inputs, capsys):
    public_files = run_helpers.read_public_files(study.store.root)
    _, content = write_labels(study)
    stancemap.run(study_inputs.posts, study.store.root, settings=study_inputs.settings)
    backup_path = study.store.get_path("work/backups/results/labels.csv")
    assert backup_path.read_bytes() == content
    assert str(backup_path) in capsys.readouterr().err
    assert run_helpers.read_public_files(study.store.root) == public_files


def test_input_at_an_output_path_is_rejected(study, study_inputs):
    path, content = write_labels(study)
    settings = study_inputs.settings | {"estimate.labels": path}
    with pytest.raises(SettingsError, match=r"labels\.csv cannot be an input"):
        stancemap.run(study_inputs.posts, study.store.root, settings=settings)
    assert path.read_bytes() == content


@pytest.mark.parametrize("private", [False, True])
def test_report_backs_up_only_an_edited_page(study, private):
    path = study.report(private=private)
    study.report(private=private)
    assert not study.store.has_path(File.BACKUPS)
    path.write_text("annotated")
    study.report(private=private)
    [backup_path] = study.store.get_path(File.BACKUPS).rglob("*.html")
    assert backup_path.read_text() == "annotated"
    assert "<html" in path.read_text(encoding="utf-8")


def test_demo_backs_up_only_edited_inputs(study):
    prepare_demo(study.store)
    prepare_demo(study.store)
    assert not study.store.has_path(File.BACKUPS)
    study.store.write_text(f"{File.DEMO}/survey.csv", "edited")
    prepare_demo(study.store)
    assert study.store.get_path(f"{File.BACKUPS}/{File.DEMO}/survey.csv").read_text() == "edited"


def test_readers_proceed_while_the_lock_is_held(study):
    with lock_study(study.store):
        assert len(study.to_label(20)) == 20
        assert study.status()["report"].state == "done"
        with pytest.raises(StudyBusyError, match="Cannot lock the study"):
            study.report()


def test_reader_fails_only_if_a_run_replaces_the_stages_it_reads(study, study_inputs):
    def run_study(**overrides):
        settings = study_inputs.settings | overrides
        return stancemap.run(study_inputs.posts, study.store.root, settings=settings).ran

    with read_study(study.store, "estimate"):
        assert run_study(survey="none") == ("evaluate", "report")
    with pytest.raises(StudyBusyError, match="modified"), read_study(study.store, "evaluate"):
        run_study()
