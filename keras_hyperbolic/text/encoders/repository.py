"""A model's files, in a folder or on the Hugging Face hub."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any


class Repository:
    """A folder, or `hf://OWNER/NAME[@REVISION]`, whose files are fetched as they are needed."""

    def __init__(self, name: str) -> None:
        self.folder, self.hub_name, self._commit = Path(name), "", ""
        if name.startswith("hf://"):
            from huggingface_hub import hf_hub_download

            self.hub_name, _, revision = name.removeprefix("hf://").partition("@")
            config = hf_hub_download(self.hub_name, "config.json", revision=revision or None)
            self._commit = Path(config).parent.name

    def find(self, file: str) -> Path | None:
        """`None` if the model has no such file. That a cache lacks it does not tell this."""
        if not self.hub_name:
            return path if (path := self.folder / file).is_file() else None
        from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

        if cached := try_to_load_from_cache(self.hub_name, file, revision=self._commit):
            return Path(cached) if isinstance(cached, str) else None
        try:
            return Path(hf_hub_download(self.hub_name, file, revision=self._commit))
        except errors.LocalEntryNotFoundError as error:
            reason = error.__cause__ or error
            if getattr(getattr(reason, "response", None), "status_code", None) == 404:
                return None  # A mirror's answer, which the client takes for a lost connection.
            raise ValueError(f"the cache lacks {file}, and fetching it failed: {reason}") from error
        except errors.EntryNotFoundError:
            return None

    def needed(self, file: str) -> Path:
        if (path := self.find(file)) is None:
            raise ValueError(f"it has no {file}")
        return path

    def json(self, file: str) -> Any:
        return json.loads(path.read_bytes()) if (path := self.find(file)) else {}


def require(part: str, found: object, known: Collection[object]) -> None:
    if found not in known:
        options = ", ".join(map(str, known))
        raise ValueError(f"its {part} is {found!r}, and only {options} can be run here")
