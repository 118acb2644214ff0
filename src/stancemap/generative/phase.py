"""The description of a training phase, importable without torch."""

from dataclasses import dataclass

from stancemap.config.train import Train


@dataclass(frozen=True)
class TrainingPhase:
    """A range of training steps on one corpus. Message passing occurs between phases."""

    train: Train
    token_budget: int
    """Training tokens of the model over all phases; 0 is unlimited."""
    seed: int
    index: int = 0
    phase_count: int = 1
