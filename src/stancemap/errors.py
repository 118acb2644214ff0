"""Exceptions for failures that the user can fix. The command prints them without a traceback."""


class StancemapError(Exception):
    """Base class. The message names the cause and, where there is one, the remedy."""


class SettingsError(StancemapError):
    """A setting, option or argument is unknown or has an invalid value."""


class InputError(StancemapError):
    """An input file or frame is missing, unreadable or has invalid content."""


class ModelError(StancemapError):
    """A model cannot be downloaded or loaded."""


class MissingDependencyError(StancemapError):
    """An optional package or program is not installed."""


class StudyError(StancemapError):
    """A directory is not a study, or the study is incomplete, modified or in a newer format."""


class StudyBusyError(StudyError):
    """Another process is writing to the study. Retrying after it exits can succeed."""


class ResourceError(StancemapError):
    """The operating system or the cluster refused disk space, memory, a file or a job."""


def create_error(class_name: str, message: str) -> StancemapError:
    """Recreate an exception from another process; an unknown class becomes `StancemapError`."""
    error_class: type[StancemapError] = globals().get(class_name, StancemapError)
    return error_class(message)
