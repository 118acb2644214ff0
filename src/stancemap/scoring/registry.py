"""From the `score` settings to a scorer, and to what is known about it without loading it."""

from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name

from stancemap.config.score import BUNDLED_SCORER, Score
from stancemap.scoring.adapter import AdapterConfig, is_adapter, read_adapter_config
from stancemap.scoring.backends.models import fetch_model
from stancemap.scoring.heads import ENTAILMENT, read_head_labels, read_label_values
from stancemap.scoring.protocol import Scorer, ScorerError

ADAPTER_DIRECTORY = Path(__file__).with_name("adapters")
BUNDLED_ADAPTERS = ("english", "multilingual")
"""In order of preference for a language that several of them read."""
CHAT_BACKEND = "chat-1"
"""Part of the cache key. Increment it when the chat scorer's prompt or parsing changes."""

SCORERS: dict[str, Callable[[Score], object]] = {
    "chat:ChatScorer": lambda settings: settings.endpoint,
    "adapted:AdaptedScorer": lambda settings: is_adapter(Path(settings.model)),
    "entailment:EntailmentScorer": lambda settings: (
        not settings.label_values and ENTAILMENT in read_head_labels(settings.model)
    ),
    "sentiment:SentimentScorer": read_label_values,
}
"""Each scorer class with the test of whether the settings select it. The first match is used."""


def find_scorer_class(variant: Score) -> str:
    """Return the key in `SCORERS` for a variant, or raise `StancemapError` if none can run it."""
    return next(name for name, is_selected in SCORERS.items() if is_selected(variant))


def validate_scorer(settings: Score, device: str) -> None:
    """Raise `StancemapError` if the model is no usable scorer, or needs a missing package."""
    variant = list_variants(settings)[0]
    find_scorer_class(variant)
    identify_backend(variant, device)


def identify_backend(variant: Score, device: str) -> str:
    """Name the backend and precision that a variant runs on, which its scores depend on."""
    from stancemap.scoring.backends.runtime import select_backend

    base_model = get_base_model(variant)
    return select_backend(fetch_model(base_model), variant, device) if base_model else CHAT_BACKEND


def create_scorer(settings: Score, device: str = "auto", language: str | None = None) -> Scorer:
    """Load the scorer that reads `language`, which must be among `get_languages(settings)`."""
    variant = select_variant(settings, language)
    assert variant is not None, f"no scorer reads the language {language}"
    scorer: Scorer = resolve_name(f"{__package__}.{find_scorer_class(variant)}")(variant, device)
    return scorer


def list_variants(settings: Score) -> list[Score]:
    """Expand the bundled scorer into the settings of each of its adapters."""
    if settings.endpoint or settings.model != BUNDLED_SCORER:
        return [settings]
    directories = [str(ADAPTER_DIRECTORY / name) for name in BUNDLED_ADAPTERS]
    return [settings.model_copy(update={"model": directory}) for directory in directories]


def select_variant(settings: Score, language: str | None) -> Score | None:
    """Return the first variant that reads `language`; an unknown language goes to the first."""
    if language and settings.languages and language not in settings.languages:
        return None
    variants = list_variants(settings)
    for variant in variants:
        adapter = get_adapter_config(variant)
        if not language or not adapter or not adapter.languages or language in adapter.languages:
            return variant
    return variants[-1] if settings.languages else None


def get_adapter_config(variant: Score) -> AdapterConfig | None:
    """Return the configuration of a variant that is an adapter."""
    directory = Path(variant.model)
    return (
        read_adapter_config(directory) if is_adapter(directory) and not variant.endpoint else None
    )


def get_base_model(variant: Score) -> str | None:
    """Return the hub name or directory of a variant's weights; None for an endpoint."""
    if variant.endpoint:
        return None
    adapter = get_adapter_config(variant)
    return adapter.base_model if adapter else variant.model


def get_languages(settings: Score) -> frozenset[str] | None:
    """Return the ISO 639-1 codes that the scorer reads; None if every language is passed to it."""
    if settings.languages:
        return frozenset(settings.languages)
    adapters = map(get_adapter_config, list_variants(settings))
    codes = [code for adapter in adapters if adapter for code in adapter.languages or ()]
    return frozenset(codes) or None


def get_scorer_error(settings: Score, language: str | None = None) -> ScorerError | None:
    """Return the error on held-out targets of the scorer for `language`; None if unmeasured."""
    variant = select_variant(settings, language)
    adapter = get_adapter_config(variant) if variant else None
    return adapter.error if adapter else None
