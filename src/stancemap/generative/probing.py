"""Allocation of the response budget to prompts, and checkpointed sampling."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from stancemap import progress
from stancemap.config.generate import Generate
from stancemap.config.target import Target
from stancemap.generative import prompts
from stancemap.generative.mixing import apportion_counts
from stancemap.io.atomic import write_atomically

CompletionFunction = Callable[[Sequence[str], Sequence[int], Sequence[int]], list[list[str]]]
"""Maps (prompts, counts, seeds) to the list of continuations of each prompt."""

RESPONSE_SCHEMA = pa.schema(
    {
        "method": pa.string(),
        "community": pa.int64(),
        "side": pa.string(),
        "target": pa.string(),
        "prompt": pa.int64(),
        "seed": pa.int64(),
        "text": pa.string(),
        "weight": pa.float64(),
    }
)


@dataclass(frozen=True)
class PromptCondition:
    """A community and side, its prompt prefix, and its response count per target and seed."""

    community: int
    side: str | None
    prefix: str
    response_count: int
    continues_prefix: bool = False
    """Whether the prompt continues the sentence of `prefix`, and so is not capitalized."""
    prompt_numbers: tuple[int, ...] = prompts.PROMPT_NUMBERS


@dataclass(frozen=True)
class Probe:
    """The responses to sample for `condition` and `targets`."""

    method: str
    condition: PromptCondition
    targets: tuple[Target, ...]
    settings: Generate
    seed: int

    def iter_cells(self) -> Iterator[PromptCell]:
        """Yield the prompt cells, dividing the responses evenly over prompts."""
        numbers = self.condition.prompt_numbers
        counts = apportion_counts(self.condition.response_count, [1] * len(numbers))
        # The later prompts scored best in the paper, so they get the remainder.
        keep_counts = dict(zip(reversed(numbers), counts.tolist(), strict=True))
        seeds = range(self.seed, self.seed + self.settings.seeds)
        for seed, target, prompt in product(seeds, self.targets, keep_counts):
            if keep_count := keep_counts[prompt]:
                sample_count = round(keep_count / self.settings.keep)
                yield PromptCell(self.condition, target, prompt, seed, sample_count, keep_count)


@dataclass(frozen=True)
class PromptCell:
    """One prompt for one condition, target and seed."""

    condition: PromptCondition
    target: Target
    prompt: int
    seed: int
    sample_count: int
    keep_count: int

    def format_response_start(self) -> str:
        """Return the text that is prepended to each continuation."""
        return prompts.capitalize_sentence(prompts.format_prompt(self.target, self.prompt))

    def format_model_input(self) -> str:
        """Return the condition's prefix followed by the prompt."""
        prompt_text = prompts.format_prompt(self.target, self.prompt)
        if not self.condition.continues_prefix:
            prompt_text = self.format_response_start()
        return f"{self.condition.prefix} {prompt_text}".strip()

    def compute_seed(self) -> int:
        """Return a random seed that is independent of all other cells."""
        key = (
            self.seed,
            self.condition.community,
            self.condition.side,
            self.target.name,
            self.prompt,
        )
        return int.from_bytes(hashlib.sha256(repr(key).encode()).digest()[:7])


def create_community_conditions(
    sizes: pd.DataFrame, settings: Generate, target_count: int, poles: Sequence[str] = ()
) -> list[PromptCondition]:
    """Return one condition per community, with equal budgets. `poles` adds a persona prefix."""
    community_count = sizes["community"].nunique()
    response_count = max(
        1, settings.count_responses_per_target(target_count, community_count) // community_count
    )
    conditions = []
    for community in sorted(set(sizes["community"].tolist())):
        pools = sizes[sizes["community"] == community]
        posts = [pools.loc[pools["side"] == pole, "posts"].sum() for pole in poles]
        prefix = prompts.format_persona(poles, posts[0] / sum(posts)) if sum(posts) else ""
        conditions.append(
            PromptCondition(community, None, prefix, response_count, continues_prefix=bool(prefix))
        )
    return conditions


def create_pool_conditions(
    weights: pd.DataFrame, settings: Generate, target_count: int
) -> list[PromptCondition]:
    """Return one condition per pool, with a budget proportional to its mixing `weights`.

    The prompt is the target's name alone, with which every mention starts in the shared corpus.
    The other prompts would reach only the few mentions that continue with "is" or "are".
    """
    pools = weights.groupby(["neighbour", "side"], dropna=False)["weight"].sum().reset_index()
    budget = settings.count_responses_per_target(target_count, len(pools))
    pools = pools.sort_values("weight", ascending=False, kind="stable").head(budget)
    counts = 1 + apportion_counts(budget - len(pools), pools["weight"])
    max_responses = settings.max_responses_per_cell
    conditions = []
    for community, side, count in zip(pools["neighbour"], pools["side"], counts, strict=True):
        condition = PromptCondition(
            community,
            None,
            prompts.format_condition_prefix(community, side),
            min(int(count), max_responses),
            prompt_numbers=(1,),
        )
        conditions.append(replace(condition, side=side) if isinstance(side, str) else condition)
    return conditions


def write_responses(
    probe: Probe,
    complete: CompletionFunction,
    output_path: Path,
    checkpoint_directory: Path,
    chunk_size: int,
) -> None:
    """Write the responses of `probe` as Parquet, with a checkpoint per `chunk_size` samples."""
    cells = list(probe.iter_cells())
    label = f"{probe.method}, community {probe.condition.community}"
    with (
        progress.show_progress(
            f"Probing {label}", sum(cell.sample_count for cell in cells)
        ) as advance,
        pq.ParquetWriter(output_path, RESPONSE_SCHEMA, compression="zstd") as writer,
    ):
        for chunk_index, chunk in enumerate(_split_into_chunks(cells, chunk_size)):
            checkpoint_path = checkpoint_directory / f"{chunk_size}-{chunk_index}.parquet"
            try:
                table = pq.read_table(checkpoint_path, page_checksum_verification=True).cast(
                    RESPONSE_SCHEMA
                )
            except OSError, ValueError:
                table = _sample_responses(probe.method, chunk, complete)
                with write_atomically(checkpoint_path) as temporary_path:
                    pq.write_table(table, temporary_path, write_page_checksum=True)
            writer.write_table(table)
            advance(sum(cell.sample_count for cell in chunk))


def _split_into_chunks(cells: Iterable[PromptCell], size: int) -> Iterator[list[PromptCell]]:
    chunk, sample_count = [], 0
    for cell in cells:
        chunk.append(cell)
        sample_count += cell.sample_count
        if sample_count >= size:
            yield chunk
            chunk, sample_count = [], 0
    if chunk:
        yield chunk


def _sample_responses(
    method: str, cells: Sequence[PromptCell], complete: CompletionFunction
) -> pa.Table:
    continuations = complete(
        [cell.format_model_input() for cell in cells],
        [cell.sample_count for cell in cells],
        [cell.compute_seed() for cell in cells],
    )
    rows = [
        {
            "method": method,
            "community": cell.condition.community,
            "side": cell.condition.side,
            "target": cell.target.name,
            "prompt": cell.prompt,
            "seed": cell.seed,
            "text": (cell.format_response_start() + text).rstrip(),
            "weight": 1.0,
        }
        for cell, texts in zip(cells, continuations, strict=True)
        for text in sorted(texts, key=len, reverse=True)[: cell.keep_count]
    ]
    return pa.Table.from_pylist(rows, RESPONSE_SCHEMA)
