import re
import shutil
from datetime import date
from pathlib import Path

import pytest

from stancemap import StancemapError
from stancemap.config import toml
from stancemap.config.root import get_sections
from stancemap.io.store import Store
from stancemap.pipeline import runner
from stancemap.pipeline.access import lock_study
from stancemap.pipeline.settings import resolve_config
from stancemap.pipeline.state import StudyState


def test_precedence_is_override_then_file_then_preset(tmp_path):
    file = tmp_path / "study.toml"
    file.write_text('preset = "paper"\nseed = 3\n[train]\nepochs = 2\nbatch = 7\n')
    config = resolve_config({"train.batch": "9"}, file)
    assert (config.seed, config.train.epochs, config.train.batch) == (3, 2, 9)
    assert (config.train.learning_rate, len(config.methods), len(config.targets)) == (5e-5, 4, 30)


@pytest.mark.parametrize("preset", ["quick", "full", "paper"])
def test_settings_round_trip_through_toml(tmp_path, preset):
    config = resolve_config({"preset": preset})
    template = toml.format_template(preset)
    uncommented = re.sub(r"(?m)^# (\w+ = .)", r"\1", template)
    for text in (toml.format_settings(config), template, uncommented):
        (tmp_path / "study.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
        assert resolve_config({}, tmp_path / "study.toml") == config


def test_template_documents_every_setting():
    template = toml.format_template("quick")
    for name, section in get_sections().items():
        block = template.partition(f"[{name}]\n")[2].partition("\n[")[0]
        assert re.findall(r"(?m)^## .*\n# (\w+) =", block) == list(section.model_fields)


def test_preset_override_keeps_non_default_file_settings(tmp_path):
    (tmp_path / "study.toml").write_text(toml.format_settings(resolve_config({"train.epochs": 3})))
    config = resolve_config({"preset": "paper"}, tmp_path / "study.toml")
    assert config == resolve_config({"preset": "paper", "train.epochs": 3})


@pytest.mark.parametrize(
    ("key", "text", "value"),
    [
        ("train.tokens", "1_000", 1000),
        ("train.tokens", "1e6", 1_000_000),
        ("train.dropout", "True", True),
        ("survey.date", "2020", "2020"),
        ("survey.date", '"2020"', "2020"),
        ("posts.before", "2020-04-10", date(2020, 4, 10)),
        ("posts.before", "", None),
        ("posts.location", "[A-Z]{2}$", "[A-Z]{2}$"),
        ("posts.columns", '{text = "body"}', {"text": "body"}),
        ("posts.columns.text", "body", {"text": "body"}),
        ("outlets.poles", "Leave, Remain", ("Leave", "Remain")),
        ("outlets.poles", '["Leave", "Remain"]', ("Leave", "Remain")),
        ("outlets.poles", "[Leave,Remain]", ("Leave", "Remain")),
        ("survey.missing", "998,999", (998, 999)),
        ("survey.missing", "999", (999,)),
    ],
)
def test_command_line_values_are_parsed_by_type(key, text, value):
    section, name = key.split(".")[:2]
    assert getattr(getattr(resolve_config({key: text}), section), name) == value


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"train.token": "1"}, "Did you mean train.tokens"),
        ({"epochs": "1"}, "Did you mean train.epochs"),
        ({"train": 3}, "no setting named train"),
        ({"seed": "many"}, "seed cannot be 'many'"),
        ({"preset": "fast"}, "preset cannot be 'fast'.*quick"),
        ({"methods": ["magic"]}, "methods cannot be 'magic'.*combined"),
        ({"communities.source": "file"}, "communities are not valid"),
        ({"outlets.table": "absent.csv"}, "absent.csv"),
        ({"train.model": "./absent"}, "absent"),
        ({"targets": []}, "empty"),
        ({"targets": 3}, "targets"),
        ({"targets": [{"nam": "x"}]}, "targets"),
    ],
)
def test_invalid_setting_error_names_the_key(settings, message):
    with pytest.raises(StancemapError, match=message):
        resolve_config(settings)


def test_paths_resolve_relative_to_the_settings_file_and_stay_private(tmp_path):
    directory = tmp_path / "project"
    (directory / "my-model").mkdir(parents=True)
    (directory / "outlets.csv").touch()
    (directory / "targets.txt").write_text("vaccines\n")
    text = 'targets = "targets.txt"\noutlets.table = "outlets.csv"\ntrain.model = "my-model"\n'
    (directory / "study.toml").write_text(text)
    config = resolve_config({}, directory / "study.toml")
    assert config.outlets.table == str(directory / "outlets.csv")
    assert config.train.model == str(directory / "my-model")
    assert [target.name for target in config.targets] == ["vaccines"]
    shutil.rmtree(directory)
    assert str(tmp_path) not in toml.format_settings(config)


def test_survey_name_overrides_survey_file(tmp_path):
    (tmp_path / "study.toml").write_text('survey.file = "mine.csv"')
    assert resolve_config({"survey": "anes2020"}, tmp_path / "study.toml").survey.file is None


def test_study_copies_input_files_with_equal_base_names(tmp_path):
    names = {"communities.file": "groups/data.csv", "ideology.file": "sides/data.csv"}
    for name in names.values():
        Store(tmp_path).write_text(name, name)
    store = Store(tmp_path / "study")
    with lock_study(store):
        runner.run_stages(
            StudyState(store, resolve_config({k: tmp_path / v for k, v in names.items()}), []), []
        )
    shutil.rmtree(tmp_path / "groups")
    config = resolve_config({}, store.get_path("study.toml"))
    assert Path(config.communities.file).read_text() == "groups/data.csv"
    assert config.ideology.file == str(tmp_path / "sides/data.csv")
