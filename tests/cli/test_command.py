import io
import subprocess
import sys

import pandas as pd
import pytest
import run_helpers

from stancemap import Study
from stancemap.cli import main
from stancemap.pipeline import forecast
from stancemap.pipeline.order import STAGE_NAMES

SLOW_MODULES = {"torch", "transformers", "onnxruntime", "sklearn", "scipy", "vl_convert"}


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """A function that runs the command and returns its exit status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments):
        monkeypatch.setattr(sys, "argv", ["stancemap", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_info:
            main()
        return exit_info.value.code, *capsys.readouterr()

    return run_command


def list_imported_modules(*arguments):
    python = [sys.executable, "-X", "importtime", "-m", "stancemap"]
    log = subprocess.run([*python, *arguments], capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip() for line in log.splitlines()}


def test_help_and_an_up_to_date_run_import_no_slow_module(study, study_inputs):
    assert not list_imported_modules("--help") & (SLOW_MODULES | {"pandas", "pydantic", "numpy"})
    assert (
        not list_imported_modules(
            *run_helpers.build_run_arguments(study, study_inputs, study.store.root)
        )
        & SLOW_MODULES
    )


def test_demo_is_idempotent(command, tiny_entailment):
    demo = ["demo", "-o", "out", "--set", f"score.model={tiny_entailment}"]
    demo += ["--set", "score.mentions=300"]
    code, out, err = command(*demo)
    assert (code, out) == (0, "")
    assert "out/report.html" in err
    study = Study.open("out")
    assert study.config.posts.synthetic
    assert set(study.stances["method"]) == {"combined"}
    assert "Nothing has changed" in command(*demo)[2]


def test_demo_rejects_the_directory_of_a_real_study(command, study_inputs):
    assert command("run", study_inputs.posts, "-o", "real", "--until", "ingest")[0] == 0
    assert "holds a real study" in command("demo", "-o", "real")[0]


def test_status_lists_completed_and_pending_stages(command, study_inputs):
    command("init")
    command("run", study_inputs.posts, "-o", "out", "--config", "study.toml", "--until", "ingest")
    rows = [line.split() for line in command("status", "out")[1].splitlines()]
    assert rows[:2] == [["ingest", "done"], ["targets", "left"]]
    assert ["train", "not", "needed"] in rows
    assert [row[0] for row in rows] == list(STAGE_NAMES)
    assert "exists already" in command("init")[0]


def test_ask_prints_csv_without_modifying_results(command, study):
    before = run_helpers.read_public_files(study.store.root)
    code, out, _ = command("ask", study.store.root, "today")
    answer = pd.read_csv(io.StringIO(out))
    assert code == 0
    assert list(answer.columns) == list(study.stances.columns)
    assert len(answer) == 2 * len(study.communities)
    assert run_helpers.read_public_files(study.store.root) == before


def test_by_option_writes_trends(command, study, study_inputs):
    assert (
        command(
            *run_helpers.build_run_arguments(study, study_inputs, study.store.root), "--by", "week"
        )[0]
        == 0
    )
    assert set(pd.to_datetime(study.trends["period"]).dt.day_name()) == {"Monday"}


def test_dry_run_prints_a_forecast_and_writes_nothing(
    command, finished_study, study_inputs, tmp_path
):
    code, out, _ = command(
        *run_helpers.build_run_arguments(finished_study, study_inputs, "out"), "--dry-run"
    )
    assert code == 0
    assert out.startswith("This run should take")
    assert not (tmp_path / "out").exists()
    unchanged_arguments = run_helpers.build_run_arguments(
        finished_study, study_inputs, finished_study.store.root
    )
    assert command(*unchanged_arguments, "--dry-run")[1].startswith("Nothing has changed")


def test_only_a_long_run_logs_a_forecast(command, finished_study, study_inputs, monkeypatch):
    monkeypatch.setattr("stancemap.pipeline.runner.run_stages", lambda state, stages: [])
    monkeypatch.setattr("stancemap.generative.throughput.measure_training_rate", lambda *_: 1000)
    arguments = run_helpers.build_run_arguments(finished_study, study_inputs, "out")
    assert "should take" not in command(*arguments)[2]
    long = ["--set", "train.tokens=36e6", "--set", "train.epochs=10000", "--until", "train"]
    assert "should take about 10 hours" in command(*arguments, *long)[2]


@pytest.mark.parametrize(
    ("seconds", "expected"),
    [
        (20, "under a minute"),
        (400, "about 7 minutes"),
        (9000, "about 2.5 hours"),
        (3e5, "about 3.5 days"),
    ],
)
def test_durations_are_rounded(seconds, expected):
    assert forecast.format_duration(seconds) == expected


def test_download_loads_only_the_models_that_the_methods_need(command, tiny_settings):
    settings = [
        part for key, value in tiny_settings.items() for part in ("--set", f"{key}={value}")
    ]
    assert command("download", *settings)[2].count("is ready") == 1
    assert command("download", *settings, "--method", "shared")[2].count("is ready") == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run absent.csv -o out", "absent.csv"),
        ("run POSTS -o out --until trian", "no stage named trian"),
        ("run POSTS -o out --set seed", "KEY=VALUE"),
        ("run POSTS -o out --config absent.toml", "absent.toml: No such file"),
        ("run POSTS -o out --config POSTS", "is not text"),
        ("run POSTS -o out --config .", "Is a directory"),
        ("run POSTS -o out --by year", "estimate.by cannot be 'year'"),
        ("run POSTS -o out --survey anes2021", "anes2021"),
        ("run POSTS -o out --set score.model=.", "it has no config.json"),
        (
            "run POSTS -o out --set score.model=no/such/model",
            "neither a directory nor a name on the hub",
        ),
        ("run POSTS -o POSTS", "is a file"),
        ("status .", "not a study"),
        ("ask out vaccines", "not a study"),
        ("report out", "not a study"),
    ],
)
def test_invalid_arguments_print_an_error_and_create_no_files(
    command, study_inputs, tmp_path, arguments, message
):
    code, out, _ = command(*[study_inputs.posts if a == "POSTS" else a for a in arguments.split()])
    assert message in code
    assert (out, list(tmp_path.iterdir())) == ("", [])


def test_allocation_failure_prints_an_error(command, study_inputs, monkeypatch):
    import torch

    monkeypatch.setattr(
        "stancemap.pipeline.runner.run_stages", lambda *_: torch.empty(2**60, dtype=torch.int8)
    )
    assert (
        "Out of memory" in command("run", study_inputs.posts, "-o", "out", "--until", "ingest")[0]
    )
