"""The files and settings of the demo study."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from stancemap.io.atomic import write_atomically
from stancemap.io.tables import write_csv
from stancemap.synthetic.corpus import Corpus, generate_corpus
from stancemap.synthetic.world import Design


@dataclass(frozen=True)
class Demo:
    """The path of the posts, the settings (nested as in study.toml) and the ground truth."""

    posts: Path
    settings: dict[str, Any]
    corpus: Corpus


def write_demo(output_directory: Path, seed: int = 0, design: Design = Design()) -> Demo:  # noqa: B008
    """Write synthetic posts, outlets, targets and survey files to `output_directory`."""
    corpus = generate_corpus(design, seed)
    posts = output_directory.absolute() / "synthetic-posts.parquet"
    with write_atomically(posts) as temporary_path:
        corpus.posts.to_parquet(temporary_path, index=False)

    def write_table(name: str, table: pd.DataFrame) -> str:
        path = posts.with_name(f"synthetic-{name}.csv")
        write_csv(table, path)
        return str(path)

    targets = [(t.name, "|".join(t.aliases), t.plural, t.kind) for t in corpus.targets]
    columns = ["target", "aliases", "plural", "kind"]
    settings = {
        "targets": write_table("targets", pd.DataFrame(targets, columns=columns)),
        "posts": {"synthetic": True},
        "outlets": {"table": write_table("outlets", corpus.outlets)},
        "survey": {"file": write_table("survey", corpus.survey)},
        "estimate": {"by": "month"},
    }
    return Demo(posts, settings, corpus)
