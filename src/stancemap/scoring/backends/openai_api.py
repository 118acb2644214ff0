"""An HTTP client for OpenAI-compatible APIs, with retries and concurrent requests.

Error messages never include a response body, because a server may echo the API key.
"""

import os
import re
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal, Self

import httpx

from stancemap.config.allowed_endpoints import require_allowed_endpoint
from stancemap.config.endpoint import API_KEY_VARIABLE
from stancemap.errors import ModelError, SettingsError

MAX_ATTEMPTS = 6
INITIAL_BACKOFF_SECONDS = 1.0
MAX_BACKOFF_SECONDS = 60.0
MAX_CONNECTIONS = 4
TIMEOUT = httpx.Timeout(600, connect=10)
"""In seconds. A local server may load its model and then answer the connections one at a time."""


class InvalidRequestError(ModelError):
    """The server rejected the request body (HTTP 400 or 422)."""


class ApiClient:
    """A context manager that posts to one `route` of the API at `endpoint`.

    `section` is the settings section that holds `endpoint`, for error messages. Raises
    `SettingsError` if the user has not allowed `endpoint`.
    """

    def __init__(
        self, endpoint: str, route: Literal["completions", "chat/completions"], section: str
    ) -> None:
        require_allowed_endpoint(endpoint, section)
        self.url = re.sub(r"(/chat)?(/completions)?/*$", "", endpoint) + f"/{route}"
        self._section = section
        api_key = os.environ.get(API_KEY_VARIABLE, "").strip()
        if not (api_key.isascii() and api_key.isprintable()):
            raise SettingsError(f"{API_KEY_VARIABLE} must contain only printable ASCII.")
        headers = {"Authorization": f"Bearer {api_key}"} if api_key else {}
        self._client = httpx.Client(headers=headers, timeout=TIMEOUT)
        self._executor = ThreadPoolExecutor(MAX_CONNECTIONS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self._executor.shutdown(cancel_futures=True)
        self._client.close()

    def map_concurrently[T](self, function: Callable[..., T], *arguments: Iterable[Any]) -> list[T]:
        """Return `list(map(function, *arguments))`, computed on `MAX_CONNECTIONS` threads."""
        return list(self._executor.map(function, *arguments))

    def post_request(self, body: Mapping[str, object]) -> httpx.Response:
        """Post `body` as JSON, retrying rate limits, server errors and connection failures."""
        for attempt in range(MAX_ATTEMPTS):
            backoff_seconds = INITIAL_BACKOFF_SECONDS * 2**attempt
            try:
                response = self._client.post(self.url, json=body)
            except httpx.RequestError as error:
                failure = type(error).__name__
            else:
                if response.is_success:
                    return response
                failure = f"HTTP {response.status_code}"
                if not (response.is_server_error or response.status_code in (408, 429)):
                    raise self._create_rejection_error(response.status_code)
                if (retry_after := response.headers.get("Retry-After", "")).isdecimal():
                    backoff_seconds = int(retry_after)
            if attempt < MAX_ATTEMPTS - 1:
                time.sleep(min(backoff_seconds, MAX_BACKOFF_SECONDS))
        raise ModelError(
            f"{self.url} failed {MAX_ATTEMPTS} times in a row ({failure}). Check that the server "
            f"at {self._section}.endpoint is running, then rerun the command to resume."
        )

    def _create_rejection_error(self, status_code: int) -> ModelError:
        cause = f"{self._section}.endpoint and {self._section}.endpoint_model"
        if status_code in (401, 403):
            cause = f"the key in {API_KEY_VARIABLE}"
        error_type = InvalidRequestError if status_code in (400, 422) else ModelError
        return error_type(f"{self.url} rejected the request (HTTP {status_code}). Check {cause}.")
