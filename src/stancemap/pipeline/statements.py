"""Retrieval for the statements of a run, of `ask` and of a poll."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from stancemap.config import Config
from stancemap.config.statements import Statements
from stancemap.config.target import Target
from stancemap.errors import SettingsError

ENGLISH_MODEL = "minishlab/potion-base-8M@bf8b056651a2c21b8d2565580b8569da283cab23"
MULTILINGUAL_MODEL = "minishlab/potion-multilingual-128M@73908c3438cf03b6a01bcb9611d62b23d0726f08"
MIN_ENGLISH_SHARE = 0.9
"""The share of English posts from which the English embeddings are used."""


def list_statement_names(targets: Iterable[Target]) -> list[str]:
    """Return the names of the `targets` that are statements."""
    return [target.name for target in targets if target.kind == "statement"]


def get_search_texts(targets: Iterable[Target]) -> dict[str, list[str]]:
    """Return the wordings of each statement in `targets`: its name and its aliases."""
    return {t.name: [t.name, *t.aliases] for t in targets if t.kind == "statement"}


def validate_statement_scorer(config: Config) -> None:
    """Raise `SettingsError` if the scorer ignores the target."""
    from stancemap.scoring import registry

    if registry.find_scorer_class(registry.list_variants(config.score)[0]).startswith("sentiment"):
        raise SettingsError(
            f"score.model = {config.score.model} measures sentiment, not agreement with a "
            "statement. Run the study with `--set score.model=bundled` to use statements or polls."
        )


def list_embedding_models(config: Config) -> list[str]:
    """Return the embeddings that the statements and questions of a run are known to need."""
    is_needed = list_statement_names(config.targets) or config.statements.questions
    return [config.statements.model or ENGLISH_MODEL] if is_needed else []


def fetch_embeddings(
    settings: Statements,
    search_texts: Mapping[str, Sequence[str]],
    language_shares: dict[str, float],
) -> Path:
    """Return the directory of the embeddings for these texts and posts, downloading them once."""
    from stancemap.languages.detection import LanguageDetector
    from stancemap.scoring.backends.models import fetch_model

    detector = LanguageDetector(language_shares)
    is_english = language_shares.get("en", 0) >= MIN_ENGLISH_SHARE and all(
        detector.detect_language(texts[0]) == "en" for texts in search_texts.values()
    )
    return fetch_model(settings.model or (ENGLISH_MODEL if is_english else MULTILINGUAL_MODEL))


def write_statement_mentions(
    post_files: Sequence[Path],
    search_texts: Mapping[str, Sequence[str]],
    settings: Statements,
    cache_directory: Path,
    output_path: Path,
    *,
    updates_cache: bool = False,
) -> dict[str, int]:
    """Write the passages retrieved for each target in `search_texts`; return their counts."""
    from stancemap.languages.detection import LanguageDetector, estimate_language_shares
    from stancemap.mentions.embeddings import WordEmbedder
    from stancemap.mentions.index_cache import IndexCache
    from stancemap.mentions.retrieval import PassageRetriever

    language_shares = estimate_language_shares(post_files)
    embedder = WordEmbedder(fetch_embeddings(settings, search_texts, language_shares))
    detector = LanguageDetector(language_shares)
    retriever = PassageRetriever(
        search_texts,
        embedder,
        detector,
        settings.min_similarity,
        IndexCache(cache_directory, updates_cache),
    )
    return dict.fromkeys(search_texts, 0) | retriever.write_mentions(post_files, output_path)
