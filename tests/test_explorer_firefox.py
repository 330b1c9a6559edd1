"""The explorer's main paths in Debian's Firefox, which Playwright cannot drive."""

import itertools
import json
import shutil
import subprocess
import time

import numpy as np
import pytest
from explorer_scenes import RECORDER, posts
from websockets.sync.client import connect

import keras_hyperbolic as kh
from keras_hyperbolic.plots.explorer import page, scenes

ENTER = "\ue007"


class Firefox:
    """One tab, driven over WebDriver BiDi."""

    def __init__(self, socket):
        self.socket, self.ids = socket, itertools.count()
        self.send("session.new", capabilities={})
        self.tab = {"context": self.send("browsingContext.create", type="tab")["context"]}
        self.send("script.addPreloadScript", functionDeclaration=f"() => {{ {RECORDER} }}")

    def send(self, method, **params):
        self.socket.send(json.dumps({"id": next(self.ids), "method": method, "params": params}))
        answer = json.loads(self.socket.recv(60))
        assert answer["type"] == "success", answer
        return answer["result"]

    def open(self, scene, path, fragment=""):
        path.write_text(page.render(scene), "utf-8")
        url = path.as_uri() + fragment
        self.send("browsingContext.navigate", url=url, wait="complete", **self.tab)
        self.wait_for("window.drawn?.labels.length")

    def value(self, expression):
        text = f"JSON.stringify(({expression}) ?? null)"
        code = f"new Promise(requestAnimationFrame).then(() => {text})"
        answer = self.send("script.evaluate", expression=code, target=self.tab, awaitPromise=True)
        return json.loads(answer["result"]["value"])

    def wait_for(self, expression):
        deadline = time.monotonic() + 30
        while not self.value(expression):
            assert time.monotonic() < deadline, expression

    def text(self, selector):
        return self.value(f"document.querySelector({selector!r})?.textContent")

    def labels(self):
        return dict(self.value("drawn.labels"))

    def at(self, label):
        x, y = np.reshape(self.labels()[label], (2, 2)).mean(axis=0).round().astype(int).tolist()
        return {"x": x, "y": y}

    def act(self, kind, *actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self.send("input.performActions", actions=[source], **self.tab)

    def type(self, text):
        self.act("key", *({"type": x, "value": key} for key in text for x in ("keyDown", "keyUp")))

    def click(self, place, times=1):
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self.act("pointer", {"type": "pointerMove", **place}, *presses * times)


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    if (path := shutil.which("firefox-esr") or shutil.which("firefox")) is None:
        pytest.skip("There is no firefox on PATH. On Debian: apt-get install firefox-esr")
    profile = tmp_path_factory.mktemp("firefox")
    (profile / "user.js").write_text('user_pref("ui.prefersReducedMotion", 1);')
    flags = ["--headless", "--offline", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen([path, *flags], stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(line for line in process.stderr if "ws://" in line).split()[-1]
            with connect(f"{address}/session", proxy=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()


def test_a_taxonomy_is_searched_clicked_and_restored(firefox, tmp_path):
    mammals = kh.data.mammals()
    points = np.random.default_rng(0).uniform(-0.4, 0.4, (len(mammals), 5))
    scene = scenes.of_hierarchy(kh.vectors.Vectors(mammals.keys, points), mammals)
    firefox.open(scene, tmp_path / "tree.html", "#key=gone")
    assert "“gone”" in firefox.text("[role=alert]")
    opening = firefox.labels()
    firefox.click(firefox.at("carnivore.n.01"), times=2)
    assert firefox.text("#panel h2") == "carnivore.n.01"
    firefox.type("/n.01")
    assert firefox.text("#count").startswith("20 of ")
    firefox.type(f" beagle{ENTER}")
    assert firefox.text("#panel h2") == "beagle.n.01" and "beagle.n.01" in firefox.labels()
    firefox.value("document.getElementById('home').click()")
    assert firefox.labels() == opening


def test_the_map_zooms_to_finer_topics_and_finds_them(firefox, tmp_path):
    firefox.open(posts(), tmp_path / "map.html")
    place = firefox.at("sport game")
    firefox.act("wheel", {"type": "scroll", **place, "deltaX": 0, "deltaY": -450})
    firefox.wait_for("drawn.labels.some(([text]) => text === 'baseball')")
    firefox.type(f"/food{ENTER}")
    assert firefox.text("#panel h2") == "food" and "baseball" not in firefox.labels()
