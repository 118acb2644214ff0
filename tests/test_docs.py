"""Checks of the API reference, the worked example and the links in docs/ against the code."""

import inspect
import re
from annotationlib import Format
from pathlib import Path

import numpy as np
import pandas as pd
import typer

import stancemap
from stancemap.cli import app
from stancemap.estimation import statistics
from stancemap.estimation.combined import HALF_WEIGHT_SIZE
from stancemap.estimation.comparisons import compare_communities
from stancemap.estimation.direct import estimate_groups
from stancemap.estimation.error_model import LinearErrorModel

DOCS_DIRECTORY = Path(__file__).parents[1] / "docs"


def read_section(page_name, heading):
    """Return the text under `heading`, up to the next level-2 heading."""
    text = (DOCS_DIRECTORY / page_name).read_text(encoding="utf-8")
    return text.split(f"\n## {heading}\n")[1].partition("\n## ")[0]


def parse_table_rows(text):
    """Map the code in the first cell of each table row to the rest of the row."""
    return dict(re.findall(r"(?m)^\| `([^`]+)` \|(.*)", text))


def format_member(name, member):
    """Return `name`, followed by its parameters without annotations if `member` is a function."""
    if not inspect.isroutine(member):
        return name
    parameters = inspect.signature(member, annotation_format=Format.STRING).parameters.values()
    return name + str(
        inspect.Signature(
            [parameter.replace(annotation=parameter.empty) for parameter in parameters]
        )
    )


def test_the_reference_lists_the_package_members():
    expected = {format_member(name, getattr(stancemap, name)) for name in stancemap.__all__}
    signature = inspect.signature(stancemap.run, annotation_format=Format.STRING)
    expected |= {"__version__", *signature.parameters}
    assert set(parse_table_rows(read_section("api.md", "The `stancemap` package"))) == expected


def test_the_reference_lists_the_study_members():
    study = stancemap.Study(store=None)
    expected = {
        format_member(name, getattr(study, name) if callable(member) else member)
        for name in dir(study)
        if not name.startswith("_")
        for member in [getattr(stancemap.Study, name, None)]
    }
    section = read_section("api.md", "`Study`").partition("### Charts")[0]
    assert set(parse_table_rows(section)) == expected


def test_the_reference_lists_the_commands_and_their_options():
    expected = {
        name: {
            option
            for parameter in command.params
            for option in (*parameter.opts, *parameter.secondary_opts)
            if option.startswith("--")
        }
        for name, command in typer.main.get_command(app).commands.items()
    }
    rows = parse_table_rows(read_section("api.md", "Commands"))
    actual = {usage.split()[0]: set(re.findall("`(--.*?)`", row)) for usage, row in rows.items()}
    assert actual == expected


def test_the_worked_example_matches_the_estimator(monkeypatch):
    def shrink_to_stated_dispersion(sum_of_squares, degrees, _targets):
        prior_degrees = statistics.PRIOR_DEGREES
        return (sum_of_squares + prior_degrees * 0.5) / (degrees + prior_degrees)

    monkeypatch.setattr(statistics, "shrink_variance", shrink_to_stated_dispersion)
    deviations = np.tile([-1, 1], 20) * np.sqrt(0.45 * 39 / 40)
    identifiers = [str(index) for index in range(80)]
    mentions = pd.DataFrame(
        {"community": np.repeat([1, 2], 40), "stance": [*(deviations + 0.3), *(deviations - 0.1)]}
        | dict.fromkeys(["author_id", "post_id", "sentence"], identifiers)
    ).assign(target="example", kind="post", design_weight=1.0, p_none=0.1)
    error_model = LinearErrorModel(offset_sd=0.1, slope_sd=0.15)
    cells = estimate_groups(mentions, statistics.CELL_KEYS, error_model)
    first, second = cells.itertuples()
    own_weight = 40**3 / (40**3 + HALF_WEIGHT_SIZE**3)
    test_statistic = 0.4 / np.sqrt(first.variance + second.variance)
    text = read_section("methods.md", "Worked example")
    for expected in (
        f"= {first.shrinkage:.3f}$",
        f"= {first.variance:.4f}$",
        *(f"{cell.low:.2f} to {cell.high:.2f}" for cell in (first, second)),
        f"= {own_weight:.2f}$, so the stance is {own_weight * 0.3 + (1 - own_weight) * 0.1:.2f}",
        f"{{{first.variance:.4f} + {second.variance:.4f}}} = {test_statistic:.2f}$",
        f"$p = {compare_communities(cells, error_model)['p'].item():.3f}$",
    ):
        assert expected in text


def test_relative_links_resolve():
    def list_anchors(path):
        headings = re.findall(r"(?m)^#+ (.*)", path.read_text(encoding="utf-8"))
        return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]

    broken_links = []
    for page in [*DOCS_DIRECTORY.glob("*.md"), *DOCS_DIRECTORY.parent.glob("*.md")]:
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text(encoding="utf-8")):
            file_name, _, anchor = link.partition("#")
            path = page.parent / file_name if file_name else page
            if not path.exists() or (anchor and anchor not in list_anchors(path)):
                broken_links.append(f"{page.name}: {link}")
    assert broken_links == []
