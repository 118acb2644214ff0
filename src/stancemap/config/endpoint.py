"""Validation of the `endpoint` and `endpoint_model` settings, which two sections have."""

from urllib.parse import urlsplit

API_KEY_VARIABLE = "OPENAI_API_KEY"


def validate_endpoint(endpoint: str | None, endpoint_model: str | None) -> None:
    """Raise `ValueError` unless both are unset, or name a model and a URL without credentials."""
    if endpoint is None and endpoint_model is None:
        return
    if not endpoint or not endpoint_model:
        raise ValueError("endpoint and endpoint_model must be set together")
    url = urlsplit(endpoint)
    if url.username or url.password or url.query or url.fragment:
        raise ValueError(
            "endpoint is stored with the study, so it must not contain a password, query or "
            f"fragment; put the key in the {API_KEY_VARIABLE} environment variable"
        )
    try:
        is_valid = url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:  # the port is not an integer from 0 to 65535
        is_valid = False
    if not is_valid or endpoint.split() != [endpoint] or not endpoint.isprintable():
        raise ValueError("endpoint must be a URL such as http://localhost:11434/v1")
