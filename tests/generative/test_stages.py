import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest
import torch
import transformers
from typer.testing import CliRunner

import stancemap
from stancemap.cli import app
from stancemap.config import methods
from stancemap.config.root import Config, get_preset_settings
from stancemap.config.target import Target
from stancemap.errors import MissingDependencyError, ModelError, StancemapError
from stancemap.generative import corpus, throughput
from stancemap.generative import weights as model_weights
from stancemap.generative.training import Trainer
from stancemap.io.store import File, Store
from stancemap.pipeline.stage import StudySize
from stancemap.pipeline.stages import generate, train
from stancemap.pipeline.stages.generate import generate_responses
from stancemap.pipeline.stages.train import SUMMARY_FILE, get_model_file
from stancemap.scoring.backends import devices

SORT_COLUMNS = ["method", "community", "side", "target", "prompt", "text"]


def run_until_generate(study_inputs, output_directory, selected_methods, **settings):
    settings = study_inputs.settings | {"methods": selected_methods} | settings
    return stancemap.run(study_inputs.posts, output_directory, until="generate", settings=settings)


def read_responses(study):
    return sort_responses(pd.read_parquet(study.store.get_path(File.RESPONSES)))


def sort_responses(rows):
    return rows.sort_values(SORT_COLUMNS, ignore_index=True)


@pytest.fixture(scope="module")
def probed(study_inputs, tmp_path_factory):
    return run_until_generate(
        study_inputs, tmp_path_factory.mktemp("probed") / "study", methods.GENERATIVE
    )


def test_every_method_covers_every_cell_within_budget(probed):
    config, rows = probed.config, read_responses(probed)
    cells = len(probed.communities) * len(config.targets)
    for method in methods.GENERATIVE:
        method_rows = rows[rows["method"] == method]
        assert len(method_rows.groupby(["community", "target"])) == cells
        assert config.generate.responses - cells < len(method_rows) <= config.generate.responses
        assert method_rows["side"].notna().any() == (method == "shared")
    assert all(row.text.lower().startswith(row.target.lower()) for row in rows.itertuples())
    tokens = pd.DataFrame(probed.store.read_json(SUMMARY_FILE)).groupby("method")["tokens"].sum()
    assert tokens.to_dict() == pytest.approx(dict.fromkeys(methods.TRAINED, 6000), rel=0.15)


def test_the_three_finetuned_methods_end_with_different_models(probed):
    models = [
        model_weights.read_tensors(probed.store.get_path(get_model_file(name, 1)))
        for name in methods.FINETUNED
    ]
    assert len({sum(t.sum().item() for t in model.values()) for model in models}) == 3


def test_shared_trains_one_model_per_side(probed):
    sides = read_responses(probed).query("method == 'shared'")["side"].dropna().unique()
    paths = [probed.store.get_path(get_model_file("shared", side)) for side in sides]
    assert len({path.read_bytes() for path in paths}) == len(sides) == 2


def test_the_single_shared_model_of_format_1_answers_for_every_side(probed, tmp_path):
    store = Store(shutil.copytree(probed.store.root, tmp_path / "study"))
    single_path = store.get_path(f"{File.MODELS}/shared.safetensors")
    store.get_path(get_model_file("shared", "liberal")).rename(single_path)
    store.remove_path(f"{File.MODELS}/shared")
    config = probed.config.model_copy(update={"methods": ("shared",)})
    rows = sort_responses(generate_responses(store, config, config.targets[:1]))
    expected = sort_responses(generate_responses(probed.store, config, config.targets[:1]))
    assert rows["side"].value_counts().equals(expected["side"].value_counts())
    liberal_texts = [list(table.query("side == 'liberal'")["text"]) for table in (rows, expected)]
    assert liberal_texts[0] == liberal_texts[1]


def test_neighbor_posts_are_mixed_in_after_the_first_phase(study_inputs, tmp_path, monkeypatch):
    read_rows, community_shares = corpus.read_rows, []

    def record_read(table, rows):
        texts = pd.read_parquet(table).set_index("row").loc[rows]
        if not texts["held_out"].any() and len(texts):
            community_shares.append(texts["community"].value_counts(normalize=True).to_dict())
        return read_rows(table, rows)

    monkeypatch.setattr(corpus, "read_rows", record_read)
    study = run_until_generate(study_inputs, tmp_path / "study", ["finetuned-mp"])
    count = len(study.communities)
    assert community_shares[:count] == [{community: 1.0} for community in range(1, count + 1)]
    network = study.network.astype({"target": int})
    for community, shares in enumerate(community_shares[count:], 1):
        reposted = network[(network["source"] == community) & (network["weight"] > 0)]
        assert {community} < set(shares) <= {community, *reposted["target"]}
    assert len(community_shares) == 2 * count


def test_adding_a_method_trains_only_its_second_phase(study_inputs, probed, tmp_path, monkeypatch):
    run_until_generate(study_inputs, tmp_path / "study", ["finetuned"])
    fit, phase_indices = Trainer.fit, []
    monkeypatch.setattr(
        Trainer, "fit", lambda s, *a: phase_indices.append(s.phase.index) or fit(s, *a)
    )
    study = run_until_generate(study_inputs, tmp_path / "study", ["finetuned", "finetuned-mp"])
    assert phase_indices == [1] * len(study.communities)
    expected = read_responses(probed).query("method in ['finetuned', 'finetuned-mp']")
    pd.testing.assert_frame_equal(read_responses(study), sort_responses(expected))


