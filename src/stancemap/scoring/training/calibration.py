"""Calibrating a head's probabilities, and measuring the error that remains."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

from stancemap.scoring.adapter import Tensors
from stancemap.scoring.protocol import ScorerError, Scores

MIN_PASSAGES_PER_TARGET = 25


def calibrate_head(
    tensors: Tensors, logits: Scores, is_validation: NDArray[np.bool_], labels: Scores
) -> tuple[Tensors, Scores]:
    """Fit a temperature and class biases, and return the adapter and logits that include them.

    Args:
        tensors: the adapter that produced `logits`.
        logits: the outputs on rows that it was not trained on; the first three are the stance.
        is_validation: the rows to fit on, from sources that have all three classes.
        labels: the one-hot labels of those rows.
    """

    def compute_log_loss(parameters: Scores) -> float:
        scaled = parameters[0] * logits[is_validation, :3] + parameters[1:]
        return float(-(labels * log_softmax(scaled, axis=1)).sum(axis=1).mean())

    fitted = minimize(compute_log_loss, np.array([1.0, 0, 0, 0])).x
    scales, biases = np.ones(logits.shape[1]), np.zeros(logits.shape[1])
    scales[:3], biases[:3] = fitted[0], fitted[1:]
    head = {
        "classifier.weight": scales[:, None] * tensors["classifier.weight"],
        "classifier.bias": scales * tensors["classifier.bias"] + biases,
    }
    return tensors | head, scales * logits + biases


def measure_scorer_error(table: pd.DataFrame) -> ScorerError:
    """Estimate `ScorerError` from rows of `target`, `stance` and a numeric `label`.

    The error is regressed on the score for each target. The mean squares of the coefficients,
    less their sampling variances, estimate their variances across targets (method of moments).
    """
    excess_squares, residual_variances, row_counts = [], [], []
    for _, group in table.groupby("target"):
        if len(group) < MIN_PASSAGES_PER_TARGET:
            continue
        design = np.column_stack([np.ones(len(group)), group["stance"]])
        errors = (group["label"] - group["stance"]).to_numpy(float)
        projection = np.linalg.pinv(design)
        coefficients = projection @ errors
        residuals = errors - design @ coefficients
        leverages = np.einsum("ij,ji->i", design, projection)
        excess_squares.append(coefficients**2 - projection**2 @ (residuals**2 / (1 - leverages)))
        residual_variances.append(residuals @ residuals / (len(group) - 2))
        row_counts.append(len(group))
    weights = np.sqrt(row_counts)  # between equal weights per target and per passage
    offset_sd, slope_sd = np.sqrt(np.average(excess_squares, axis=0, weights=weights).clip(0))
    passage_sd = np.sqrt(np.average(residual_variances, weights=weights))
    return ScorerError(*(round(float(value), 3) for value in (offset_sd, slope_sd, passage_sd)))
