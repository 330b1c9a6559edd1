"""How to install what only some features need."""

import json
import shlex
from importlib import metadata


def install_hint(extra: str) -> str:
    """How to get an extra. The package is on no index, so this names where our copy came from."""
    try:
        origin = json.loads(
            metadata.distribution("keras-hyperbolic").read_text("direct_url.json") or ""
        )
    except (metadata.PackageNotFoundError, ValueError):
        origin = {}
    if "vcs_info" not in origin:
        return f'run `pip install ".[{extra}]"` in a clone of keras_hyperbolic'
    url = f"git+{origin['url']}@{origin['vcs_info']['commit_id']}"
    return f"run `pip install {shlex.quote(f'keras-hyperbolic[{extra}] @ {url}')}`"