def test_generate_responses_matches_stored_responses(probed):
    study_target = probed.config.targets[1]
    rows = generate_responses(
        probed.store, probed.config, [Target(name="trams", plural=True), study_target]
    )
    expected = read_responses(probed).query("target == @study_target.name")
    pd.testing.assert_frame_equal(
        sort_responses(rows[rows["target"] == study_target.name]), sort_responses(expected)
    )
    assert rows["text"].str.startswith("Trams").sum() == len(expected)


def test_cost_estimate_matches_the_run(probed, monkeypatch):
    monkeypatch.setattr(throughput, "MEASUREMENT_SECONDS", 0.01)
    size = StudySize(posts=1e6, tokens=3e7, communities=len(probed.communities))
    [training], [sampling] = (s.STAGE.cost(probed.config, size) for s in (train, generate))
    assert training.units == 6000 * (0.5 + 3 * 0.5 + 1)
    assert sampling.units == pytest.approx(len(read_responses(probed)) / 0.85, rel=0.1)
    assert training.measure_rate() > 0 and sampling.measure_rate() > 0


def test_export_writes_a_model_that_transformers_loads(probed, tmp_path):
    command = ["export", str(probed.store.root), "2", "-o", str(tmp_path / "model")]
    assert CliRunner().invoke(app, command).exit_code == 0
    exported = transformers.AutoModelForCausalLM.from_pretrained(tmp_path / "model")
    weights = model_weights.read_tensors(probed.store.get_path(get_model_file("finetuned-mp", 2)))
    tokens = torch.arange(10)[None]
    expected_logits = model_weights.load_model(probed.config.train.model, weights)(tokens).logits
    assert torch.allclose(exported(tokens).logits, expected_logits, atol=1e-5)
    with pytest.raises(StancemapError, match="no model of community 99"):
        probed.export_model(99, tmp_path / "other")
    with pytest.raises(StancemapError, match="finetuned-random-mp only"):
        probed.export_model(1, tmp_path / "other", "shared")


def test_pretrained_runs_on_an_endpoint_and_the_key_is_not_stored(
    study_inputs, probed, server, tmp_path
):
    output_directory = shutil.copytree(probed.store.root, tmp_path / "study")
    endpoint_settings = {"generate.endpoint": server.url, "generate.endpoint_model": "ada"}
    study = run_until_generate(study_inputs, output_directory, ["pretrained"], **endpoint_settings)
    assert read_responses(study)["text"].str.contains(r" fine \d$").all()
    assert all(request["prompt"].startswith("As an independent") for *_, request in server.requests)
    assert not any(
        b"synthetic-key" in f.read_bytes() for f in output_directory.rglob("*") if f.is_file()
    )
    assert not study.store.has_path(File.MODELS)


@pytest.mark.parametrize("method", methods.GENERATIVE)
def test_run_without_torch_fails_before_creating_the_study(
    study_inputs, tmp_path, monkeypatch, method
):
    monkeypatch.setattr(devices, "find_spec", lambda name: None)
    with pytest.raises(MissingDependencyError, match=rf"method {method} .*pip install"):
        run_until_generate(study_inputs, tmp_path / "study", [method])
    assert not (tmp_path / "study").exists()


def test_export_and_new_responses_without_torch_name_the_install_command(
    probed, tmp_path, monkeypatch
):
    monkeypatch.setattr(devices, "find_spec", lambda name: None)
    with pytest.raises(MissingDependencyError, match="pip install"):
        probed.export_model(1, tmp_path / "model")
    with pytest.raises(MissingDependencyError, match="pip install"):
        generate_responses(probed.store, probed.config, [Target(name="trams")])


def test_stages_and_endpoint_clients_do_not_import_torch():
    modules = ["pipeline.stages.generate", "generative.corpus", "generative.probing"]
    modules += ["generative.endpoint", "scoring.chat"]
    code = "".join(f"import stancemap.{module}\n" for module in modules)
    code += "import sys; assert not {'torch', 'transformers', 'peft'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("preset", ["quick", "full", "paper"])
def test_preset_language_model_is_pinned_to_a_commit(preset):
    model = Config.model_validate(get_preset_settings(preset)).train.model
    assert re.fullmatch(r"[\w/-]+@[0-9a-f]{40}", model)


def test_paper_preset_runs_its_four_methods(study_inputs, tiny_sentiment, tmp_path):
    settings = {k: v for k, v in study_inputs.settings.items() if k != "methods"}
    settings |= {"score.model": tiny_sentiment, "generate.seeds": 2}
    study = stancemap.run(
        study_inputs.posts, tmp_path / "study", preset="paper", until="estimate", settings=settings
    )

    assert set(study.stances.dropna(subset="stance")["method"]) == set(methods.PAPER)
    weights = model_weights.read_tensors(study.store.get_path(get_model_file("finetuned-mp", 1)))
    assert "transformer.wte.weight" in weights
    scored = pd.read_parquet(study.store.get_path(f"{File.SCORED}/responses.parquet"))
    assert set(scored["stance"]) <= {-1, 0, 1}
    assert scored["seed"].nunique() == 2


def test_paper_preset_names_another_scorer_if_its_own_cannot_be_downloaded(
    study_inputs, tiny_causal, tmp_path, monkeypatch
):
    def fail_download(*arguments, **options):
        raise OSError("no network")

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.snapshot_download", fail_download)
    settings = {"train.model": tiny_causal}
    with pytest.raises(ModelError, match=r"cardiffnlp.*--set score\.model=bundled"):
        stancemap.run(study_inputs.posts, tmp_path / "study", preset="paper", settings=settings)
    assert not (tmp_path / "study").exists()
