"""Sentences on the targets, the scorer and the estimators."""

from collections.abc import Iterator

from stancemap.config.methods import COMBINED, GENERATIVE, PRETRAINED, TRAINED
from stancemap.config.score import BUNDLED_SCORER
from stancemap.report.findings import Findings
from stancemap.report.formatting import (
    format_count,
    format_integer,
    format_list,
)

METHOD_DESCRIPTIONS = {
    "combined": "scores a random sample of each community's mentions and, where its authors are "
    "few, shrinks their mean towards a prediction from other communities, using sides and reposts "
    "where the study has them",
    "posts": "scores a random sample of each community's mentions, and borrows nothing",
    "shared": "scores the responses of one language model per side, adapted to each community, "
    "shrunk toward the side means and mixed over the repost network",
    "finetuned-mp": "scores the responses of a language model per community, fine-tuned on its "
    "posts and then on a mix of its repost neighbours' posts (message passing)",
    "finetuned": "scores the responses of a language model fine-tuned on each community's posts",
    "finetuned-random-mp": "scores the responses of a language model per community, with message "
    "passing over random weights",
    "pretrained": "scores the responses of an untuned language model, told the community's mix "
    "of sides",
}
_ENTAILMENT_MODEL = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
_SENTIMENT_MODEL = "cardiffnlp/twitter-roberta-base-sentiment-latest"
_SUPPORT_NAMES = {"observed": "observed", "borrowed": "mainly borrowed", "none": "not estimated"}


def describe_interval_scope(findings: Findings) -> str:
    """Return the errors that the intervals of the post-based methods cover."""
    if findings.is_corrected:
        return "sampling error and the scorer's error as measured by this study's labels"
    if findings.estimate_info.get("includes_scorer_error"):
        return "sampling error and the scorer's error as measured on targets held out of training"
    return "sampling error, but not the scorer's error"


def describe_targets(findings: Findings) -> Iterator[str]:
    """Yield how targets were selected, and how passages on statements were retrieved."""
    if findings.discovered_targets:
        yield (
            f"We discovered {format_count(len(findings.discovered_targets), 'target')} among the "
            "phrases that the most authors discuss, by word lists and usage statistics and without "
            "regard to the stances measured."
        )
    if builtin_count := len(findings.targets_info.get("builtin", ())):
        yield f"We took {format_count(builtin_count, 'target')} from stancemap's built-in list."
    if findings.statements:
        yield (
            "For a statement, passages were retrieved by the similarity of their embeddings, "
            "scored for agreement, and dropped if the scorer found no position on it."
        )


def describe_scoring(findings: Findings) -> Iterator[str]:
    """Yield which model scored the passages."""
    settings = findings.config.dump_public_settings()
    score = settings["score"]
    scorer = score["model"].partition("@")[0]
    if score.get("endpoint_model"):
        scorer = f"the chat model {score['endpoint_model']}"
    elif scorer == BUNDLED_SCORER:
        scorer = (
            "stancemap's own classifier, as P(favor) minus P(against). It consists of low-rank "
            "adapters (Hu et al. 2021) on DeBERTa-v3 entailment models (Laurer et al. 2023), "
            "fine-tuned on public stance data and model-labelled passages"
        )
    elif scorer == _ENTAILMENT_MODEL:
        supports, opposes = (
            score[key].replace("{}", "X").rstrip(".") for key in ("supports", "opposes")
        )
        scorer += (
            f" (Laurer et al. 2023), as the probability of “{supports}” minus that of “{opposes}”"
        )
    elif scorer == _SENTIMENT_MODEL:
        scorer = f"the sentiment model {scorer} (Loureiro et al. 2022)"
    yield (
        f"Stances on {format_count(len(findings.targets), 'target')}, from −1 (against) to 1 "
        f"(for), were scored by {scorer}."
    )


def describe_estimation(findings: Findings) -> Iterator[str]:
    """Yield how the post-based methods turn scores into estimates."""
    settings = findings.config.dump_public_settings()
    if set(findings.methods) <= set(GENERATIVE):
        return
    yield (
        "A community's stance is defined as the mean, over its mentioning authors, of each "
        "author's mean score; a repost counts as an endorsement."
    )
    if summary := findings.estimate_info:
        yield (
            f"Of {format_count(summary['mentions'], 'mention')}, a sample of "
            f"{format_count(summary['scored_passages'], 'distinct passage')} was scored, "
            "stratified by community and target. No estimate rests on fewer than five authors."
        )
    if findings.excluded_mention_count:
        excluded_mentions = format_count(findings.excluded_mention_count, "mention")
        yield f"We excluded {excluded_mentions} in languages that the scorer does not read."
    for method in findings.methods:
        if method not in GENERATIVE:
            counts = findings.get_cells(method)["support"].value_counts()
            parts = [
                f"{format_integer(counts[key])} {text}"
                for key, text in _SUPPORT_NAMES.items()
                if key in counts
            ]
            shrinkage = (
                " (small-area estimation by empirical Bayes; cf. Fay and Herriot 1979)"
                if method == COMBINED
                else ""
            )
            yield (
                f"The method “{method}” {METHOD_DESCRIPTIONS[method]}{shrinkage}. It gave "
                f"{format_count(counts.sum(), 'cell')}: {format_list(parts)}."
            )
    if COMBINED in findings.methods and settings["estimate"].get("language_model"):
        yield "“combined” also borrowed from the responses of “shared”."
    if findings.estimate_info:
        yield (
            "A cell is observed if its own authors carry at least half the weight. Its 95% "
            "interval is of the Agresti-Coull type, on its own authors and extended to contain the "
            "estimate, or a predictive interval if it has none."
        )
    yield f"The intervals cover {describe_interval_scope(findings)}."


def describe_reasons(findings: Findings) -> Iterator[str]:
    """Yield the definitions of the emotions and the arguments."""
    if not findings.emotions.empty:
        yield (
            "Emotion shares are means over authors of the scorer's probabilities, with intervals "
            "for sampling error only."
        )
    if not findings.arguments.empty:
        yield (
            "Arguments are phrases that five or more of a community's supporting or opposing "
            "authors use, ranked by how far their use exceeds that in other passages."
        )


def describe_language_models(findings: Findings) -> Iterator[str]:
    """Yield how the generative methods were trained and sampled."""
    settings = findings.config.dump_public_settings()
    methods = [method for method in findings.methods if method in GENERATIVE]
    train, generate = settings["train"], settings["generate"]
    for method in methods:
        yield f"The method “{method}” {METHOD_DESCRIPTIONS[method]}."
    if set(methods) & set(TRAINED):
        limit = f" within {train['tokens']:,} tokens a method" if train["tokens"] else ""
        adapters = (
            f"with LoRA of rank {train['lora_rank']}" if train["lora_rank"] else "without adapters"
        )
        yield (
            f"We fine-tuned {train['model']} {adapters} for up to "
            f"{format_count(train['epochs'], 'epoch')}{limit} "
            f"(learning rate {train['learning_rate']:g})."
        )
    if PRETRAINED in methods:
        yield f"The untuned model was {generate.get('endpoint_model') or train['model']}."
    if methods:
        limit = f", up to {generate['responses']:,} a method" if generate["responses"] else ""
        yield (
            f"Responses to the four prompts of Jiang et al. 2022 were sampled at temperature "
            f"{generate['temperature']:g} with {format_count(generate['seeds'], 'seed')}{limit}. "
            "The 95% intervals of generated responses do not cover the models' own error."
        )
