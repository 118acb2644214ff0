"""Access control for a server that holds private posts on a shared computer."""

import secrets

from starlette.middleware.base import RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response

LOOPBACK_ADDRESS = "127.0.0.1"
RESPONSE_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
}


class AccessGuard:
    """Requires the token, a loopback Host and, if present, the page's own Origin.

    The token is a query parameter and not a cookie, because a browser sends a cookie to every
    port of a host, including other users' servers.
    """

    def __init__(self, port: int) -> None:
        self.token = secrets.token_urlsafe(32)
        self.url = f"http://{LOOPBACK_ADDRESS}:{port}/?token={self.token}"
        self._launch_token = secrets.token_urlsafe(32)
        self.launch_url = f"http://{LOOPBACK_ADDRESS}:{port}/?launch={self._launch_token}"
        """A URL that works once. Other users can read the browser's command line."""
        self._hosts = {f"{LOOPBACK_ADDRESS}:{port}", f"localhost:{port}"}

    async def dispatch_request(
        self, request: Request, call_next: RequestResponseEndpoint
    ) -> Response:
        """Answer a request that passes the checks, and refuse any other with status 403."""
        response = self._check_request(request) or await call_next(request)
        response.headers.update(RESPONSE_HEADERS)
        return response

    def _check_request(self, request: Request) -> Response | None:
        host = request.headers.get("host")
        if host not in self._hosts:
            expected = " or ".join(sorted(self._hosts))
            return PlainTextResponse(f"Invalid Host header. Expected {expected}.", 403)
        if request.headers.get("origin") not in (None, f"http://{host}"):
            return PlainTextResponse("Cross-origin requests are not allowed.", 403)
        if _matches_token(request.query_params.get("launch"), self._launch_token):
            self._launch_token = secrets.token_urlsafe(32)
            return RedirectResponse(f"/?token={self.token}")
        if not _matches_token(request.query_params.get("token"), self.token):
            message = "Missing or invalid token. Open the URL that `stancemap serve` printed."
            return PlainTextResponse(message, 403)
        return None


def _matches_token(candidate: str | None, token: str) -> bool:
    return candidate is not None and secrets.compare_digest(candidate.encode(), token.encode())
