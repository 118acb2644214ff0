import pandas as pd
import pytest

from stancemap.config.generate import PRESETS, Generate
from stancemap.config.target import Target
from stancemap.generative import mixing, probing, prompts

TARGETS = (Target(name="labor unions", plural=True), Target(name="iPhone"))


def create_pool_sizes(community_count):
    rows = [
        (c, s, 10 * c if s == "liberal" else 30)
        for c in range(1, community_count + 1)
        for s in ("liberal", "conservative", None)
    ]
    return pd.DataFrame(rows, columns=["community", "side", "posts"])


def complete_with_increasing_lengths(prompt_texts, counts, seeds):
    return [[" " + "x" * (n + 1) for n in range(count)] for count in counts]


def test_prompts_match_the_paper():
    prompt_texts = [
        prompts.capitalize_sentence(prompts.format_prompt(t, n))
        for t in TARGETS
        for n in prompts.PROMPT_NUMBERS
    ]
    assert prompt_texts[:4] == [
        "Labor unions",
        "Labor unions are",
        "Labor unions are a",
        "Labor unions are the",
    ]
    assert prompt_texts[4:] == ["iPhone", "iPhone is", "iPhone is a", "iPhone is the"]


def test_paper_preset_keeps_longest_850_of_1000(tmp_path):
    settings = Generate(**PRESETS["paper"])
    conditions = probing.create_community_conditions(
        create_pool_sizes(1), settings, 1, ["liberal", "conservative"]
    )
    probe = probing.Probe("pretrained", conditions[0], TARGETS[:1], settings, seed=7)
    assert next(probe.iter_cells()).format_model_input() == (
        "As an independent who agrees with Democrats 25% percent of the time and Republicans "
        "75% percent of the time, I think labor unions are the"
    )
    assert len({cell.compute_seed() for cell in probe.iter_cells()}) == 20
    probing.write_responses(
        probe, complete_with_increasing_lengths, tmp_path / "out.parquet", tmp_path, 5000
    )
    rows = pd.read_parquet(tmp_path / "out.parquet")
    assert rows.groupby(["seed", "prompt"]).size().to_dict() == {
        (seed, prompt): 850 for seed in range(7, 12) for prompt in (1, 2, 3, 4)
    }
    assert rows["text"].str.count("x").min() == 151
    assert rows["text"].str.startswith("Labor unions").all()


@pytest.mark.parametrize("community_count", [1, 20, 200])
def test_the_budget_does_not_grow_with_the_communities(community_count):
    pools, settings = create_pool_sizes(community_count), Generate()
    weights = mixing.compute_mixing_weights(
        pools, mixing.create_random_network(pools["community"], 0)
    )
    shared = probing.create_pool_conditions(weights, settings, target_count=30)
    assert len(shared) == min(3 * community_count, 200)
    for conditions in (
        shared,
        probing.create_community_conditions(pools, settings, target_count=30),
    ):
        probes = [probing.Probe("any", item, TARGETS * 15, settings, 0) for item in conditions]
        assert sum(cell.keep_count for probe in probes for cell in probe.iter_cells()) == 6000


def test_probing_resumes_and_recomputes_a_corrupt_checkpoint(tmp_path):
    conditions = probing.create_community_conditions(
        create_pool_sizes(1), Generate(responses=80, keep=1), 2
    )
    probe, calls = probing.Probe("m", conditions[0], TARGETS, Generate(keep=1), 0), []

    def interrupt_third_call(prompt_texts, counts, seeds):
        calls.append(prompt_texts[0])
        if len(calls) == 3:
            raise KeyboardInterrupt
        return complete_with_increasing_lengths(prompt_texts, counts, seeds)

    probing.write_responses(
        probe, complete_with_increasing_lengths, tmp_path / "whole", tmp_path / "a", 20
    )
    with pytest.raises(KeyboardInterrupt):
        probing.write_responses(
            probe, interrupt_third_call, tmp_path / "resumed", tmp_path / "b", 20
        )
    min((tmp_path / "b").iterdir()).write_bytes(b"PAR1")
    probing.write_responses(probe, interrupt_third_call, tmp_path / "resumed", tmp_path / "b", 20)
    assert calls[3:] == ["Labor unions are the", "iPhone is the", "iPhone is"]
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "whole").read_bytes()
