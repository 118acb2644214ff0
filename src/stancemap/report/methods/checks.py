"""Sentences on the significance tests, the validation and the software versions."""

from collections.abc import Iterator

from stancemap.report.findings import Findings
from stancemap.report.formatting import (
    format_count,
    format_decimal,
    format_list,
)


def describe_tests(findings: Findings) -> Iterator[str]:
    """Yield which families of tests were run."""
    families = {
        "differences between communities": findings.comparisons,
        "departures from the mix of sides": findings.side_departures,
        "changes between periods": findings.changes,
    }
    if tested := [name for name, table in families.items() if not table.empty]:
        test_name = "Welch's t test" if findings.estimate_info else "a test on the intervals"
        basis = "communities' own authors" if findings.has_direct_comparisons else "observed cells"
        yield (
            f"We tested {format_list(tested)} on {basis} only, with {test_name}, "
            "at a false discovery rate of 5% "
            f"{'each ' if len(tested) > 1 else ''}(Benjamini and Hochberg 1995)."
        )


def describe_validation(findings: Findings) -> Iterator[str]:
    """Yield the checks against labels and a survey, and the versions."""
    settings = findings.config.dump_public_settings()
    values = findings.validation
    if "macro_f1" in values:
        yield (
            f"On {format_count(values['texts'], 'randomly sampled passage')} labelled by "
            f"{format_count(values['coders'], 'coder')}, the scorer had a macro-F1 of "
            f"{_format_measure(values, 'macro_f1')}."
        )
    elif "kappa" in values:
        yield (
            f"On {format_count(values['texts'], 'labelled passage')}, the scorer had a Cohen's "
            f"kappa of {_format_measure(values, 'kappa')}."
        )
    if "alpha" in values:
        yield (
            f"On the {format_count(values['multiply_coded'], 'passage')} with several coders, "
            f"Krippendorff's alpha was {_format_measure(values, 'alpha')}."
        )
    if values.get("corrected"):
        yield (
            "Stances were corrected by prediction-powered inference (Angelopoulos et al. 2023), "
            "with the rectifier partially pooled over targets, sides and communities."
        )
    elif findings.is_corrected:
        yield "Scores were corrected by a regression of those labels on the scores."
    if not findings.evaluation.empty:
        date = f", taken in {findings.survey_info['date']}" if findings.survey_info["date"] else ""
        yield f"Rankings were compared with {findings.survey_info['title']}{date}."
    packages = [f"{name} {v}" for name, v in findings.versions.items() if name != "stancemap"]
    yield (
        f"The run used the preset “{settings['preset']}” and seed {settings['seed']}, with "
        f"{format_list(packages)}."
    )


def _format_measure(values: dict[str, float], measure: str) -> str:
    """Return the value of `measure`, with its interval if `values` has one."""
    text = format_decimal(values[measure])
    if f"{measure}_low" not in values:
        return text
    low, high = (format_decimal(values[f"{measure}_{end}"]) for end in ("low", "high"))
    return f"{text} (95% interval {low} to {high})"
