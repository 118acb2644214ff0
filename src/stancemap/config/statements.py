"""Settings of the retrieval of passages for statements and poll questions."""

from pydantic import Field

from stancemap.config.section import ModelName, Section, UserFile


class Statements(Section):
    """How the passages about a statement or a poll question are found."""

    model: ModelName | None = Field(
        None,
        min_length=1,
        description="Static embeddings in the Model2Vec format: a directory, a hub name or "
        "name@revision. Unset: potion-base-8M for English, otherwise potion-multilingual-128M.",
    )
    min_similarity: float = Field(
        0.35,
        gt=0,
        le=1,
        description="No passage that is less similar to a statement is retrieved.",
    )
    questions: UserFile | None = Field(
        None, description="Multiple-choice questions to answer in results/poll.csv and the report."
    )
