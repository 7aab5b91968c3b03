"""Debian's Firefox over WebDriver BiDi: Playwright drives only a build of its own."""

import json
import subprocess
import time
from contextlib import contextmanager

from websockets.sync.client import connect

from tests.browser.chromium import TIMEOUT_MS
from tests.programs import find_program

ENTER = "\ue007"
FIND = """const find = (selector, root = document) => root.querySelector(selector) ??
    [...root.querySelectorAll("*")].filter(one => one.shadowRoot)
    .map(one => find(selector, one.shadowRoot)).find(Boolean);"""


@contextmanager
def running_firefox(profile):
    """It looks up no name, so it reaches only the addresses that it is given."""
    profile.mkdir()
    (profile / "user.js").write_text('user_pref("network.dns.disabled", true);')
    program, announced = find_program("firefox-esr", "firefox-esr"), profile / "WebDriverBiDiServer.json"
    words = ["--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen([program, *words], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            address = json.loads(_once(lambda: announced.exists() and announced.read_text()))
            with connect("ws://{ws_host}:{ws_port}/session".format(**address), proxy=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()


def _once(found):
    deadline = time.monotonic() + 2 * TIMEOUT_MS / 1000
    while not (value := found()):
        assert time.monotonic() < deadline, "Firefox took too long"
        time.sleep(0.1)
    return value


class Firefox:
    def __init__(self, socket):
        self.socket = socket
        self.ask("session.new", capabilities={})
        self.tab = self.ask("browsingContext.create", type="tab")["context"]
        self.ask("browsingContext.setViewport", context=self.tab, viewport={"width": 1366, "height": 768})

    def ask(self, method, **params):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        reply = json.loads(self.socket.recv(2 * TIMEOUT_MS / 1000))
        assert reply["type"] == "success", reply
        return reply["result"]

    def open(self, url):
        self.ask("browsingContext.navigate", context=self.tab, url=url, wait="complete")

    def wait_for(self, expression):
        """The first truthy value of JavaScript in which `find` is a `querySelector` through shadow roots."""

        def value():
            source = f"{{ {FIND} JSON.stringify(({expression}) ?? null) }}"
            told = self.ask(
                "script.evaluate", expression=source, target={"context": self.tab}, awaitPromise=False
            )
            return told["type"] == "success" and json.loads(told["result"]["value"])

        return _once(value)

    def click(self, selector):
        box = self.wait_for(
            f"find({selector!r})?.checkVisibility() && find({selector!r}).getBoundingClientRect()"
        )
        self.drag([(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)])

    def drag(self, points):
        first, *rest = ({"type": "pointerMove", "x": round(x), "y": round(y)} for x, y in points)
        down, up = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        self._act("pointer", [first, down, *rest, up])

    def press(self, *keys):
        self._act("key", [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")])

    def _act(self, device, actions):
        self.ask(
            "input.performActions",
            context=self.tab,
            actions=[{"type": device, "id": device, "actions": actions}],
        )
