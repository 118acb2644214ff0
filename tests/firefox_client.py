"""A minimal WebDriver BiDi client for Firefox.

Debian packages no geckodriver, and Playwright needs commands that Firefox ESR lacks.
"""

import json
import subprocess
import time
from contextlib import closing, contextmanager
from itertools import count

import websocket

TIMEOUT_SECONDS = 120
ARROW_DOWN_KEY = "\ue015"


def wait_until(condition):
    """Return the first truthy result of `condition`; raise `TimeoutError` if there is none."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{condition} was false for {TIMEOUT_SECONDS} seconds.")
        time.sleep(0.1)
    return result


class FirefoxTab:
    """The first tab of a BiDi session. `errors` records its uncaught exceptions and error logs."""

    def __init__(self, connection):
        self._connection, self._command_ids, self.errors = connection, count(), []
        self.send_command("session.new", capabilities={})
        self.send_command("session.subscribe", events=["log.entryAdded"])
        self._context = self.send_command("browsingContext.getTree")["contexts"][0]["context"]

    def send_command(self, method, **parameters):
        command = {"id": next(self._command_ids), "method": method, "params": parameters}
        self._connection.send(json.dumps(command))
        while (message := json.loads(self._connection.recv()))["type"] == "event":
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def evaluate_script(self, expression):
        """Return the value of the JavaScript `expression`, which must be JSON-serializable."""
        result = self.send_command(
            "script.evaluate",
            expression=f"JSON.stringify(({expression}) ?? null)",
            target={"context": self._context},
            awaitPromise=False,
        )
        assert result["type"] == "success", result
        return json.loads(result["result"]["value"])

    def evaluate_on_element(self, selector, member):
        """Return `member`, such as `innerText`, of the first element that matches `selector`."""
        return self.evaluate_script(f"document.querySelector({json.dumps(selector)}).{member}")

    def open_url(self, url):
        self.send_command(
            "browsingContext.navigate", context=self._context, url=url, wait="complete"
        )

    def reload_page(self):
        self.send_command("browsingContext.reload", context=self._context, wait="complete")

    def click_element(self, selector):
        self.evaluate_on_element(selector, "scrollIntoView({block: 'center'})")
        bounds = self.evaluate_on_element(selector, "getBoundingClientRect()")
        x, y = bounds["x"] + bounds["width"] / 2, bounds["y"] + bounds["height"] / 2
        self._perform_actions(
            "pointer",
            {"type": "pointerMove", "x": round(x), "y": round(y)},
            {"type": "pointerDown", "button": 0},
            {"type": "pointerUp", "button": 0},
        )

    def press_key(self, selector, key):
        self.evaluate_on_element(selector, "focus()")
        self._perform_actions(
            "key", {"type": "keyDown", "value": key}, {"type": "keyUp", "value": key}
        )

    def _perform_actions(self, source_type, *actions):
        source = {"type": source_type, "id": source_type, "actions": actions}
        self.send_command("input.performActions", context=self._context, actions=[source])


@contextmanager
def launch_firefox(executable, profile_directory, preferences):
    """Start a headless Firefox with `preferences` in a new profile, and yield its tab."""
    profile_directory.mkdir()
    (profile_directory / "user.js").write_text(
        "".join(
            f"user_pref({json.dumps(name)}, {json.dumps(value)});\n"
            for name, value in preferences.items()
        )
    )
    options = ["--headless", "--width=1280", "--height=900", "--remote-debugging-port=0"]
    command = [executable, *options, "--no-remote", "--profile", profile_directory, "about:blank"]
    address_path = profile_directory / "WebDriverBiDiServer.json"
    with subprocess.Popen(command) as process:
        try:
            wait_until(
                lambda: process.poll() or (address_path.exists() and address_path.read_text())
            )
            url = "ws://{ws_host}:{ws_port}/session".format(**json.loads(address_path.read_text()))
            connection = websocket.create_connection(url, TIMEOUT_SECONDS, suppress_origin=True)
            with closing(connection):
                yield FirefoxTab(connection)
        finally:
            process.terminate()
