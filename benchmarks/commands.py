"""Wall time and peak memory of the commands, through the command line and through Python.

    python benchmarks/commands.py POSTS... [--out DIRECTORY] [--only COMMAND...]

Each of POSTS is one input. Each command runs in a new process, so its time includes imports and
loading models. Download the models first, with `stancemap download`.
"""

import argparse
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from measure import measure_call, print_table

from stancemap.scoring.registry import ADAPTER_DIRECTORY

OTHER_SCORER = ADAPTER_DIRECTORY / "multilingual"
STATEMENT = "Everyone should be able to vote by mail"
QUESTION = "Do you favor or oppose raising the federal minimum wage?"
RUN = "run {posts!r} -o study", "stancemap.run({posts!r}, 'study')"
COMMANDS = {
    "inspect": ("inspect {posts!r}", None),
    "run": RUN,
    "run, nothing changed": RUN,
    "status": ("status study", "open_study().status()"),
    "ask, a name": ("ask study 'Puerto Rico'", "open_study().ask('Puerto Rico')"),
    "ask, a statement": (f"ask study {STATEMENT!r}", f"open_study().ask({STATEMENT!r})"),
    "poll": (
        "poll study ../questions.csv --per-community 5",
        "open_study().estimate_answers('../questions.csv', per_community=5)",
    ),
    "discover": ("discover study", "open_study().discover_targets()"),
    "report": ("report study", "open_study().report()"),
    "labels": ("labels study", "open_study().to_label()"),
    "agree": (
        f"agree study --scorer {str(OTHER_SCORER)!r} --per-cell 1",
        f"open_study().agreement({str(OTHER_SCORER)!r}, per_cell=1)",
    ),
    "evaluate": (
        "evaluate study/results/scores.csv --shares study/results/communities.csv",
        None,
    ),
}
"""The arguments of each command and its equivalent in Python, if it has one."""
COMMANDS_WITHOUT_INPUT = ("--help", "init", "download", "demo")
PYTHON_PRELUDE = "import stancemap; open_study = lambda: stancemap.Study.open('study'); "


def run_python(*arguments: str, directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    subprocess.run(
        [sys.executable, *arguments], cwd=directory, check=True, stdout=subprocess.DEVNULL
    )


def measure_python(directory: Path, *arguments: str) -> str:
    measurement = measure_call(run_python, *arguments, directory=directory)
    return f"{measurement.seconds:.1f} s, {measurement.peak_mb:,.0f} MB"


def measure_commands(posts: Path, directory: Path, names: list[str]) -> list[dict]:
    """The command line and Python have a study each, so that they share no cache."""
    directory.mkdir(parents=True, exist_ok=True)
    questions = pd.DataFrame(
        {"question_id": 1, "question": QUESTION, "option": ["Favor", "Oppose"]}
    )
    questions.to_csv(directory / "questions.csv", index=False)
    rows = []
    for name in names:
        words, code = (form and form.format(posts=str(posts.absolute())) for form in COMMANDS[name])
        arguments = ["-m", "stancemap", *shlex.split(words)]
        row = {"command": name, "command line": measure_python(directory / "cli", *arguments)}
        if code:
            row["Python"] = measure_python(directory / "python", "-c", PYTHON_PRELUDE + code)
        print(row, file=sys.stderr)
        rows.append(row)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("posts", type=Path, nargs="*")
    parser.add_argument("--out", type=Path, help="keeps the studies, for a later --only")
    parser.add_argument("--only", nargs="+", choices=[*COMMANDS, *COMMANDS_WITHOUT_INPUT])
    options = parser.parse_args()

    def select_names(names) -> list[str]:
        return [name for name in names if name in (options.only or names)]

    with tempfile.TemporaryDirectory() as temporary_name:
        scratch = Path(temporary_name)
        rows = [
            {"command": name, "command line": measure_python(scratch, "-m", "stancemap", name)}
            for name in select_names(COMMANDS_WITHOUT_INPUT)
        ]
        print_table(rows, "Commands without an input")
        for posts in options.posts:
            directory = (options.out or scratch) / posts.name
            print_table(measure_commands(posts, directory, select_names(COMMANDS)), posts.name)


if __name__ == "__main__":
    main()
