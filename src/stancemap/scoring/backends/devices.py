"""Choosing the device that a model runs on. torch is imported only where it may be needed."""

import ctypes
import sys
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING

from stancemap.errors import MissingDependencyError, SettingsError
from stancemap.progress import logger

if TYPE_CHECKING:
    import torch

NATIVE_BFLOAT16_CAPABILITY = (8, 0)


def require_torch(feature: str) -> None:
    """Raise `MissingDependencyError` with the install command if the `torch` extra is absent."""
    if not all(map(find_spec, ("torch", "transformers", "peft"))):
        raise MissingDependencyError(
            f"{feature} needs the torch extra. In a clone of stancemap, run "
            '`pip install ".[torch]"`.'
        )


def select_device(name: str = "auto") -> torch.device:
    """Return the named device; for `auto`, CUDA if it is usable and otherwise the CPU.

    Raises:
        SettingsError: the named device is absent, or torch has no kernels for it.
    """
    require_torch(f"The setting device={name}")
    import torch

    if name == "auto":
        name = "cuda" if has_usable_cuda() else "cpu"
    is_usable = torch.backends.mps.is_available if name == "mps" else has_usable_cuda
    if name != "cpu" and not is_usable():
        raise SettingsError(
            f"This machine has no usable {name} device. Set device=auto or device=cpu."
        )
    return torch.device(name)


@cache
def has_usable_cuda() -> bool:
    """Return whether torch can run on a CUDA device. Without a driver, torch is not imported."""
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
        import torch
    except OSError, ImportError:
        return False
    if not torch.cuda.is_available():
        return False
    try:
        torch.ones(1, device="cuda").add(1).item()
    except RuntimeError as error:  # this build of torch has no kernels for the card
        reason = str(error).partition("\n")[0]
        logger.warning(f"torch cannot run on this GPU ({reason}), so device=auto uses the CPU.")
        return False
    return True


def supports_bfloat16(device: torch.device) -> bool:
    """Return whether `device` is a CUDA card with native bfloat16. Emulation is slow."""
    import torch

    return (
        device.type == "cuda"
        and torch.cuda.get_device_capability(device) >= NATIVE_BFLOAT16_CAPABILITY
    )
