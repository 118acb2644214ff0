"""Choosing a batch size that fits in a device's memory."""

from collections.abc import Callable

import torch

from stancemap.errors import ResourceError


class AdaptiveBatchSize:
    """A batch size that is halved permanently whenever the device runs out of memory."""

    def __init__(self, size: int) -> None:
        self.size = max(1, size)

    def run[T](self, process_batch: Callable[[int], T]) -> T:
        """Call `process_batch` with the size, halving it until the call succeeds."""
        while True:
            try:
                return process_batch(self.size)
            except RuntimeError as error:  # MPS raises no more specific exception type
                if "out of memory" not in str(error):
                    raise
            if self.size == 1:
                raise ResourceError(
                    "The model does not fit in this device's memory. "
                    "Choose a smaller model, or set device=cpu."
                )
            self.size //= 2
            torch.cuda.empty_cache()  # the traceback references the tensors until this point


def estimate_batch_size(device: torch.device, bytes_per_row: float, default_size: int) -> int:
    """Return the row count that fills half of a CUDA card, or `default_size` on other devices.

    It uses total memory, not free memory, so that a rerun forms the same batches.
    """
    if device.type != "cuda":
        return default_size
    return max(1, int(torch.cuda.get_device_properties(device).total_memory / 2 / bytes_per_row))
