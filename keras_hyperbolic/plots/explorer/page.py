"""Packs a scene, the script and the styles into one file."""

import base64
import dataclasses
import gzip
import hashlib
import html
import json
import re
import string
from importlib import resources
from pathlib import Path

import numpy as np

from keras_hyperbolic._utils import outputs
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.plots.explorer.scenes import Scene

_WEB = resources.files(__package__) / "web"
_IMPORT = re.compile(r"^import [^;]*;\n", re.MULTILINE)


def save(scene: Scene, path: PathLike, run: Path | None = None) -> None:
    """The page is named after the `run`'s folder, or else after its own file."""
    named = dataclasses.replace(scene, source=run.resolve().name if run else Path(path).stem)
    with outputs.writing(path, outputs.PAGE) as draft:
        draft.write_bytes(render(named).encode())


def inline(scene: Scene) -> str:
    """The page in a frame, which keeps it and the notebook around it out of each other's reach."""
    return (
        '<iframe title="Explorer" sandbox="allow-scripts" style="width:100%;height:640px;border:0" '
        f'srcdoc="{html.escape(render(scene))}"></iframe>'
    )


def render(scene: Scene) -> str:
    """The page. Users' text enters it only as base64, and its policy lets it load nothing."""
    script, style = _script(), _read("style.css")
    return string.Template(_read("page.html")).substitute(
        policy=f"default-src 'none'; script-src '{_hash(script)}'; style-src '{_hash(style)}'",
        style=f"<style>{style}</style>",
        scene=_packed(scene),
        script=f'<script type="module">{script}</script>',
    )


def _script() -> str:
    """The modules joined into one, where they need no imports. Only `main.js` acts on loading."""
    names = sorted(file.name for file in _WEB.iterdir() if file.name.endswith(".js"))
    names.sort(key=lambda name: name == "main.js")
    return "\n".join(_IMPORT.sub("", _read(name)) for name in names)


def _packed(scene: Scene) -> str:
    fields = dict(vars(scene))
    fields |= fields.pop("points")._asdict() | fields.pop("places")._asdict()
    text = json.dumps(fields, separators=(",", ":"), default=np.ndarray.tolist)
    return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()


def _read(name: str) -> str:
    return (_WEB / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
