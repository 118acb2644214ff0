"""Running the page's server."""

import socket
import tempfile
import threading
import webbrowser
from contextlib import ExitStack, suppress
from pathlib import Path

import uvicorn

from stancemap.app.passage_index import PassageIndex
from stancemap.app.routes import StudyApi, create_app
from stancemap.app.security import LOOPBACK_ADDRESS, AccessGuard
from stancemap.errors import ResourceError
from stancemap.pipeline.access import read_study
from stancemap.pipeline.passages import connect_passages
from stancemap.progress import logger
from stancemap.study import Study


def serve_study(study: Study, port: int, open_browser: bool) -> None:
    """Print the page's URL on stdout and serve it until interrupted. Port 0 is any free port."""
    with ExitStack() as stack:
        listener = stack.enter_context(_bind_socket(port))
        cache_directory = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        with read_study(study.store, "score") as state:
            logger.info("Indexing the passages.")
            db = stack.enter_context(connect_passages(study.store, state.config))
            api = StudyApi(study, PassageIndex(db), cache_directory)
        guard = AccessGuard(listener.getsockname()[1])
        app = create_app(api, guard)
        logger.info("The page is at this URL; its token gives access to the posts. Ctrl+C stops.")
        print(guard.url, flush=True)
        if open_browser:
            threading.Thread(target=webbrowser.open, args=[guard.launch_url], daemon=True).start()
        # An access log would contain the token.
        config = uvicorn.Config(
            app, log_level="warning", access_log=False, proxy_headers=False, ws="none"
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _bind_socket(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK_ADDRESS, port))
    except OSError as error:
        raise ResourceError(
            f"Cannot listen on port {port}: {error.strerror}. Pass a different --port."
        ) from None
