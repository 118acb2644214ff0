"""The allowlist of endpoints that may receive passages and the API key.

A study or a settings file may come from someone else, so the list is in the user's configuration
directory, and only an endpoint that the user passes explicitly is added to it.
"""

import os
from pathlib import Path

from stancemap.config.endpoint import API_KEY_VARIABLE
from stancemap.errors import ResourceError, SettingsError

ENDPOINT_SECTIONS = ("score", "generate")


def get_allowlist_path() -> Path:
    """Return the path of the allowlist, which has one URL per line."""
    directory = Path(os.environ.get("XDG_CONFIG_HOME", ""))
    if not directory.is_absolute():  # a relative path could resolve to a file in a study
        directory = Path.home() / ".config"
    return directory / "stancemap" / "allowed-endpoints.txt"


def is_endpoint_allowed(endpoint: str) -> bool:
    """Return whether the allowlist has `endpoint`, ignoring trailing slashes."""
    try:
        lines = get_allowlist_path().read_text("utf-8-sig", "replace").splitlines()
    except OSError:
        return False
    return endpoint.rstrip("/") in {line.strip().rstrip("/") for line in lines}


def allow_endpoint(endpoint: str) -> None:
    """Append `endpoint` to the allowlist; raise `ResourceError` if the file is not writable."""
    if is_endpoint_allowed(endpoint):
        return
    path = get_allowlist_path()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8") as file:
            file.write(f"\n{endpoint}\n")  # an edited file may lack the final newline
    except OSError as error:
        raise ResourceError(
            f"Cannot add the endpoint to {path} ({error.strerror}). Set XDG_CONFIG_HOME to a "
            "writable directory."
        ) from None


def require_allowed_endpoint(endpoint: str, section: str) -> None:
    """Raise `SettingsError` unless `endpoint`, from the settings `section`, is in the allowlist."""
    if not is_endpoint_allowed(endpoint):
        raise SettingsError(
            f"{section}.endpoint is {endpoint}, which you have not allowed on this machine, so no "
            f"request was sent. If that server may receive the study's text and your "
            f"{API_KEY_VARIABLE}, add the URL as a line to {get_allowlist_path()}, or pass it to a "
            f"run with --set {section}.endpoint=URL."
        )
