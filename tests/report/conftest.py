"""Headless browsers: Chromium over its debugging pipe, and Firefox over its Marionette port."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import closing
from itertools import count, takewhile

import pytest

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync --remote-debugging-pipe"""


class Browser:
    def each(self, selector, script):
        return self.value(f"[...document.querySelectorAll({selector!r})].map(e => {script})")


class Chromium(Browser):
    def __init__(self, program, profile):
        flags = [*FLAGS.split(), f"--user-data-dir={profile}"]
        flags += ["--no-sandbox"] * (os.geteuid() == 0)
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", program, *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.numbers, self.unread, self.events, self.session = count(1), b"", [], {}
        target = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Network", "Log"):
            self.send(f"{domain}.enable")

    def receive(self):
        while b"\0" not in self.unread:
            chunk = self.process.stdout.read1()
            assert chunk, "Chromium ended"
            self.unread += chunk
        message, _, self.unread = self.unread.partition(b"\0")
        return json.loads(message)

    def send(self, method, **params):
        request = {"id": next(self.numbers), "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while (message := self.receive()).get("id") != request["id"]:
            self.events.append(message)
        assert "error" not in message, message
        return message["result"]

    def open(self, path, width=1200, media="screen", scheme="light"):
        size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.send("Emulation.setDeviceMetricsOverride", **size)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.send("Emulation.setEmulatedMedia", media=media, features=features)
        self.events = []
        self.send("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.events.append(self.receive())

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def value(self, script):
        reply = self.send("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def close(self):
        self.session = {}
        self.send("Browser.close")
        self.process.communicate(timeout=60)


class Firefox(Browser):
    """A page is shown in a frame, which can be narrower than a window and have its own scheme."""

    def __init__(self, program, profile):
        (profile / "user.js").write_text('user_pref("marionette.port", 0);')
        self.process = subprocess.Popen(
            [program, "--headless", "--marionette", "--no-remote", "--profile", profile],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        port, self.host = profile / "MarionetteActivePort", profile / "host.html"
        while not (port.exists() and port.read_text()):
            assert self.process.poll() is None, "Firefox ended"
            time.sleep(0.1)
        with socket.create_connection(("127.0.0.1", int(port.read_text()))) as connection:
            self.stream = connection.makefile("rwb")
        self.receive()
        self.send("NewSession")

    def receive(self):
        length = b"".join(takewhile(bytes.isdigit, iter(lambda: self.stream.read(1), b"")))
        return json.loads(self.stream.read(int(length)))

    def send(self, command, **params):
        request = json.dumps([0, 0, f"WebDriver:{command}", params]).encode()
        self.stream.write(b"%d:%s" % (len(request), request))
        self.stream.flush()
        *_, error, result = self.receive()
        assert not error, error
        return result

    def open(self, path, width=1200, scheme="light"):
        style = f"width: {width}px; height: 900px; border: 0; color-scheme: {scheme}"
        self.host.write_text(f'<!DOCTYPE html><iframe src="{path.as_uri()}" style="{style}">')
        self.send("Navigate", url=self.host.as_uri())
        self.send("SwitchToFrame", id=0)

    def value(self, script):
        return self.send("ExecuteScript", script=f"return {script}", args=[])["value"]

    def close(self):
        self.stream.close()
        self.process.terminate()
        self.process.wait(60)


def started(kind, names, folders):
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None or os.name != "posix":
        pytest.skip(f"needs {names[0]} on the PATH of a POSIX system")
    return closing(kind(program, folders.mktemp("profile")))


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    with started(Chromium, ["chromium", "chromium-browser"], tmp_path_factory) as browser:
        yield browser


@pytest.fixture(scope="session")
def firefox(tmp_path_factory):
    with started(Firefox, ["firefox-esr", "firefox"], tmp_path_factory) as browser:
        yield browser


@pytest.fixture(params=["chromium", "firefox"])
def browser(request):
    return request.getfixturevalue(request.param)
