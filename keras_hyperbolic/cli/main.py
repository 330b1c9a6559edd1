"""The entry point: results on standard output, and all else, briefly, on standard error."""

import gc
import io
import logging
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from keras_hyperbolic.cli import arguments
from keras_hyperbolic.cli.printing import wrapped
from keras_hyperbolic.data.keys import UnknownKeyError
from keras_hyperbolic.training.settings import read_settings

_MISTAKES = (ValueError, OSError, UnknownKeyError, FloatingPointError, ImportError, MemoryError)


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # Any key prints in any locale.
    gc.set_threshold(100_000)  # Imports and tracing make many objects, and little garbage.
    options = vars(arguments.parser().parse_args(argv))
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    # Its start-up notice ignores the log level, and our compiled steps gain nothing from it.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    os.environ["KERAS_BACKEND"] = "tensorflow"
    logging.getLogger("tensorflow").addFilter(lambda record: record.levelno >= logging.ERROR)
    log, handler = logging.getLogger("keras_hyperbolic"), _Notes()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    log.propagate = False
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            options.pop("command")(**read_settings(options.get("settings")) | options)
        print(end="", flush=True)  # At exit, a closed pipe could no longer be caught.
    except BrokenPipeError:  # As under `| head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except _MISTAKES as error:
        print(wrapped(f"error: {str(error) or type(error).__name__}"), file=sys.stderr)
        return 1
    except KeyboardInterrupt as interrupt:
        print(f"Interrupted. {interrupt}", file=sys.stderr)
        return 130
    finally:
        log.removeHandler(handler)
        log.propagate = True
    return 0


def _show_warning(
    message: Warning | str, category: type[Warning], filename: str, *_: Any, **__: Any
) -> None:
    if category is UserWarning or "keras_hyperbolic" in filename:
        print(wrapped(f"warning: {message}"), file=sys.stderr)


class _Notes(logging.StreamHandler):
    def format(self, record: logging.LogRecord) -> str:
        return wrapped(super().format(record))
